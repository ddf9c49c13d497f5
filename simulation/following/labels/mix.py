"""The `labels:` setting: which labels a run makes, and in what shares."""

import difflib
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ocelot.simulation.following.labels.catalogue import LABELS

RAREST = 0.001
_SMALLEST_BLOCK, _TOLERANCE = 20, 0.02


def known_label(name: Any) -> str:
    if (label := str(name).strip().lower().replace("-", "_").replace(" ", "_")) not in LABELS:
        close = difflib.get_close_matches(label, LABELS, 1)
        advice = f"did you mean `{close[0]}`?" if close else f"choose among {', '.join(LABELS)}"
        raise ValueError(f"there is no label `{label[:40]}`; {advice}")
    return label


def _weight(name: str, value: Any) -> float:
    with suppress(TypeError, ValueError):
        if 0 <= (weight := float(value.rstrip("% ") if isinstance(value, str) else value)) < math.inf:
            return weight
    raise ValueError(f"the share of `{name}` must be a number, 0 or more, such as 2 or 0.25")


def weights(value: Any) -> dict[str, float]:
    """Parse the setting: a list of labels, or labels with weights.

    If every given weight is zero, those labels are removed from the default mix.
    """
    usual = {name: float(label.share) for name, label in LABELS.items()}
    if isinstance(value, str):
        value = [name for name in value.split(",") if name.strip()]
    if not isinstance(value, Mapping | list | tuple | None):
        raise ValueError("give a list of labels, or `label: share` lines")
    if not isinstance(value, Mapping):
        value = {name: usual[name] for name in map(known_label, value or ())}
    given = {known_label(name): _weight(name, weight) for name, weight in value.items()}
    if len(given) < len(value):
        raise ValueError("a label is given twice; keep one")
    if len({isinstance(weight, str) and "%" in weight for weight in value.values() if weight}) > 1:
        raise ValueError("give every share in percent, or none")
    chosen = given if any(given.values()) else usual | given
    if not (mix := {name: chosen[name] for name in LABELS if chosen.get(name)}):
        raise ValueError("no label is left; give one a share")
    if min(mix.values()) < RAREST * sum(mix.values()):
        raise ValueError(
            f"`{min(mix, key=mix.__getitem__)}` would be under {RAREST:.1%}; raise it, or give 0"
        )
    return mix


def slots(mix: Mapping[str, float]) -> dict[str, int]:
    """Return each label's episode count in the smallest block that matches every share to within 2%."""
    total, size = sum(mix.values()), _SMALLEST_BLOCK
    while True:
        exact = {name: size * weight / total for name, weight in mix.items()}
        if all(abs(round(count) - count) <= _TOLERANCE * count for count in exact.values()):
            return {name: round(count) for name, count in exact.items()}
        size += 1


def borrowed(rng: np.random.Generator, options: Sequence[str], slots: Mapping[str, int]) -> str:
    """Choose the label whose command to use, weighted by episode counts.

    Commands are then distributed as in other episodes, so a policy cannot infer the label from the wording.
    """
    chances = np.array([slots.get(option, 1e-6) for option in options])
    return options[rng.choice(len(options), p=chances / chances.sum())]
