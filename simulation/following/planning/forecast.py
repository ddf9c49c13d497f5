"""A forecast of what a run will produce, computed without rendering."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ocelot.simulation.following.features import features
from ocelot.simulation.following.gates.coverage import covered_share
from ocelot.simulation.following.gates.rules import FollowingGates
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.planning.base import BasePlanner
from ocelot_data.dataset.entry import describe
from ocelot_data.dataset.statistics import Statistics, summarise

_REHEARSED_FRAMES = 150_000


@dataclass(frozen=True)
class Forecast:
    labels: Counter[str]
    splits: Counter[str]
    rehearsed: Statistics
    """Statistics of the first episodes, with the oracle driving."""
    coverage: float
    trained_names: Counter[str]
    """The episodes of `train` in which each name is followed."""

    def lines(self) -> list[str]:
        figures = self.rehearsed
        names = ", ".join(f"{name} {count:,}" for name, count in self.trained_names.items())
        return [
            "Labels   " + ", ".join(f"{name} {count:,}" for name, count in self.labels.items()),
            "Splits   " + ", ".join(f"{name} {count:,}" for name, count in self.splits.most_common()),
            *([f"Names    followed in train: {names}"] if names else []),
            f"Actions  std {figures.action_std[0]:.2f} pan, {figures.action_std[1]:.2f} tilt rad/s; "
            f"idle {figures.shares['idle_share']:.0%}; coverage {self.coverage:.0%} "
            f"(first {figures.episodes:,} episodes)",
        ]


def forecast(planner: BasePlanner, episodes: int) -> Forecast:
    labels = Counter(dict.fromkeys(planner.slots, 0))
    splits: Counter[str] = Counter()
    names = Counter(dict.fromkeys(planner.names, 0))
    for index in range(episodes):
        group = planner.group(index)
        labels[group.labels[index - group.first]] += 1
        splits[group.split] += 1
        if group.names and group.split == "train" and LABELS[group.labels[0]].follows:
            names[group.names[index - group.first]] += 1
    count = min(episodes, 1000, max(100, _REHEARSED_FRAMES // planner.recipe.length))
    rehearsals = (planner.rehearsal(index)[1] for index in range(count))
    gates = FollowingGates()
    entries, tallies = zip(
        *((describe("", run, b"", gates.frame_counts(run)), gates.tally(run)) for run in rehearsals),
        strict=True,
    )
    statistics = summarise(entries, features(planner.recipe.rig))
    return Forecast(labels, splits, statistics, covered_share(np.sum(tallies, axis=0)), names)
