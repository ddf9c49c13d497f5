"""Stratified assignment of labels, twins and splits to episode numbers, one block of episodes at a time.

Twins are two episodes of the same scene with different commands. Every block contains every label.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

import numpy as np

from ocelot.simulation.following.assets.library import Split
from ocelot.simulation.following.labels import LABELS

_HELD_OUT: dict[int, Split] = {2: "val", 7: "test"}
_HELD_OUT_ROUNDS: dict[int, Split] = {2: "test", 7: "val"}


@dataclass(frozen=True)
class Group:
    """One scene: an episode, or twins. Their numbers start at `first`."""

    first: int
    labels: tuple[str, ...]
    split: Split
    names: tuple[str, ...] = ()
    """The person in each command, where the labels name one."""

    def singles(self) -> list["Group"]:
        """Split the group into one group per episode."""
        return [
            Group(self.first + n, (label,), self.split, self.names[n : n + 1])
            for n, label in enumerate(self.labels)
        ]

    @property
    def names_attribute(self) -> bool:
        return any(LABELS[label].names_attribute for label in self.labels)


def block(number: int, slots: Mapping[str, int], twins: bool, rng: np.random.Generator) -> list[Group]:
    """The group of each of a block's episodes, in order. `slots` gives the episodes of each label."""
    singles, picking = Counter(slots), [label for label in slots if LABELS[label].picks]
    scenes: Counter[tuple[str, ...]] = Counter()
    # Rounding up in every other block keeps twins at half of the episodes that can have one.
    for _ in range((sum(slots[label] for label in picking) + 2 * (number % 2)) // 4 if twins else 0):
        if len(free := [label for label in picking if singles[label]]) >= 2:
            pair = tuple(free[n] for n in rng.permutation(len(free))[:2])
            scenes[pair] += 1
            singles.subtract(pair)
    for label in slots if twins else ():
        if (
            LABELS[label].names_person
            and LABELS[label].follows
            and (pairs := (slots[label] + 2 * (number % 2)) // 4)
        ):
            scenes[label, label] += pairs
            singles[label] -= 2 * pairs
    # Spread each kind of scene evenly, so that part of a block has nearly the same label shares.
    kinds = [*(((label,), count) for label, count in singles.items()), *scenes.items()]
    spread = [((n + rng.random()) / count, scene) for scene, count in kinds for n in range(count)]

    groups: list[Group] = []
    for place, (_, scene) in sorted(enumerate(spread), key=itemgetter(1)):
        # Over ten blocks, each position is `val` once and `test` once, so both get every label.
        split = _HELD_OUT.get((place + 3 * number) % 10, "train")
        groups += [Group(number * sum(slots.values()) + len(groups), scene, split)] * len(scene)
    return groups


def with_names(
    groups: list[Group], number: int, slots: Mapping[str, int], names: Sequence[str]
) -> list[Group]:
    """Assign names to a block's groups, round-robin within each label.

    Each round of names goes to one split, starting with `train`, so that every name is trained on.
    """
    turns, found = {label: number * count for label, count in slots.items()}, {}
    for group in dict.fromkeys(groups):
        if LABELS[label := group.labels[0]].names_person:
            turn, turns[label] = turns[label], turns[label] + len(group.labels)
            called = tuple(names[each % len(names)] for each in range(turn, turns[label]))
            split = _HELD_OUT_ROUNDS.get(turn // len(names) % 10, "train")
            found[group] = replace(group, split=split, names=called)
    return [found.get(group, group) for group in groups]
