"""The camera only turns, so a real picture gives every view that it contains by one homography."""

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
    """This engine's kind of scene."""

    plane: Plane
    pictures: Iterator[np.ndarray]
    """RGB, one for each step. An array that comes again is not prepared again."""


class FootageEngine(BlindEngine):
    """Beyond a picture's edge is its mean colour."""

    def load(self, scene: Any, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        """`scene` is a `Screening`."""
        self._screening: Screening = scene
        self._picture: np.ndarray | None = None
        return super().load(scene, joint_pos, face_pos)

    def _prepare(self, picture: np.ndarray) -> None:
        plane, size = self._screening.plane, np.array(picture.shape[1::-1])
        # A warp skips the pixels between its samples, so a picture finer than the view is averaged first.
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
        # The robot's frames are shrunk from the whole view too, which anti-aliases them.
        return view if self.size == camera.size else resize(view, self.size)
