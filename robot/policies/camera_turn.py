"""How far the camera turned between two views. The commands do not tell: servos lag, and a bag is fixed."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ocelot.robot.camera import Camera, resize
from ocelot.robot.policies.detector import Detection

_SIZE = 96, 72
_CLEAR = 0.35  # the height of a correlation peak that noise alone does not reach
_WIDEST_RAD = 1.5  # short of the tangent's pole


class CameraTurn:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._small = camera, camera.resized(_SIZE)
        self._taper = cv2.createHanningWindow(_SIZE, cv2.CV_32F)
        self._before: np.ndarray | None = None
        self._shift_rad = 0.0, 0.0

    def measure(self, view: np.ndarray) -> None:
        """Compare a view with the one before. If they have nothing in common, no turn is assumed."""
        # Area averaging is slow from a large picture, and fast from a whole multiple.
        sampled = cv2.resize(view, (2 * _SIZE[0], 2 * _SIZE[1]))
        grey = resize(cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY), _SIZE).astype(np.float32)
        before, self._before = self._before, (grey - grey.mean()) * self._taper
        (x, y), peak = ((0, 0), 0) if before is None else cv2.phaseCorrelate(before, self._before)
        self._shift_rad = (x / self._small.fx, y / self._small.fy) if peak >= _CLEAR else (0.0, 0.0)

    def moved(self, face: Detection) -> Detection:
        """Where a face of the view before is in the last one, if the person stood still."""
        camera = self._camera
        u, v = (
            centre
            + focal * math.tan(np.clip(math.atan2(at - centre, focal) + shift, -_WIDEST_RAD, _WIDEST_RAD))
            for at, centre, focal, shift in zip(
                (face.u, face.v), camera.centre, (camera.fx, camera.fy), self._shift_rad, strict=True
            )
        )
        return replace(face, u=u, v=v)
