"""OpenCV's Haar cascades, and a score of how much a square of a photo looks like a face.

A single cascade also fires on clouds, cloth and furniture. A real face is still detected when tilted or
mirrored, and by other cascades. So the score counts the hits of several cascades over ten views, plus the
hits on a pair of eyes.
"""

import math
import threading
from pathlib import Path

import cv2
import numpy as np

Square = tuple[float, float, float]
"""Centre x, centre y and side, in pixels. It runs from mid-forehead to just above the chin."""

_WEIGHTS = {"frontalface_alt2": 1, "frontalface_alt": 2, "frontalface_alt_tree": 6, "profileface": 4}
"""A cascade with fewer false positives gets a higher weight."""
_EYES_WEIGHT = 4
_TILTS_DEG = (-30, -15, 0, 15, 30)
_SIDE_PX, _VIEW_PX, _PATCH_PX = 56, 88, 124
"""The sides of the scaled square, of each view of it, and of the patch that the views are cut from."""
_EYE_STRIP = np.s_[36:70, 30:94]
_MIDDLE = np.hypot(*np.mgrid[:_PATCH_PX, :_PATCH_PX] - (_PATCH_PX - 1) / 2) < 26


class _CascadeCache(threading.local):
    """A classifier keeps its working buffers, so each thread needs its own."""

    def __init__(self) -> None:
        self.by_name: dict[str, cv2.CascadeClassifier] = {}


_CASCADES = _CascadeCache()


def cascade(name: str) -> cv2.CascadeClassifier:
    if name not in _CASCADES.by_name:
        folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
        _CASCADES.by_name[name] = cv2.CascadeClassifier(str(folder / f"haarcascade_{name}.xml"))
    return _CASCADES.by_name[name]


def patch(
    picture: np.ndarray, x: float, y: float, reach: int, size: int, method: int = cv2.INTER_AREA
) -> np.ndarray:
    """Crop the square within `reach` pixels of a point, and scale it to `size`."""
    around = cv2.getRectSubPix(picture, (2 * reach,) * 2, (x, y))
    return cv2.resize(around, (size, size), interpolation=method)


def _hits(grey: np.ndarray) -> int:
    total = 0
    for tilt in _TILTS_DEG:
        turn = cv2.getRotationMatrix2D((_PATCH_PX / 2, _PATCH_PX / 2), tilt, 1)
        turn[:, 2] -= (_PATCH_PX - _VIEW_PX) // 2
        tilted = cv2.warpAffine(grey, turn, (_VIEW_PX, _VIEW_PX))
        for view in (tilted, cv2.flip(tilted, 1)):
            for name, weight in _WEIGHTS.items():
                total += weight * len(cascade(name).detectMultiScale(view, 1.1, 0, 0, (46, 46), (72, 72)))
    return total


def _eye_pairs(grey: np.ndarray) -> float:
    """Return the geometric mean of the eye hits on the two sides, which is 0 if only one eye is found."""
    strip = cv2.resize(grey[_EYE_STRIP], None, fx=2.5, fy=2.5, interpolation=cv2.INTER_CUBIC)
    on_the_left = [
        x + side / 2 < strip.shape[1] / 2
        for name in ("eye", "lefteye_2splits", "righteye_2splits")
        for x, _, side, _ in cascade(name).detectMultiScale(strip, 1.1, 0, 0, (20, 20), (50, 50))
    ]
    return math.sqrt(sum(on_the_left) * (len(on_the_left) - sum(on_the_left)))


def _squareness(grey: np.ndarray) -> float:
    """1 if every edge is level or upright, as in windows, shelves and radiators; about 0.1 in a face."""
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 1)
    slopes = (cv2.Scharr(smooth, -1, 1, 0) + 1j * cv2.Scharr(smooth, -1, 0, 1))[_MIDDLE]
    return float(np.average(np.cos(4 * np.angle(slopes)), weights=np.abs(slopes) + 1e-6))


def _coolness(rgb: np.ndarray) -> float:
    """The greater of green and blue over red: under 0.95 in skin of every tone, and 0 in a grey photo."""
    if np.ptp(rgb, axis=2).mean() < 2:
        return 0
    red, green, blue = np.median(rgb[_MIDDLE], axis=0) + 1
    return float(max(green, blue) / red)


def face_score(rgb: np.ndarray, square: Square) -> float:
    """Several hundred for a clear face that looks towards the camera, and under 30 for most other things."""
    x, y, side = square
    reach = round(side / _SIDE_PX * _PATCH_PX / 2)
    colour = patch(rgb, x, y, reach, _PATCH_PX, cv2.INTER_AREA if side > _SIDE_PX else cv2.INTER_CUBIC)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    # These lower the score but never rule a face out: glasses are square, and light may be blue.
    shape = np.interp(_squareness(grey), (0.1, 0.35, 0.5), (1, 0.2, 0.05))
    skin = np.interp(_coolness(colour), (0.95, 1.05), (1, 0.25))
    hits: float = _hits(grey)
    # Eyes only add to an existing score, because patterns trigger the eye cascades too. In a small square
    # they are too blurred to detect.
    if hits and side >= _SIDE_PX:
        hits += min(_EYES_WEIGHT * _eye_pairs(grey), 3 * hits)
    return float(hits * shape * skin)
