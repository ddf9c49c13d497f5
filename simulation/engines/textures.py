"""Textures made ready for the planar engine: filtered to the size at which they are seen, then lit."""

import math
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np

from robot.camera import Camera
from simulation.model import Vector
from simulation.scene import Extent, card_image, surface_image

OVERSAMPLING = 1.35
"""Texels to a pixel. Averaging down to this, then sampling bilinearly, is close to averaging over the pixel."""
LEVELS_PER_OCTAVE = 6
_SURFACE_TEXELS_MOST = 1100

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


@lru_cache(maxsize=400)
def _premultiplied(texture: Path) -> np.ndarray:
    return cv2.cvtColor(card_image(texture), cv2.COLOR_RGBA2mRGBA)


def card_level(texture: Path, extent: Extent, camera: Camera, level: int) -> np.ndarray:
    """A card's straight-alpha picture as seen from `2 ** (level / LEVELS_PER_OCTAVE)` metres."""
    source = _premultiplied(texture)
    texels = OVERSAMPLING / 2 ** (level / LEVELS_PER_OCTAVE)
    left, top, right, bottom = extent
    width = min(source.shape[1], math.ceil((right - left) * camera.fx * texels))
    height = min(source.shape[0], math.ceil((bottom - top) * camera.fy * texels))
    return cv2.cvtColor(
        cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_mRGBA2RGBA
    )


@lru_cache(maxsize=160)
def surface(
    texture: Path, size_m: tuple[float, float], foot_m: tuple[float, float], distance_m: float, camera: Camera
) -> np.ndarray:
    """A surface's RGBA picture with a one-texel rim, blurred at each point by a pixel's footprint there.

    The camera never travels, so that footprint is fixed. The camera is `distance_m` off the plane, over
    `foot_m` from the top left corner.
    """
    source = surface_image(texture, size_m)
    # Nobody looks straight at the floor or ceiling, so they need no more texels than at 2.5 m.
    per_m = OVERSAMPLING * camera.fx / max(distance_m, 2.5)
    width = min(source.shape[1], _SURFACE_TEXELS_MOST, round(size_m[0] * per_m))
    height = min(source.shape[0], _SURFACE_TEXELS_MOST, round(size_m[1] * per_m * camera.fy / camera.fx))
    sharp = cv2.cvtColor(
        cv2.resize(source, (width, height), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2RGBA
    )
    picture = sharp
    for sigma, weight in _blur_weights((width, height), size_m, foot_m, distance_m, camera.fx):
        picture = cv2.blendLinear(cv2.GaussianBlur(sharp, (0, 0), sigma), picture, weight, 1 - weight)
    return cv2.copyMakeBorder(picture, 1, 1, 1, 1, cv2.BORDER_REPLICATE)


@lru_cache(maxsize=8)
def _blur_weights(
    size: tuple[int, int],
    size_m: tuple[float, float],
    foot_m: tuple[float, float],
    distance_m: float,
    focal: float,
) -> list[tuple[float, np.ndarray]]:
    """Ever wider blurs, each with the weight at every texel with which it replaces the narrower ones."""
    x, y = (
        (np.arange(n) + 0.5) * side / n - foot for n, side, foot in zip(size, size_m, foot_m, strict=True)
    )
    range_m = np.sqrt(x**2 + y[:, None] ** 2 + distance_m**2)
    footprint = range_m * np.sqrt(range_m / distance_m) / focal * size[0] / size_m[0]
    variance = (footprint**2 - OVERSAMPLING**2) / 12
    steps = [(0.0, 0.8), (0.8, 2.0)]
    return [
        (wide, np.clip((variance - narrow**2) / (wide**2 - narrow**2), 0, 1).astype(np.float32))
        for narrow, wide in steps
        if variance.max() > narrow**2
    ]
