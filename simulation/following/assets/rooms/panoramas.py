"""Reads a 360° photo or a phone's panorama."""

import math
import re
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ocelot.simulation.following.assets.importer.photos import Unusable, flatten, read_photo
from ocelot.simulation.following.assets.rooms.sphere import WIDEST_PX, Coverage, angles, sample, width_for

PHONE_HEIGHT_DEG = 60
"""The vertical field of view of a panorama taken with a phone's main camera held upright."""
_CROP_TAGS = (
    "CroppedAreaLeftPixels",
    "CroppedAreaTopPixels",
    "CroppedAreaImageWidthPixels",
    "CroppedAreaImageHeightPixels",
    "FullPanoWidthPixels",
)
_MIN_ASPECT = 2.2
"""The lowest aspect ratio taken for a panorama. An ordinary photo can be as wide as a phone's screen."""


def _stated_span(path: Path) -> tuple[float, float, float] | None:
    """From Photo Sphere tags: the width, and the elevations of the top and the bottom, in rad."""
    with Image.open(path) as file:
        xmp = str(file.info.get("xmp", ""))
    found = [re.search(rf"GPano:{tag}\s*(?:=\s*\\?['\"]|>)\s*(-?\d+)", xmp) for tag in _CROP_TAGS]
    _, top, width, height, whole = (int(each[1]) if each else -1 for each in found)
    if "cylindrical" in xmp or top < 0 or not (0 < width <= whole and 0 < height <= whole / 2 - top + 1):
        return None
    per_px = math.tau / whole
    return width * per_px, math.pi / 2 - top * per_px, math.pi / 2 - (top + height) * per_px


def _wraps_round(rgb: np.ndarray) -> bool:
    """Whether the sides meet, and the top row is one point, as in a 360° photo."""
    small = cv2.resize(rgb, (512, 256), interpolation=cv2.INTER_AREA).astype(float)
    seam, apart = (np.abs(small[:, 0] - small[:, column]).mean() for column in (-1, 256))
    return seam < max(0.5 * apart, 3) and small[0].std(axis=0).mean() < max(
        0.5 * small.std(axis=(0, 1)).mean(), 3
    )


def _to_sphere(rgb: np.ndarray, across_rad: float, rows: tuple[float, float], cylindrical: bool) -> Coverage:
    """Project onto the sphere. `rows` are the top and bottom elevations, or their tangents if cylindrical."""
    width = width_for(rgb.shape[1] / across_rad)
    if (scale := width / math.tau * across_rad / rgb.shape[1]) < 1:
        rgb = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    bearing, elevation = angles(width)
    across = 0.5 - bearing / across_rad
    down = (rows[0] - (np.tan(elevation) if cylindrical else elevation)) / (rows[0] - rows[1])
    picture = sample(rgb, across * rgb.shape[1] - 0.5, down.clip(0, 1) * rgb.shape[0] - 0.5)
    return Coverage(picture, (np.abs(across - 0.5) <= 0.5) & (np.abs(down - 0.5) <= 0.5))


def read_panorama(path: Path, fov_deg: float | None) -> tuple[Coverage, str]:
    """Return a panorama's coverage and a description of its type. Raises `Unusable`.

    `fov_deg` is the width of a cylindrical panorama.
    """
    rgb = flatten(read_photo(path, WIDEST_PX))
    shape = rgb.shape[1] / rgb.shape[0]
    if rgb.shape[0] < 128:
        raise Unusable("under 128 pixels high")
    if fov_deg is None and (stated := _stated_span(path)):
        across, top, bottom = stated
        if abs(math.log(across / (top - bottom) / shape)) > 0.02:
            raise Unusable("it was cropped after its angles were noted; give its width with --fov")
        return _to_sphere(rgb, across, (top, bottom), False), "a panorama that states its angles"
    if abs(shape - 2) < 0.02 and (fov_deg == 360 or (fov_deg is None and _wraps_round(rgb))):
        return _to_sphere(rgb, math.tau, (math.pi / 2, -math.pi / 2), False), "a 360° photo"
    if fov_deg is None and shape < _MIN_ASPECT:
        raise Unusable("it does not look like a panorama; if it is one, give its width in degrees with --fov")
    guess = shape * 2 * math.tan(math.radians(PHONE_HEIGHT_DEG / 2))
    across = math.radians(fov_deg) if fov_deg else min(guess, math.tau)
    how = "a phone's panorama" + ("" if fov_deg else ", whose width is a guess that --fov corrects")
    return _to_sphere(rgb, across, (across / shape / 2, -across / shape / 2), True), how
