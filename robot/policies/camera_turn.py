"""Estimates the camera's rotation between two views by phase correlation.

The velocity commands cannot be used for this: servos lag, and commands do not move a recorded camera.
"""

import math
from dataclasses import replace

import cv2
import numpy as np

from ocelot.robot.camera import Camera, resize
from ocelot.robot.policies.detector import Detection

_SIZE = 96, 72
_MIN_PEAK = 0.35  # Noise alone gives lower correlation peaks.
_WIDEST_RAD = 1.5  # Keeps the tangent finite.


class CameraTurn:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._small = camera, camera.resized(_SIZE)
        self._taper = cv2.createHanningWindow(_SIZE, cv2.CV_32F)
        self._before: np.ndarray | None = None
        self._shift_rad = 0.0, 0.0

    def measure(self, view: np.ndarray) -> None:
        """Compare a view with the one before. If they have nothing in common, no turn is assumed."""
        # Area averaging is fast only for integer factors, so first resample to twice the size.
        sampled = cv2.resize(view, (2 * _SIZE[0], 2 * _SIZE[1]))
        grey = resize(cv2.cvtColor(sampled, cv2.COLOR_RGB2GRAY), _SIZE).astype(np.float32)
        before, self._before = self._before, (grey - grey.mean()) * self._taper
        (x, y), peak = ((0, 0), 0) if before is None else cv2.phaseCorrelate(before, self._before)
        self._shift_rad = (x / self._small.fx, y / self._small.fy) if peak >= _MIN_PEAK else (0.0, 0.0)

    def moved(self, face: Detection) -> Detection:
        """Predict where a face from the previous view is now, assuming that the person stood still."""
        camera = self._camera
        u, v = (
            centre
            + focal * math.tan(np.clip(math.atan2(at - centre, focal) + shift, -_WIDEST_RAD, _WIDEST_RAD))
            for at, centre, focal, shift in zip(
                (face.u, face.v), camera.centre, (camera.fx, camera.fy), self._shift_rad, strict=True
            )
        )
        return replace(face, u=u, v=v)
