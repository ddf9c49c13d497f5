"""The gates that a robot task adds to the general ones."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.statistics import Statistics
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import Pictures
from ocelot_data.gates.tally import Tally
from ocelot_data.gates.verdict import Gate


class TaskGates:
    """The base class adds no gates. Instances are sent to other processes, so they must be picklable."""

    rules: ClassVar[Mapping[str, str]] = {}
    """The per-episode gates: each name with a description of what passes."""
    outcomes: ClassVar[tuple[str, ...]] = ()
    """The gates in `rules` whose failure means that the robot failed the task, not that the data is bad."""
    tally_size: ClassVar[int] = 0

    def faults(self, episode: Signals, pictures: Mapping[str, Pictures] | None) -> Mapping[str, str | None]:
        """By gate, why the episode fails it, or None. `pictures` is None if a frame is blank."""
        return {}

    def frame_counts(self, episode: Signals) -> list[int]:
        """For the index: one for each of `Features.frame_counts`."""
        return []

    def tally(self, episode: Signals) -> np.ndarray:
        """`tally_size` counts, which are summed over the dataset into `Tally.of_task`."""
        return np.zeros(self.tally_size, np.int32)

    def across(self, entries: Sequence[Entry]) -> list[Gate]:
        """The gates that compare episodes by their rows of the index."""
        return []

    def balance(self, statistics: Statistics, tally: Tally) -> list[Gate]:
        """The gates on the dataset as a whole."""
        return []
