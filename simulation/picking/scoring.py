"""Evaluation metrics for `pick-place`."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ocelot.simulation.picking.gates.outcomes import stray_contact
from ocelot.simulation.picking.recipe import SHAPES
from ocelot.simulation.score_table import score_rows
from ocelot_data.episode.signals import Signals

_LIFTED_M = 0.02
_COLUMNS = {
    "success_rate": ("success", ".1%"),
    "lifted_rate": ("lifted it", ".1%"),
    "wrong_object_rate": ("lifted another", ".1%"),
    "collision_rate": ("collided", ".1%"),
    "mean_seconds": ("seconds to success", ".1f"),
}
Figures = dict[str, float | None]


def _trial(episode: Signals) -> Figures:
    lifted = (episode.object_pos[..., 2] - episode.object_pos[0, :, 2]).max(axis=0) > _LIFTED_M
    return {
        "success_rate": episode.success,
        "lifted_rate": lifted[episode.target],
        "wrong_object_rate": np.delete(lifted, episode.target).any(),
        "collision_rate": stray_contact(episode) is not None,
        "mean_seconds": (len(episode) - 1) / episode.features.rate_hz if episode.success else None,
    }


def _means(trials: list[Figures]) -> Figures:
    known = {name: [value for trial in trials if (value := trial[name]) is not None] for name in _COLUMNS}
    means = {name: float(np.mean(values)) if values else None for name, values in known.items()}
    return {"episodes": len(trials), **means}


@dataclass(frozen=True)
class PickingScores:
    policy: str
    overall: Figures
    labels: dict[str, Figures]

    @classmethod
    def of(cls, episodes: Iterable[Signals], policy: str) -> Self:
        trials = [(episode.metadata["label"], _trial(episode)) for episode in episodes]
        by_shape = {shape: [trial for label, trial in trials if label == shape] for shape in SHAPES}
        labels: dict[str, Figures] = {shape: _means(some) for shape, some in by_shape.items() if some}
        return cls(policy, _means([trial for _, trial in trials]), labels)

    @property
    def title(self) -> str:
        return f"{self.policy} on pick-place"

    def as_json(self) -> dict[str, Any]:
        return {"policy": self.policy, **self.overall, "labels": self.labels}

    def rows(self) -> list[dict[str, str]]:
        return score_rows(self.labels | {"all": self.overall}, _COLUMNS)
