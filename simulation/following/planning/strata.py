"""Which labels, twins and split each episode number gets. Every block of episodes holds them all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocelot.simulation.following.assets.library import Split
from ocelot.simulation.following.labels import MULTI_FACE

SLOTS = {"track": 4, "slow": 2, "face_left": 2, "face_right": 2, "absent": 2} | dict.fromkeys(MULTI_FACE, 3)
"""Episodes of each label in a block."""


@dataclass(frozen=True)
class Group:
    """One scene: an episode, or twins. Their numbers start at `first`."""

    first: int
    labels: tuple[str, ...]
    split: Split


def block_size(labels: Sequence[str]) -> int:
    return sum(SLOTS[label] for label in labels)


def block(number: int, labels: Sequence[str], twins: bool, rng: np.random.Generator) -> list[Group]:
    """The group of each of a block's episodes, in order."""
    slots = [label for label in labels for _ in range(SLOTS[label])]
    scenes: list[tuple[str, ...]] = []
    # Rounding up in every other block keeps twins at half of the multi-face episodes.
    for _ in range((sum(label in MULTI_FACE for label in slots) + 2 * (number % 2)) // 4 if twins else 0):
        free = [label for label in MULTI_FACE if label in slots]
        if len(free) >= 2:
            scenes.append(tuple(free[n] for n in rng.permutation(len(free))[:2]))
            for label in scenes[-1]:
                slots.remove(label)
    scenes = [(label,) for label in slots] + scenes

    groups: list[Group] = []
    for place in rng.permutation(len(scenes)).tolist():
        # Over ten blocks, each place is `val` once and `test` once.
        held_out: dict[int, Split] = {2: "val", 7: "test"}
        split = held_out.get((place + 3 * number) % 10, "train")
        groups += [Group(number * block_size(labels) + len(groups), scenes[place], split)] * len(
            scenes[place]
        )
    return groups
