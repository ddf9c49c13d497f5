"""The dataset card that the Hugging Face Hub shows. Being public, it names none of the user's files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import Features
from ocelot_data.pan_tilt.features import TASK as FOLLOW_FACE

_FOOTAGE = "footage"
_OWNERS = "not known to Ocelot: the publisher must state it"
_ROBOT_MODELS = {"franka_panda": ("Franka's model of the Panda, from `example-robot-data`", "Apache-2.0")}


class Shown(NamedTuple):
    """One source episode in the export."""

    label: str
    engine: str


def _credits(
    features: Features, sources: Sequence[Source], episodes: Sequence[Shown]
) -> list[tuple[str, str]]:
    """What the pictures were made from, each with its licence."""
    filmed = sum(episode.engine == _FOOTAGE for episode in episodes)
    libraries = {name for source in sources if source.engine != _FOOTAGE for name in source.assets} - {
        "builtin"
    }
    rows = [("Ocelot's code, and the pictures and commands that it generates", "MIT")]
    if features.robot in _ROBOT_MODELS:
        rows.append(_ROBOT_MODELS[features.robot])
    elif features.task != FOLLOW_FACE:
        rows.append(("The publisher's own robot task", _OWNERS))
    if libraries:
        rows.append(
            (f"The publisher's libraries of pictures ({len(libraries)}), which may show real people", _OWNERS)
        )
    if filmed:
        what = f"The publisher's real photos or videos, in {filmed:,} source episodes"
        rows.append((f"{what}. Their faces are model-labelled, unless the publisher gave the boxes", _OWNERS))
    return rows


def render_card(
    split: str,
    features: Features,
    sources: Sequence[Source],
    episodes: Sequence[Shown],
    counts: tuple[int, int],
) -> str:
    """`counts` are LeRobot's episodes and frames."""
    template = Path(__file__).with_name("card.md.j2").read_text("utf-8")
    return jinja2.Template(
        template, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    ).render(
        split=split,
        features=features,
        counts=counts,
        labels=Counter(episode.label for episode in episodes),
        engines=sorted({episode.engine for episode in episodes} - {""}),
        versions=sorted({source.code_version for source in sources}),
        credits=_credits(features, sources, episodes),
    )
