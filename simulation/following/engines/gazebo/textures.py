"""A scene's pictures as DDS files with mipmaps, which Ogre loads without decoding or filtering them.

Gazebo wraps textures at their edges, so each picture gets a margin to stop the opposite edge bleeding in.
"""

import math
import struct
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import Camera
from ocelot.simulation.following.world.figure import Figure
from ocelot.simulation.following.world.scene import Extent, Surface, card_image, surface_image

_TEXELS_PER_PIXEL = 1.25
_NEAREST_M = 2.0
"""The floor is never seen head-on, so it needs no more resolution than a wall at this distance."""
_SURFACE_MARGIN = 4
"""In texels."""
_CARD_MARGIN = 1 / 8
"""The total margin of two opposite sides, as a fraction of a card's size."""
_CARD_TEXELS_STEP = 64
"""Ogre allocates a pool of 16 textures for each distinct size, so sizes are rounded up to share pools."""
_GAMMA = 2.2


@dataclass(frozen=True)
class Texture:
    file: str
    """The file name in the store's folder. It is numbered, so that no user-supplied text reaches Gazebo."""
    extent: Extent
    """The bounds including the margin, in units where the picture itself spans 0 to 1."""


class TextureStore:
    """The textures of one server. Gazebo never frees a texture, but loads each name only once."""

    def __init__(self, folder: Path, camera: Camera, camera_position: np.ndarray) -> None:
        self._folder, self._camera, self._position = folder, camera, camera_position
        self._written: dict[Hashable, Texture] = {}
        self.size_bytes = 0

    def surface(self, surface: Surface) -> Texture:
        """Downscale to the resolution that the camera sees. Sampling one mipmap level halves the cost."""
        distance_m = round(abs((surface.origin - self._position) @ surface.normal), 3)
        key = surface.texture, surface.size_m, distance_m
        if key not in self._written:
            picture = surface_image(surface.texture, surface.size_m)
            per_m = (
                np.array([self._camera.fx, self._camera.fy]) * _TEXELS_PER_PIXEL / max(distance_m, _NEAREST_M)
            )
            width, height = (
                np.minimum(np.ceil(per_m * surface.size_m), picture.shape[1::-1]).astype(int).tolist()
            )
            shrunk = cv2.cvtColor(
                cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA
            )
            rim = _SURFACE_MARGIN
            rimmed = cv2.copyMakeBorder(shrunk, rim, rim, rim, rim, cv2.BORDER_REPLICATE)
            x, y = rim / width, rim / height
            self._write(key, _mipmaps(rimmed), (-x, -y, 1 + x, 1 + y))
        return self._written[key]

    def card(self, path: Path | Figure) -> Texture:
        """Mipmaps are averaged in sRGB, as the robot downscales, and stored premultiplied in linear space."""
        if path not in self._written:
            picture = card_image(path)
            height, width = picture.shape[:2]
            (top, bottom), (left, right) = _margins(height), _margins(width)
            padded = cv2.copyMakeBorder(picture, top, bottom, left, right, cv2.BORDER_CONSTANT)
            levels = _mipmaps(padded.astype(np.float32))
            extent = -left / width, -top / height, 1 + right / width, 1 + bottom / height
            stored = [cv2.convertScaleAbs(_times_alpha(level, 1 / _GAMMA - 1)) for level in levels]
            self._write(path, stored, extent)
        return self._written[path]

    def _write(self, key: Hashable, levels: list[np.ndarray], extent: Extent) -> None:
        texture = self._written[key] = Texture(f"texture_{len(self._written)}.dds", extent)
        self.size_bytes += (self._folder / texture.file).write_bytes(_dds(levels))


def _times_alpha(picture: np.ndarray, power: float) -> np.ndarray:
    weight = np.maximum(picture[..., 3] / 255, 1e-6) ** power
    return picture * cv2.merge([weight, weight, weight, np.ones_like(weight)])


def _margins(texels: int) -> tuple[int, int]:
    spare = math.ceil(texels * (1 + _CARD_MARGIN) / _CARD_TEXELS_STEP) * _CARD_TEXELS_STEP - texels
    return spare // 2, spare - spare // 2


def _mipmaps(picture: np.ndarray) -> list[np.ndarray]:
    levels = [picture]
    while max(shape := levels[-1].shape[:2]) > 1:
        levels.append(cv2.resize(levels[-1], (max(shape[1] // 2, 1), max(shape[0] // 2, 1))))
    return levels


def _dds(levels: list[np.ndarray]) -> bytes:
    """Uncompressed RGBA with a whole chain of mipmaps."""
    height, width = levels[0].shape[:2]
    header = struct.pack("<4s7I44x", b"DDS ", 124, 0x2100F, height, width, 4 * width, 0, len(levels))
    pixel_format = struct.pack("<8I", 32, 0x41, 0, 32, 0xFF, 0xFF00, 0xFF0000, 0xFF000000)
    return b"".join([header, pixel_format, struct.pack("<I16x", 0x401008), *(level.data for level in levels)])
