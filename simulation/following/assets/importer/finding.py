"""Finds faces in a still photo with Haar cascades.

A wrong box would give wrong labels, so two cascades vote, on the photo and on two tilted copies. An unnoticed
face in a background would also give wrong labels, so there even a single hit is checked.
"""

from collections.abc import Iterator
from typing import Protocol

import cv2
import numpy as np

from ocelot.simulation.following.assets.importer.cascades import Square, cascade, face_score, patch

Box = tuple[float, float, float, float]

_SEARCH_PX = 640
_SMALLEST_PX = 28
_TILTS_DEG = (0, -18, 18)
_VOTES = 24
# The library's box in units of a cascade's square.
_BOX_WIDTH, _BOX_HEIGHT = 0.78, 1.04
_TURNED_SHIFT = 0.11
"""The square is centred on the nose, which in a turned head is this far from the middle of the face."""

POSSIBLE_SCORE, SURE_SCORE = 30, 100
"""The `face_score` from which a face counts as present, and from which it may be used as a target."""
WALL_SEARCH_PX = 576
"""The height at which a wall is searched. The cascade's 20 px window is then half a life-size face."""
_WALL_SEARCHES = (
    ("frontalface_alt2", 0, False),
    ("frontalface_default", 0, False),
    ("frontalface_alt2", -22, False),
    ("frontalface_alt2", 22, False),
    ("profileface", 0, False),
    ("profileface", 0, True),
)
"""The cascade, the tilt in degrees, and whether the wall is mirrored."""


class FaceFinder(Protocol):
    """A face detector. Implementations must be thread-safe."""

    def faces(self, rgb: np.ndarray) -> dict[Box, bool]:
        """Map the box of each possible face to whether it is certainly a face that looks at the camera."""

    def suspects(self, wall: np.ndarray) -> Iterator[Box]:
        """Yield every possible face, even at low confidence. `wall` is RGB and `WALL_SEARCH_PX` high."""


def _view(grey: np.ndarray, tilt_deg: float, mirrored: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the tilted or mirrored picture, and the affine map back to the original."""
    height, width = grey.shape
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), tilt_deg, 1)
    if mirrored:
        turn[0] = (0, 0, width) - turn[0]
    return cv2.warpAffine(grey, turn, (width, height)), cv2.invertAffineTransform(turn)


def _sightings(grey: np.ndarray) -> np.ndarray:
    """Rows of centre x, centre y, side, votes and the cascade's number."""
    found: list[tuple[float, ...]] = []
    for tilt in _TILTS_DEG:
        # Small squares cost the most. A tilted face far smaller than an upright one is cut away in any case.
        smallest = int(max([_SMALLEST_PX, *(row[2] / 2 for row in found if row[3] >= _VOTES / 2)]))
        tilted, back = _view(grey, tilt)
        for number, name in enumerate(("frontalface_alt2", "frontalface_default")):
            squares, votes = cascade(name).detectMultiScale2(tilted, 1.1, 2, minSize=(smallest, smallest))
            for (x, y, side, _), count in zip(squares, votes, strict=True):
                found.append((*back @ (x + side / 2, y + side / 2, 1), side, count, number))
    return np.array(sorted(found)).reshape(-1, 5)


def _agreement(squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return for each pair of squares whether they coincide, and their distance in side lengths."""
    centres, sides = squares[:, :2], squares[:, 2]
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) / sides[:, None]
    return (apart < 0.2) & (np.abs(np.log(sides[:, None] / sides)) < 0.3), apart


def _turn(grey: np.ndarray, x: float, y: float, side: float) -> float:
    """From -1 for a head turned to the picture's right to 1 for one turned to its left."""
    head = patch(grey, x, y, round(side), 128)
    left, right = (
        max(cascade("profileface").detectMultiScale2(view, 1.1, 2, minSize=(56, 56))[1], default=0)
        for view in (head, cv2.flip(head, 1))
    )
    return (left - right) / max(left + right, _VOTES)


def _box(x: float, y: float, side: float) -> Box:
    half_width, half_height = _BOX_WIDTH * side / 2, _BOX_HEIGHT * side / 2
    return x - half_width, y - half_height, x + half_width, y + half_height


def find_faces(rgb: np.ndarray) -> list[Box]:
    """The box of each face, cheek to cheek and hairline to chin. `box_score` tells which are real."""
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
        votes = rest[:, 3]
        agree, apart = _agreement(rest)
        by_both = (agree @ (rest[:, 4] == 0)) & (agree @ (rest[:, 4] == 1))
        support = agree @ votes * by_both
        best = support.argmax()
        if support[best] < _VOTES:
            break
        x, y, side = np.average(rest[:, :3], 0, votes * agree[best])
        x += _TURNED_SHIFT * side * _turn(grey, x, y, side)
        boxes.append(_box((x - margin) / scale, (y - margin) / scale, side / scale))
        rest = rest[apart[best] > 0.6]
    return boxes


def box_score(rgb: np.ndarray, box: Box) -> float:
    x0, y0, x1, y1 = box
    return face_score(rgb, ((x0 + x1) / 2, (y0 + y1) / 2, (y1 - y0) / _BOX_HEIGHT))


def _suspects(grey: np.ndarray) -> Iterator[Square]:
    for name, tilt, mirrored in _WALL_SEARCHES:
        view, back = _view(grey, tilt, mirrored)
        hits = cascade(name).detectMultiScale(view, 1.2, 0)
        rest = np.array(sorted((*back @ (x + side / 2, y + side / 2, 1), side) for x, y, side, _ in hits))
        while len(rest):
            agree = _agreement(rest)[0]
            group = agree[agree.sum(axis=1).argmax()]
            yield tuple(rest[group].mean(axis=0))
            rest = rest[~group]


class HaarFinder:
    def faces(self, rgb: np.ndarray) -> dict[Box, bool]:
        scores = {box: box_score(rgb, box) for box in find_faces(rgb)}
        return {box: score >= SURE_SCORE for box, score in scores.items() if score >= POSSIBLE_SCORE}

    def suspects(self, wall: np.ndarray) -> Iterator[Box]:
        squares = _suspects(cv2.cvtColor(wall, cv2.COLOR_RGB2GRAY))
        return (_box(*square) for square in squares if face_score(wall, square) >= POSSIBLE_SCORE)
