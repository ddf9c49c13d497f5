"""What a run will make, found without drawing a frame."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ocelot_data.entry import describe
from ocelot_data.statistics import Statistics, Tally, summarise, tally
from simulation.planner import Planner
from simulation.settings import Recipe

_FRAME_BYTES = {"raw": 135_000, "jpeg": 17_500}
"""A little over the mean with the built-in assets."""
_EPISODE_BYTES = 25_000
_REHEARSED_FRAMES = 150_000


@dataclass(frozen=True)
class Forecast:
    labels: Counter[str]
    splits: Counter[str]
    rehearsed: Statistics
    """Of the first episodes, under the oracle."""
    coverage: float


def episode_bytes(recipe: Recipe) -> int:
    return _EPISODE_BYTES + recipe.length * _FRAME_BYTES[recipe.frames]


def forecast(planner: Planner, episodes: int) -> Forecast:
    labels: Counter[str] = Counter()
    splits: Counter[str] = Counter()
    for index in range(episodes):
        group = planner.group(index)
        labels[group.labels[index - group.first]] += 1
        splits[group.split] += 1
    count = min(episodes, 1000, max(100, _REHEARSED_FRAMES // planner.recipe.length))
    rehearsals = (planner.rehearsal(index)[1] for index in range(count))
    entries, tallies = zip(
        *((describe("", signals, b""), tally(signals)) for signals in rehearsals), strict=True
    )
    return Forecast(labels, splits, summarise(entries), Tally(np.sum(tallies, axis=0)).coverage)
