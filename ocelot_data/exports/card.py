"""The dataset card for the Hugging Face Hub. It is public, so it must not name the user's files."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import Features
from ocelot_data.pan_tilt.features import TASK as FOLLOW_FACE
from ocelot_data.words import counted

_FOOTAGE = "footage"
_UNKNOWN_LICENCE = "not known to Ocelot: the publisher must state it"
_ROBOT_MODELS = {"franka_panda": ("Franka's model of the Panda, from `example-robot-data`", "Apache-2.0")}


class SourceEpisode(NamedTuple):
    """What the card reports about one source episode."""

    label: str
    engine: str


def _credits(
    features: Features, sources: Sequence[Source], episodes: Sequence[SourceEpisode]
) -> list[tuple[str, str]]:
    """Return (source, licence) for everything that the frames were made from."""
    filmed = sum(episode.engine == _FOOTAGE for episode in episodes)
    libraries = {name for source in sources if source.engine != _FOOTAGE for name in source.assets} - {
        "builtin"
    }
    rows = [("Ocelot's code, and the pictures and commands that it generates", "MIT")]
    if features.robot in _ROBOT_MODELS:
        rows.append(_ROBOT_MODELS[features.robot])
    elif features.task != FOLLOW_FACE:
        rows.append(("The publisher's own robot task", _UNKNOWN_LICENCE))
    if libraries:
        rows.append(
            (
                f"The publisher's libraries of pictures ({len(libraries)}), which may show real people",
                _UNKNOWN_LICENCE,
            )
        )
    if filmed:
        what = f"The publisher's real photos or videos, in {filmed:,} source episodes"
        rows.append(
            (f"{what}. Their faces are model-labelled, unless the publisher gave the boxes", _UNKNOWN_LICENCE)
        )
    return rows


def render_card(
    split: str,
    features: Features,
    sources: Sequence[Source],
    episodes: Sequence[SourceEpisode],
    counts: tuple[int, int],
) -> str:
    """`counts` is the number of exported episodes and frames."""
    template = Path(__file__).with_name("card.md.j2").read_text("utf-8")
    return jinja2.Template(
        template, trim_blocks=True, keep_trailing_newline=True, undefined=jinja2.StrictUndefined
    ).render(
        split=split,
        features=features,
        counts=counts,
        counted=counted,
        labels=Counter(episode.label for episode in episodes),
        engines=sorted({episode.engine for episode in episodes} - {""}),
        versions=sorted({source.code_version for source in sources}),
        credits=_credits(features, sources, episodes),
    )
