"""Textures for the planar engine: prefiltered to the size at which they are seen, then lit."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import Camera
from ocelot.simulation.following.world.figure import Figure
from ocelot.simulation.following.world.scene import (
    Extent,
    Outlook,
    Surface,
    Vector,
    card_image,
    panorama_image,
    surface_image,
)

OVERSAMPLING = 1.35
"""Texels per pixel. Area downscaling to this, then bilinear sampling, approximates a box filter."""
LEVELS_PER_OCTAVE = 6
_SURFACE_OVERSAMPLING = 1.5
_MAX_SURFACE_TEXELS = 1024

_SRGB = np.arange(256) / 255
_LINEAR = np.where(_SRGB <= 0.04045, _SRGB / 12.92, ((_SRGB + 0.055) / 1.055) ** 2.4)


def lit(texture: np.ndarray, gain: Vector) -> np.ndarray:
    """An sRGB texture with alpha, its colour multiplied in linear space."""
    return cv2.LUT(texture, _table(gain))


@lru_cache(maxsize=512)
def _table(gain: Vector) -> np.ndarray:
    linear = np.minimum(np.outer(_LINEAR, gain), 1)
    srgb = np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.rint(255 * np.column_stack([srgb, _SRGB])).astype(np.uint8)[:, None]


def card_level(texture: Path | Figure, extent: Extent, camera: Camera, level: int) -> np.ndarray:
    """A card's straight-alpha picture as seen from `2 ** (level / LEVELS_PER_OCTAVE)` metres."""
    source = card_image(texture)
    texels = OVERSAMPLING / 2 ** (level / LEVELS_PER_OCTAVE)
    left, top, right, bottom = extent
    width = min(source.shape[1], math.ceil((right - left) * camera.fx * texels))
    height = min(source.shape[0], math.ceil((bottom - top) * camera.fy * texels))
    return cv2.cvtColor(
        cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_mRGBA2RGBA
    )


@lru_cache(maxsize=8)
def backdrop(texture: Path, camera: Camera) -> np.ndarray:
    """An equirectangular picture, no finer than the camera can see."""
    source = panorama_image(texture)
    seen = np.rint(_SURFACE_OVERSAMPLING * np.array([math.tau * camera.fx, math.pi * camera.fy]))
    size = np.minimum(seen, source.shape[1::-1]).astype(int).tolist()
    return cv2.cvtColor(cv2.resize(source, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA)


@dataclass(frozen=True)
class Plane:
    """A surface's geometry relative to the camera, rounded so that equal shapes share cache entries."""

    across: Vector
    down: Vector
    corner: Vector

    @classmethod
    def of(cls, surface: Surface, camera_position: np.ndarray, yaw_rad: float) -> "Plane":
        cos, sin = math.cos(yaw_rad), math.sin(yaw_rad)
        vectors = np.array([surface.across, surface.down, surface.origin - camera_position])
        return cls(*map(tuple, (vectors @ [[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]]).round(5).tolist()))

    @property
    def basis(self) -> np.ndarray:
        """Takes (u, v, 1) on the unit square to the ray from the camera to that point."""
        return np.array([self.across, self.down, self.corner]).T

    @cached_property
    def seen_squarely(self) -> "Plane":
        """The same plane in its own axes, so that all four walls compare equal."""
        width, height = math.hypot(*self.across), math.hypot(*self.down)
        x, y = np.divide(self.across, width), np.divide(self.down, height)
        corner = (
            float(x @ self.corner),
            float(y @ self.corner),
            abs(float(np.cross(x, y) @ self.corner)),
        )
        return Plane((width, 0, 0), (0, height, 0), corner)

    def texels(self, camera: Camera) -> tuple[int, int]:
        """The width and height of its texture."""
        plane = self.seen_squarely
        # The floor and ceiling are never seen head-on, so they need no more texels than a wall at 3.5 m.
        per_m = _SURFACE_OVERSAMPLING / max(plane.corner[2], 3.5)
        upright = self.down[2] != 0
        sides = plane.across[0] * camera.fx, plane.down[1] * (camera.fy if upright else camera.fx)
        width, height = (min(round(side * per_m), _MAX_SURFACE_TEXELS) for side in sides)
        return width, height


@lru_cache(maxsize=128)
def surface(texture: Path | Outlook, plane: Plane, size: tuple[int, int], focal: float) -> np.ndarray:
    """A surface's picture with a one-texel border, blurred at each point by a pixel's footprint there.

    The camera only rotates, so that footprint is fixed. `plane` comes from `Plane.seen_squarely`.
    """
    source = surface_image(texture, (plane.across[0], plane.down[1]))
    picture = sharp = cv2.resize(source, size, interpolation=cv2.INTER_AREA)
    for sigma, weight in _blur_weights(plane, size, focal):
        picture = cv2.blendLinear(cv2.GaussianBlur(sharp, (0, 0), sigma), picture, weight, 1 - weight)
    return cv2.cvtColor(cv2.copyMakeBorder(picture, 1, 1, 1, 1, cv2.BORDER_REPLICATE), cv2.COLOR_RGB2RGBA)


@lru_cache(maxsize=16)
def _blur_weights(plane: Plane, size: tuple[int, int], focal: float) -> list[tuple[float, np.ndarray]]:
    """(sigma, weights) for increasingly wide blurs. The weights blend each over the previous result."""
    (width_m, _, _), (_, height_m, _), (left_m, top_m, distance_m) = plane.across, plane.down, plane.corner
    x = left_m + (np.arange(size[0]) + 0.5) * width_m / size[0]
    y = top_m + (np.arange(size[1])[:, None] + 0.5) * height_m / size[1]
    range_m = np.sqrt(x**2 + y**2 + distance_m**2)
    footprint = range_m * np.sqrt(range_m / distance_m) / focal * size[0] / width_m
    # Subtract the blur that the two later resampling steps add.
    variance = (0.6 * footprint**2 - 3) / 12
    return [
        (wide, np.clip((variance - narrow**2) / (wide**2 - narrow**2), 0, 1).astype(np.float32))
        for narrow, wide in [(0.0, 0.8), (0.8, 2.0)]
        if variance.max() > narrow**2 + 0.05
    ]
