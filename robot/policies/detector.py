"""Haar face detection, and a tracker that stays on one person by searching near their last position."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.policies.search_area import Area, SearchArea

CASCADE = Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")  # type: ignore[attr-defined]
SCALE_STEP = 1.1
PATIENCE = 15
"""The most frames without a confident detection before the tracker picks somebody else."""
RECHECK_FRAMES = 45
"""Frames between full-frame searches while the tracked face might be a false positive."""

_HAAR_PX = 28  # A tracked face is scaled to this for the cascade, whose window is 20 px.
_TEMPLATE_PX = 24  # The size of a face for template matching.
_RIM = 1 / 8  # The part of each side of a box that is background, and is left out of the template.
_PATIENCE_GAIN = 3  # Frames of patience gained per confident detection, so a stray one is soon dropped.
_CONFIRM_FACTOR = 5  # The multiple of `min_neighbors` that confirms a face. False positives get fewer.
_MIN_CORRELATION = 0.8  # The correlation above which two patches show the same person.
_MIN_CORRELATION_NEARBY = 0.65  # The same, within one face's width, where it cannot be somebody else.

_Box = tuple[int, int, int, int]  # left, top, side, neighbours


@dataclass(frozen=True)
class Detection:
    """A square: its centre and side in pixels of the view, with (0, 0) the centre of the first pixel."""

    u: float
    v: float
    size: float
    neighbors: int = 0
    """How many of the cascade's windows agreed with it."""

    @classmethod
    def from_box(cls, left: float, top: float, side: float, neighbors: int = 0) -> "Detection":
        return cls(left + (side - 1) / 2, top + (side - 1) / 2, side, neighbors)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        side = round(self.size)
        return round(self.u - (side - 1) / 2), round(self.v - (side - 1) / 2), side, side


class _Window:
    """The grey part of a view within `margin` pixels of a face, scaled so that the face is `face_px` wide."""

    def __init__(self, view: np.ndarray, face: Detection, margin: float, face_px: float) -> None:
        half = face.size / 2 + margin
        self.left, self.top = max(0, round(face.u + 0.5 - half)), max(0, round(face.v + 0.5 - half))
        crop = view[self.top : round(face.v + 0.5 + half), self.left : round(face.u + 0.5 + half)]
        self.scale = face_px / face.size
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        self.grey = cv2.resize(grey, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)

    def face(self, x: float, y: float, side: float, neighbors: int = 0) -> Detection:
        """The face whose top left corner and side in this window are given."""
        return Detection.from_box(
            self.left + x / self.scale, self.top + y / self.scale, side / self.scale, neighbors
        )


class HaarDetector:
    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(str(CASCADE))

    def everywhere(
        self, view: np.ndarray, min_size: int, min_neighbors: int, area: Area | None = None
    ) -> list[Detection]:
        """Every face in an RGB view, or in one area of it."""
        left, top, right, bottom = area or (0, 0, view.shape[1], view.shape[0])
        grey = cv2.cvtColor(view[top:bottom, left:right], cv2.COLOR_RGB2GRAY)
        boxes = self._boxes(grey, min_size, max(view.shape), min_neighbors)
        return [Detection.from_box(left + x, top + y, side, neighbors) for x, y, side, neighbors in boxes]

    def at(self, view: np.ndarray, guess: Detection, enough: int) -> Detection | None:
        """Detect a face of about this position and size, at any confidence.

        The second, finer pass is skipped if the first finds a face with `enough` neighbours.
        """
        faces: list[Detection] = []
        for face_px in _HAAR_PX, 2 * _HAAR_PX:  # OpenCV halves its stride from twice its window
            window = _Window(view, guess, 0.3 * guess.size, face_px)
            faces += (window.face(*box) for box in self._boxes(window.grey, face_px / 1.4, face_px * 1.4, 1))
            if any(face.neighbors >= enough for face in faces):
                break
        return max(faces, key=lambda face: face.neighbors, default=None)

    def _boxes(self, grey: np.ndarray, smallest: float, largest: float, min_neighbors: int) -> list[_Box]:
        boxes, windows = self._cascade.detectMultiScale2(
            grey, SCALE_STEP, min_neighbors, minSize=(int(smallest),) * 2, maxSize=(int(largest),) * 2
        )
        found = zip(np.reshape(boxes, (-1, 4)).tolist(), windows, strict=True)
        return sorted((x, y, side, int(n) - 1) for (x, y, side, _), n in found)  # OpenCV's order varies


class FaceLock:
    """Picks the largest face, then looks for that person alone until they have been gone for a while."""

    def __init__(self, reach_px: int) -> None:
        """`reach_px` is how far a face can move from one frame to the next."""
        self._detector, self._reach_px = HaarDetector(), reach_px
        self._template: np.ndarray = np.empty(0, np.uint8)
        self._last = Detection(0, 0, 0)
        self._patience = self._age = 0
        self._confirmed = False
        self._area = SearchArea()

    def release(self) -> None:
        self._patience = 0
        self._area.reset()

    def find(self, view: np.ndarray, min_size: int, min_neighbors: int) -> Detection | None:
        if not self._patience:
            area, self._confirmed, self._age = self._area.next(view), False, 0
            face = self._pick(view, min_size, min_neighbors, area) if area else None
        else:
            self._area.reset()
            face, self._age = self._find_again(view, min_neighbors), self._age + 1
            if face and not self._confirmed and self._age >= RECHECK_FRAMES:
                face, self._age = self._recheck(view, face, min_size, min_neighbors), 0
        # Detected sizes come in steps, so allow a margin or a face at the limit would flicker.
        if face and face.size < min_size / SCALE_STEP**2:
            face = None
        self._last = face or self._last
        if face and face.neighbors >= min_neighbors:
            self._confirmed |= face.neighbors >= _CONFIRM_FACTOR * min_neighbors
            self._patience = min(self._patience + _PATIENCE_GAIN, PATIENCE)
            self._template = _Window(view, face, -_RIM * face.size, _TEMPLATE_PX).grey
        elif self._patience:
            self._patience -= 1
        return face

    def _pick(
        self, view: np.ndarray, min_size: int, min_neighbors: int, area: Area | None = None
    ) -> Detection | None:
        """Return the largest face that a second detection confirms, ignoring those with few neighbours."""
        faces = []
        for face in self._detector.everywhere(view, min_size, min_neighbors, area):
            # A real face is detected again after resampling, while a false positive seldom is.
            again = self._detector.at(view, face, 2 * min_neighbors)
            if again and face.neighbors + again.neighbors >= 3 * min_neighbors:
                faces.append(face)
        surest = max((face.neighbors for face in faces), default=0)
        return max(
            (face for face in faces if 3 * face.neighbors >= surest), key=lambda face: face.size, default=None
        )

    def _recheck(self, view: np.ndarray, face: Detection, min_size: int, min_neighbors: int) -> Detection:
        """Switch from an unconfirmed face to a confirmed one.

        Otherwise static furniture could be tracked for ever.
        """
        needed = _CONFIRM_FACTOR * min_neighbors
        face = self._detector.at(view, face, needed) or face
        rival = self._pick(view, min_size, min_neighbors) if face.neighbors < needed else None
        return rival if rival and rival.neighbors >= max(needed, 2 * face.neighbors) else face

    def _find_again(self, view: np.ndarray, min_neighbors: int) -> Detection | None:
        """Accept any face where the template matches, or else a confident one at the last position."""
        for match in self._matches(view):
            if face := self._detector.at(view, match, min_neighbors):
                return face
        face = self._detector.at(view, self._last, min_neighbors)
        return face if face and face.neighbors >= min_neighbors else None

    def _matches(self, view: np.ndarray) -> Iterator[Detection]:
        """Yield the best template matches within reach of the last position, best first."""
        window = _Window(view, self._last, self._reach_px + self._last.size / 2, _TEMPLATE_PX)
        if np.less(window.grey.shape, self._template.shape).any():
            return
        likeness = cv2.matchTemplate(window.grey, self._template, cv2.TM_CCOEFF_NORMED)
        for _ in range(2):
            _, best, _, (x, y) = cv2.minMaxLoc(likeness)
            match = window.face(x - _RIM * _TEMPLATE_PX, y - _RIM * _TEMPLATE_PX, _TEMPLATE_PX)
            nearby = math.hypot(match.u - self._last.u, match.v - self._last.v) < match.size
            if best >= (_MIN_CORRELATION_NEARBY if nearby else _MIN_CORRELATION):
                yield match
            cv2.circle(likeness, (x, y), _TEMPLATE_PX // 3, 0, cv2.FILLED)
