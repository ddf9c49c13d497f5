"""Sensor noise and brightness, added in the same way after either engine."""

import random
from functools import cache

import cv2
import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.world.scenario import Sensor

_SPARE = 1 << 16


@cache
def _bank(size: int) -> np.ndarray:
    """Fresh noise costs more than the rest of a frame, so frames take windows of one bank."""
    return np.random.RandomState(0).standard_normal(size + _SPARE).astype(np.float32)


class CameraModel:
    """Call it on an episode's frames in order."""

    def __init__(self, sensor: Sensor, rig: Rig, size: tuple[int, int]) -> None:
        self._size = size[0] * size[1] * 3
        self._random = random.Random(sensor.seed)
        levels = _bank(self._size) * np.float32(255 * sensor.noise) + np.float32(sensor.brightness)
        # Two saturating uint8 passes are several times faster than one signed one.
        self._rise = cv2.convertScaleAbs(np.maximum(levels, 0)).ravel()
        self._fall = cv2.convertScaleAbs(np.minimum(levels, 0)).ravel()

    def __call__(self, frame: np.ndarray, joint_pos: Pair) -> np.ndarray:
        """Changes the frame in place, and returns it."""
        start = int(self._random.random() * _SPARE)
        window = slice(start, start + self._size)
        cv2.add(frame, self._rise[window].reshape(frame.shape), frame)
        return cv2.subtract(frame, self._fall[window].reshape(frame.shape), frame)
