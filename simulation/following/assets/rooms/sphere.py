"""Equirectangular pictures: what is seen in every direction from one point.

The middle looks along x, with y to its left and z up. Columns are even in bearing and rows in elevation.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ocelot.robot.camera import Camera

Rays = tuple[np.ndarray, ...]
"""The x, y and z of directions, of any length. They broadcast to a picture's shape."""
WIDEST_PX = 4096


class Coverage(NamedTuple):
    """An equirectangular picture of which only a part may be known."""

    rgb: np.ndarray
    known: np.ndarray


def width_for(px_per_rad: float) -> int:
    """Return the picture width that preserves this angular resolution, within limits."""
    return int(np.clip(math.ceil(round(px_per_rad * math.tau) / 256) * 256, 512, WIDEST_PX))


def angles(width: int) -> tuple[np.ndarray, np.ndarray]:
    """The bearing (1, W) of each column and the elevation (W / 2, 1) of each row, in rad."""
    steps = (np.arange(width, dtype=np.float32) + 0.5) * (math.tau / width)
    return math.pi - steps[None], math.pi / 2 - steps[: width // 2, None]


def rays_at(bearing: np.ndarray, elevation: np.ndarray) -> Rays:
    """Return the unit rays at these angles."""
    return np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation)


def turned(rotation: np.ndarray, rays: Rays) -> Rays:
    return tuple(a * rays[0] + b * rays[1] + c * rays[2] for a, b, c in rotation.tolist())


def camera_rays(camera: Camera, world_from_camera: np.ndarray) -> Rays:
    """Return the world ray through each pixel. `world_from_camera` is a rotation from OpenCV's axes."""
    (cx, cy), (u, v) = camera.centre, (np.arange(side, dtype=np.float32) for side in camera.size)
    return turned(
        world_from_camera,
        ((u[None] - cx) / camera.fx, (v[:, None] - cy) / camera.fy, np.ones((1, 1), np.float32)),
    )


def sample(
    picture: np.ndarray, x: np.ndarray, y: np.ndarray, border: int = cv2.BORDER_REPLICATE
) -> np.ndarray:
    """Sample a picture bilinearly. `x` and `y` are broadcast together."""
    columns, rows = (np.ascontiguousarray(each, np.float32) for each in np.broadcast_arrays(x, y))
    return cv2.remap(picture, columns, rows, cv2.INTER_LINEAR, None, border)


def look_up(picture: np.ndarray, rays: Rays) -> np.ndarray:
    height, width = picture.shape[:2]
    x, y, z = (np.ascontiguousarray(each, np.float32) for each in np.broadcast_arrays(*rays))
    # OpenCV's angles are within 0.01°, and take a fraction of NumPy's time.
    level, from_behind = cv2.cartToPolar(-x, y)
    columns = from_behind * (width / math.tau) - 0.5
    rows = cv2.phase(z, level) * (height / math.pi) - 0.5
    return sample(picture, columns, rows.clip(0, height - 1), cv2.BORDER_WRAP)
