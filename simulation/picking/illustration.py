"""Frames with the oracle's phase written on them."""

from collections.abc import Sequence

import cv2
import numpy as np

from ocelot.simulation.picking.features import Phase
from ocelot_data.episode.signals import Signals
from ocelot_data.report.illustration import HEIGHT, Illustrator


class PickingIllustrator(Illustrator):
    legend = "Left: cam_high. Right: cam_wrist. The oracle's phase is red in a frame that is `perturbed`."

    def draw(self, frames: Sequence[np.ndarray], episode: Signals, step: int) -> np.ndarray:
        picture, phase = super().draw(frames, episode, step), Phase(episode.phase[step]).name.lower()
        picture[-22:, :84] = (200, 30, 30) if episode.perturbed[step] else picture[-22:, :84] // 3
        cv2.putText(
            picture, phase, (6, HEIGHT - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA
        )
        return picture

    def telling_step(self, episode: Signals) -> int:
        """As the object comes down on its place, or else the last."""
        lowering = np.flatnonzero(episode.phase == Phase.LOWER)
        return int(lowering[0]) if len(lowering) else len(episode) - 1
