"""Points on the faces as the camera sees them, and the depth pictures that they must agree with."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from ocelot_data.codec import FRAME_SHAPE
from ocelot_data.labels import in_frame
from ocelot_data.schema import Signals

_NEAREST_M = 0.01
_NEIGHBOURS = np.array([[0, 0], [1, 0], [0, 1], [1, 1]])
_HEIGHT, _WIDTH, _ = FRAME_SHAPE


class Geometry(Protocol):
    """An episode's scene in 3D, which only the simulation can work out: `simulation.depth` provides it."""

    points: np.ndarray
    """(T, N, 3): points on the faces, in the world."""
    point_faces: np.ndarray
    """(N,): the face that each lies on."""

    def cast(self, step: int, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At some pixels of a frame: the depth in metres, and the face that is seen there, or -1."""


def _millimetres(depth_m: np.ndarray) -> np.ndarray:
    return np.rint(depth_m * 1000).astype(np.uint16)


def depth_mm(geometry: Geometry, step: int) -> np.ndarray:
    return _millimetres(geometry.cast(step, np.arange(_WIDTH), np.arange(_HEIGHT)[:, None])[0])


@dataclass(frozen=True)
class Tracks:
    pixels: np.ndarray
    """(T, N, 2); NaN behind the camera."""
    visible: np.ndarray
    """(T, N): in the picture, with nothing in front."""
    depth_valid: np.ndarray
    """(T, N): visible, and the four depth pixels around it all lie on its face."""
    depth_error_mm: float
    """The farthest that the depth pictures, unprojected at a valid point, land from it."""

    @classmethod
    def follow(cls, geometry: Geometry, signals: Signals) -> Self:
        """Through the stored calibration, which `geometry` does not use: so the error puts it to the test."""
        points = (geometry.points - signals.extrinsics[:, None, :3, 3]) @ signals.extrinsics[:, :3, :3]
        rays = points / np.where(points[..., 2:] > _NEAREST_M, points[..., 2:], np.nan)
        pixels = (rays @ signals.intrinsics.T)[..., :2]
        inside = in_frame(pixels)
        centre = np.where(inside[..., None], pixels, 0)[..., None, :]
        around = np.floor(np.minimum(centre, (_WIDTH - 2, _HEIGHT - 2))) + _NEIGHBOURS
        probes = np.concatenate([centre, around], axis=-2)
        casts = [geometry.cast(step, probe[..., 0], probe[..., 1]) for step, probe in enumerate(probes)]
        depth_m, faces = map(np.array, zip(*casts, strict=True))
        on_face = inside[..., None] & (faces == geometry.point_faces[:, None])
        valid = on_face.all(axis=-1)
        weights = (1 - np.abs(around - centre)).prod(axis=-1)
        bilinear_mm = (weights * _millimetres(depth_m[..., 1:])).sum(axis=-1)
        error_mm = np.linalg.norm(rays * bilinear_mm[..., None] - points * 1000, axis=-1)
        return cls(pixels, on_face[..., 0], valid, float(error_mm[valid].max(initial=0)))
