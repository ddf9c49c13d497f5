"""Converts a photo to sRGB from the colour space that its file names."""

import io
from collections.abc import Callable

import numpy as np
from PIL import Image, ImageCms

_D65 = (0.3127, 0.3290)
_SRGB_PRIMARIES = ((0.64, 0.33), (0.30, 0.60), (0.15, 0.06))
_ADOBE_PRIMARIES = ((0.64, 0.33), (0.21, 0.71), (0.15, 0.06))
_P3_PRIMARIES = ((0.68, 0.32), (0.265, 0.69), (0.15, 0.06))
_BT2020_PRIMARIES = ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046))
_HDR_WHITE_NITS = 203
"""Paper white in an HDR picture, by ITU-R BT.2408. It becomes sRGB's white, and highlights are clipped."""
_LEVELS = np.linspace(0, 1, 256)

Primaries = tuple[tuple[float, float], ...]


def _srgb_light(level: np.ndarray) -> np.ndarray:
    return np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)


def _pq_light(level: np.ndarray) -> np.ndarray:
    power = level ** (1 / 78.84375)
    nits = 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)
    return nits / _HDR_WHITE_NITS


def _hlg_light(level: np.ndarray) -> np.ndarray:
    """As a display of 1,000 nits shows a grey of this level."""
    scene = np.where(
        level <= 0.5, level**2 / 3, (np.exp((level - 0.55991073) / 0.17883277) + 0.28466892) / 12
    )
    return 1000 * scene**1.2 / _HDR_WHITE_NITS


# By their numbers in ITU-T H.273. The others are close to sRGB's, or mean "unspecified".
_PRIMARIES = {9: _BT2020_PRIMARIES, 11: _P3_PRIMARIES, 12: _P3_PRIMARIES}
_TRANSFERS: dict[int, Callable[[np.ndarray], np.ndarray]] = {8: np.array, 16: _pq_light, 18: _hlg_light}


def _xyz_from_rgb(primaries: Primaries) -> np.ndarray:
    *columns, white = (np.array([x, y, 1 - x - y]) / y for x, y in (*primaries, _D65))
    matrix = np.column_stack(columns)
    return matrix * np.linalg.solve(matrix, white)


def _converted(photo: Image.Image, primaries: Primaries, light_of_level: np.ndarray) -> Image.Image:
    srgb_from_rgb = np.linalg.solve(_xyz_from_rgb(_SRGB_PRIMARIES), _xyz_from_rgb(primaries))
    light = light_of_level[np.asarray(photo.convert("RGB"))] @ srgb_from_rgb.T
    return Image.fromarray(np.interp(light, _srgb_light(_LEVELS), np.arange(256)).round().astype(np.uint8))


def from_codes(photo: Image.Image, primaries: int, transfer: int) -> Image.Image:
    """Convert using the H.273 codes that HEIC and AVIF files may hold instead of an ICC profile."""
    if primaries not in _PRIMARIES and transfer not in _TRANSFERS:
        return photo
    light = _TRANSFERS.get(transfer, _srgb_light)(_LEVELS)
    return _converted(photo, _PRIMARIES.get(primaries, _SRGB_PRIMARIES), light)


def from_adobe_rgb(photo: Image.Image) -> Image.Image:
    return _converted(photo, _ADOBE_PRIMARIES, _LEVELS**2.2)


def from_profile(photo: Image.Image, profile: bytes) -> Image.Image:
    """Convert using an ICC profile. As in a browser, a broken or mismatched profile is ignored."""
    try:
        converted = ImageCms.profileToProfile(
            photo,
            ImageCms.ImageCmsProfile(io.BytesIO(profile)),
            ImageCms.createProfile("sRGB"),
            ImageCms.Intent.RELATIVE_COLORIMETRIC,
            "RGB",
            flags=ImageCms.Flags.BLACKPOINTCOMPENSATION,
        )
    except (ImageCms.PyCMSError, OSError, TypeError):
        return photo
    return converted or photo
