"""Finds faces in a still photo.

A wrong box is a wrong label, so two cascades vote, on the photo and on two tilted copies.
"""

import threading
from pathlib import Path

import cv2
import numpy as np

Box = tuple[float, float, float, float]

_SEARCH_PX = 640
_SMALLEST_PX = 28
_TILTS_DEG = (0, -18, 18)
_VOTES = 24
# The library's box in units of a cascade's square, which runs from mid-forehead to just above the chin.
_BOX_WIDTH, _BOX_HEIGHT = 0.78, 1.04
_TURNED_SHIFT = 0.11
"""The square is centred on the nose, which in a turned head is this far from the middle of the face."""


class _Cascades(threading.local):
    """A classifier keeps its working buffers, so each thread needs its own."""

    def __init__(self) -> None:
        folder = Path(cv2.data.haarcascades)  # type: ignore[attr-defined]
        names = (f"haarcascade_frontalface_{name}.xml" for name in ("alt2", "default"))
        self.both = [cv2.CascadeClassifier(str(folder / name)) for name in names]
        self.facing_left = cv2.CascadeClassifier(str(folder / "haarcascade_profileface.xml"))


_CASCADES = _Cascades()


def _sightings(grey: np.ndarray) -> np.ndarray:
    """Rows of centre x, centre y, side, votes and the cascade's number."""
    height, width = grey.shape
    found: list[tuple[float, ...]] = []
    for tilt in _TILTS_DEG:
        # Small squares cost the most. A tilted face far smaller than an upright one is cut away in any case.
        smallest = int(max([_SMALLEST_PX, *(row[2] / 2 for row in found if row[3] >= _VOTES / 2)]))
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt, 1)
        tilted, back = cv2.warpAffine(grey, turn, (width, height)), cv2.invertAffineTransform(turn)
        for number, cascade in enumerate(_CASCADES.both):
            squares, votes = cascade.detectMultiScale2(tilted, 1.1, 2, minSize=(smallest, smallest))
            for (x, y, side, _), count in zip(squares, votes, strict=True):
                found.append((*back @ (x + side / 2, y + side / 2, 1), side, count, number))
    return np.array(sorted(found)).reshape(-1, 5)


def _turn(grey: np.ndarray, x: float, y: float, side: float) -> float:
    """From -1 for a head turned to the picture's right to 1 for one turned to its left."""
    reach = round(side)
    head = cv2.resize(
        cv2.getRectSubPix(grey, (2 * reach,) * 2, (x, y)), (128, 128), interpolation=cv2.INTER_AREA
    )
    left, right = (
        max(_CASCADES.facing_left.detectMultiScale2(view, 1.1, 2, minSize=(56, 56))[1], default=0)
        for view in (head, cv2.flip(head, 1))
    )
    return (left - right) / max(left + right, _VOTES)


def find_faces(rgb: np.ndarray) -> list[Box]:
    """The box of each face, cheek to cheek and hairline to chin."""
    scale = min(1.0, _SEARCH_PX / max(rgb.shape))
    grey = cv2.resize(
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA
    )
    # The margin lets a square overhang a closely cropped face.
    margin = min(grey.shape) // 10
    grey = np.pad(grey, margin, "edge")
    rest = _sightings(grey)
    boxes = []
    while len(rest):
        centres, sides, votes = rest[:, :2], rest[:, 2], rest[:, 3]
        apart = np.linalg.norm(centres[:, None] - centres, axis=2) / sides[:, None]
        agree = (apart < 0.2) & (np.abs(np.log(sides[:, None] / sides)) < 0.3)
        by_both = (agree @ (rest[:, 4] == 0)) & (agree @ (rest[:, 4] == 1))
        support = agree @ votes * by_both
        best = support.argmax()
        if support[best] < _VOTES:
            break
        x, y, side = np.average(rest[:, :3], 0, votes * agree[best])
        x += _TURNED_SHIFT * side * _turn(grey, x, y, side)
        x, y, side = (x - margin) / scale, (y - margin) / scale, side / scale
        half_width, half_height = _BOX_WIDTH * side / 2, _BOX_HEIGHT * side / 2
        boxes.append((x - half_width, y - half_height, x + half_width, y + half_height))
        rest = rest[apart[best] > 0.6]
    return boxes
