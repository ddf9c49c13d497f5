"""Rendering from real pictures. The camera only rotates, so each view is a homography of the picture."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.rig import Pair, camera_from_world
from ocelot.simulation.following.engines.base import Observation
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.engines.footage.plane import Plane
from ocelot.simulation.following.engines.warping import warp


@dataclass(frozen=True)
class Screening:
    """The scene type of `FootageEngine`."""

    plane: Plane
    pictures: Iterator[np.ndarray]
    """One RGB picture per step. Consecutive repeats of the same array are prepared only once."""


class FootageEngine(BlindEngine):
    """Fills the view beyond a picture's edge with the picture's mean colour."""

    def load(self, scene: Any, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        """`scene` is a `Screening`."""
        self._screening: Screening = scene
        self._picture: np.ndarray | None = None
        return super().load(scene, joint_pos, face_pos)

    def _prepare(self, picture: np.ndarray) -> None:
        plane, size = self._screening.plane, np.array(picture.shape[1::-1])
        # Warping would alias a picture with a higher resolution than the view, so downscale it first.
        shrink = min(1, self.rig.view.fx / plane.px_per_m)
        width, height = np.maximum(1, size * shrink).round().astype(int).tolist()
        self._picture, self._texture = picture, resize(picture, (width, height))
        self._beyond = cv2.mean(self._texture)
        self._ray_from_texel = plane.ray_from_texel((0, 0, *size), (width, height))

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        if (picture := next(self._screening.pictures)) is not self._picture:
            self._prepare(picture)
        camera = self.rig.view
        homography = camera.intrinsics @ camera_from_world(self._joint_pos) @ self._ray_from_texel
        view = warp(self._texture, homography, camera.size, self._beyond)
        # Downscale from the full view, as the robot does, so that frames are anti-aliased alike.
        return view if self.size == camera.size else resize(view, self.size)
