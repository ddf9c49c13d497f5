"""Point tracks: 3D points projected into a camera, and checked against its depth images."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np

from ocelot_data.episode.features import Size, in_picture
from ocelot_data.episode.signals import Signals

_NEAREST_M = 0.01
_NEIGHBOURS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])


class Geometry(Protocol):
    """An episode's 3D scene as seen from one camera. Each robot task implements this."""

    @property
    def points(self) -> np.ndarray:
        """(T, N, 3): points on the objects, in world coordinates. They are the same for every camera."""

    @property
    def point_objects(self) -> np.ndarray:
        """(N,): the object that each lies on."""

    @property
    def extras(self) -> dict[str, Any]:
        """Additional arrays for `tracks.npz`."""

    def cast(self, step: int, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Cast rays through pixels. Returns the depth in metres, and the index of the object hit or -1."""


GeometryOf = Callable[[Signals], Geometry | Mapping[str, Geometry]]
"""Returns an episode's geometry, or one for each camera if there are several."""


def calibration(signals: Signals, camera: str) -> tuple[np.ndarray, np.ndarray]:
    """Return the intrinsics and `world_from_camera`: (4, 4) for a fixed camera, else (T, 4, 4)."""
    suffix = signals.features.suffix(camera)
    return signals.arrays[f"intrinsics{suffix}"], signals.arrays[f"extrinsics{suffix}"]


def _millimetres(depth_m: np.ndarray) -> np.ndarray:
    return np.rint(depth_m * 1000).astype(np.uint16)


def depth_mm(geometry: Geometry, step: int, size: Size) -> np.ndarray:
    return _millimetres(geometry.cast(step, np.arange(size[0]), np.arange(size[1])[:, None])[0])


@dataclass(frozen=True)
class Tracks:
    pixels: np.ndarray
    """(T, N, 2); NaN behind the camera."""
    visible: np.ndarray
    """(T, N): in the picture, with nothing in front."""
    depth_valid: np.ndarray
    """(T, N): visible, and the four depth pixels around it all lie on its object."""
    depth_error_mm: float
    """The largest distance between a valid point and its position unprojected from the depth image."""

    @classmethod
    def follow(cls, geometry: Geometry, signals: Signals, camera: str) -> Self:
        """Project the points with the stored calibration.

        `geometry` does not use that calibration, so `depth_error_mm` is an independent check of it.
        """
        size, (intrinsics, extrinsics) = signals.features.cameras[camera], calibration(signals, camera)
        points = (geometry.points - extrinsics[..., None, :3, 3]) @ extrinsics[..., :3, :3]
        rays = points / np.where(points[..., 2:] > _NEAREST_M, points[..., 2:], np.nan)
        pixels = (rays @ intrinsics.T)[..., :2]
        inside = in_picture(pixels, size)
        centre = np.where(inside[..., None], pixels, 0)[..., None, :]
        around = np.floor(np.minimum(centre, np.subtract(size, 2))) + _NEIGHBOURS
        probes = np.concatenate([centre, around], axis=-2)
        casts = [geometry.cast(step, probe[..., 0], probe[..., 1]) for step, probe in enumerate(probes)]
        depth_m, objects = map(np.array, zip(*casts, strict=True))
        on_object = inside[..., None] & (objects == geometry.point_objects[:, None])
        valid = on_object.all(axis=-1)
        weights = (1 - np.abs(around - centre)).prod(axis=-1)
        bilinear_mm = (weights * _millimetres(depth_m[..., 1:])).sum(axis=-1)
        error_mm = np.linalg.norm(rays * bilinear_mm[..., None] - points * 1000, axis=-1)
        return cls(pixels, on_object[..., 0], valid, float(error_mm[valid].max(initial=0)))
