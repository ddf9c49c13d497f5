"""How a robot task's episodes are shown, in the report and in videos."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.tally import Tally

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEIGHT = 336
INK, FAINT = "#b8641b", "#c9ccd1"


class Illustrator:
    """The base class puts the cameras side by side and draws no annotations."""

    legend = ""
    """What the marks on a frame mean."""
    plots = 0
    """How many task-specific plots `plot` draws."""

    def draw(self, frames: Sequence[np.ndarray], episode: Signals, step: int) -> np.ndarray:
        """A new picture of one step, from each camera's frame."""
        return np.hstack([cv2.resize(f, (round(HEIGHT * f.shape[1] / f.shape[0]), HEIGHT)) for f in frames])

    def telling_step(self, episode: Signals) -> int:
        """The step to show if only one is shown."""
        return len(episode) // 2

    def plot(self, axes: "Sequence[Axes]", tally: Tally) -> None:
        """Add the task's own plots to the report."""

    def still(self, file: EpisodeFile, episode: Signals, step: int) -> np.ndarray:
        """One step, with the command written on it."""
        picture = self.draw(file.frames_at(step), episode, step)
        picture[:24] = picture[:24] // 3
        white = 255, 255, 255
        cv2.putText(picture, episode.cmd, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, white, 1, cv2.LINE_AA)
        return picture

    def film(self, file: EpisodeFile) -> Iterator[np.ndarray]:
        episode = file.signals()
        return (self.still(file, episode, step) for step in range(len(file)))
