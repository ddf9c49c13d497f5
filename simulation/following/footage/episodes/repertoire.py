"""Which shots of a footage library are suitable for which labels."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ocelot.simulation.following.footage.episodes.shots import Shot, shots_of
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.labels import LABELS, Label

_LEAST_TRAVEL = 1.5
"""How far a person must move, in face heights, to be shown walking in or out."""
_LACKING = {
    "nobody": "is sure to show nobody; add an empty room with --nobody",
    "one": "is sure to show just one person",
    "several": "is sure to show several people",
    "any": "is sure to show somebody",
}


def _suits(shot: Shot, label: Label) -> bool:
    people = {"nobody": shot.people == 0, "one": shot.people == 1, "several": shot.people > 1}
    if not people.get(label.people, shot.people > 0):
        return False
    return label.walk not in ("in", "out") or shot.travel >= _LEAST_TRAVEL


class Repertoire:
    def __init__(self, library: FootageLibrary) -> None:
        items = sorted(library.items, key=lambda item: item.id)
        self._shots = [shot for item in items for shot in shots_of(library, item)]
        self._pools: dict[tuple[str, str], tuple[Sequence[Shot], np.ndarray]] = {}

    def _pool(self, name: str, split: str) -> tuple[Sequence[Shot], np.ndarray]:
        """The shots, and their weights: a clip that is four times as long is drawn twice as often."""
        if (name, split) not in self._pools:
            shots = [s for s in self._shots if s.item.split == split and _suits(s, LABELS[name])]
            seconds: dict[str, float] = defaultdict(float)
            for shot in shots:
                seconds[shot.item.id] += shot.seconds
            weights = np.array([shot.seconds / math.sqrt(seconds[shot.item.id]) for shot in shots])
            self._pools[name, split] = shots, weights
        return self._pools[name, split]

    def has(self, name: str, split: str) -> bool:
        return bool(self._pool(name, split)[0])

    def draw(self, rng: np.random.Generator, name: str, split: str) -> Shot:
        shots, weights = self._pool(name, split)
        return shots[rng.choice(len(shots), p=weights / weights.sum())]

    def obstacle(self, name: str) -> str | None:
        """Why no shot can have this label, if none can."""
        label = LABELS[name]
        if label.names_attribute or label.names_person or label.walk == "behind":
            return "a face detector cannot prove it"
        if self.has(name, "train"):
            return None
        walks = label.walk in ("in", "out")
        return (
            f"no footage in train {'shows one person who walks across' if walks else _LACKING[label.people]}"
        )
