"""The pinhole camera model, and the resize from the camera's view to a dataset frame."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np


@dataclass(frozen=True)
class Camera:
    """A centred pinhole with OpenCV's conventions: x right, y down, (0, 0) the centre of the first pixel."""

    width: int
    height: int
    fx: float
    fy: float

    @property
    def size(self) -> tuple[int, int]:
        return self.width, self.height

    @property
    def centre(self) -> tuple[float, float]:
        return (self.width - 1) / 2, (self.height - 1) / 2

    @cached_property
    def fov_rad(self) -> tuple[float, float]:
        """Across and down."""
        return 2 * math.atan(self.width / 2 / self.fx), 2 * math.atan(self.height / 2 / self.fy)

    @property
    def intrinsics(self) -> np.ndarray:
        cx, cy = self.centre
        return np.array([[self.fx, 0, cx], [0, self.fy, cy], [0, 0, 1]])

    def resized(self, size: tuple[int, int]) -> "Camera":
        """The same field of view on another pixel grid."""
        width, height = size
        return Camera(width, height, self.fx * width / self.width, self.fy * height / self.height)

    def project(self, points_camera: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3) in OpenCV camera axes.

        A point beside or behind the camera lands far outside the picture, on its own side.
        """
        depth = np.maximum(points_camera[..., 2:], 1e-3)
        return points_camera[..., :2] / depth * (self.fx, self.fy) + self.centre

    def ray(self, u: float, v: float) -> tuple[float, float, float]:
        """The direction through a pixel as (forward, left, up), with forward 1."""
        cx, cy = self.centre
        return 1.0, (cx - u) / self.fx, (cy - v) / self.fy


def resize(view: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Shrink the whole view by area averaging, with no crop."""
    return cv2.resize(view, size, interpolation=cv2.INTER_AREA)
