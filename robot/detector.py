"""Haar face detection, and the lock that keeps it fast and on one person."""

import math
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

CASCADE = Path(cv2.data.haarcascades, "haarcascade_frontalface_alt2.xml")  # type: ignore[attr-defined]
SCALE_STEP = 1.1
PATIENCE = 15
"""Frames for which a lost person is awaited before anyone else is considered."""

_REACH_PX = 80  # what the view shifts between two frames at 2 rad/s, and a little for the person
_HAAR_PX = 28  # a known face is shrunk to this for the cascade, whose window is 20
_LOOK_PX = 16  # and to this for comparing looks
_ALIKE = 0.75  # correlation from which two patches show the same person


@dataclass(frozen=True)
class Face:
    """A square: its centre and side in pixels of the view, with (0, 0) the centre of the first pixel."""

    u: float
    v: float
    size: float

    @classmethod
    def from_box(cls, left: float, top: float, side: float) -> "Face":
        return cls(left + (side - 1) / 2, top + (side - 1) / 2, side)

    @property
    def box(self) -> tuple[int, int, int, int]:
        """Left, top, width and height."""
        side = round(self.size)
        return round(self.u - (side - 1) / 2), round(self.v - (side - 1) / 2), side, side

    def distance(self, other: "Face") -> float:
        return math.hypot(self.u - other.u, self.v - other.v)


class _Window:
    """The grey part of a view within `margin` pixels of a face, scaled so that the face is `face_px` wide."""

    def __init__(self, view: np.ndarray, face: Face, margin: float, face_px: float) -> None:
        half = face.size / 2 + margin
        self.left, self.top = max(0, round(face.u + 0.5 - half)), max(0, round(face.v + 0.5 - half))
        crop = view[self.top : round(face.v + 0.5 + half), self.left : round(face.u + 0.5 + half)]
        self.scale = face_px / face.size
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        self.grey = cv2.resize(grey, None, fx=self.scale, fy=self.scale, interpolation=cv2.INTER_AREA)

    def face(self, x: float, y: float, side: float) -> Face:
        """The face whose top left corner and side in this window are given."""
        return Face.from_box(self.left + x / self.scale, self.top + y / self.scale, side / self.scale)


class HaarDetector:
    def __init__(self) -> None:
        self._cascade = cv2.CascadeClassifier(str(CASCADE))

    def everywhere(self, view: np.ndarray, min_size: int, min_neighbors: int) -> list[Face]:
        """Every face in an RGB view."""
        boxes = self._boxes(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), min_size, max(view.shape), min_neighbors)
        return [Face.from_box(x, y, side) for x, y, side, _ in boxes]

    def near(
        self, view: np.ndarray, face: Face, margin: float, face_px: float, min_neighbors: int
    ) -> list[Face]:
        """Faces of about the size of `face`, within `margin` pixels of it."""
        window = _Window(view, face, margin, face_px)
        boxes = self._boxes(window.grey, int(face_px / 1.4), int(face_px * 1.4), min_neighbors)
        return [window.face(x, y, side) for x, y, side, _ in boxes]

    def _boxes(self, grey: np.ndarray, smallest: int, largest: int, min_neighbors: int) -> list[list[int]]:
        boxes = self._cascade.detectMultiScale(
            grey, SCALE_STEP, min_neighbors, minSize=(smallest, smallest), maxSize=(largest, largest)
        )
        return sorted(np.reshape(boxes, (-1, 4)).tolist())  # OpenCV's order depends on its threads


class FaceLock:
    """Picks the largest face, then looks for that person alone until they are gone for `PATIENCE` frames."""

    def __init__(self) -> None:
        self._detector = HaarDetector()
        self._look = np.empty(0, np.uint8)
        self._last: Face | None = None
        self._missed = 0

    def release(self) -> None:
        self._last = None

    def find(self, view: np.ndarray, min_size: int, min_neighbors: int) -> Face | None:
        if self._last is None or self._missed >= PATIENCE:
            faces = self._detector.everywhere(view, min_size, min_neighbors)
            face = max(faces, key=lambda face: face.size, default=None)
        else:
            face = self._find_again(view, self._last, min_neighbors)
        # The slack keeps a face right at the limit from flickering, since sizes come in steps.
        if face is None or face.size < min_size / SCALE_STEP**2:
            self._missed += 1
            return None
        self._last, self._missed, self._look = face, 0, _Window(view, face, 0, _LOOK_PX).grey
        return face

    def _find_again(self, view: np.ndarray, last: Face, min_neighbors: int) -> Face | None:
        """Correlation says where the person went; the cascade must then agree that a face is there."""
        guess = self._best_match(view, last) or last
        # The first search is the cheap one, and nearly always enough.
        for margin, face_px in (0.3, _HAAR_PX), (0.6, 1.5 * _HAAR_PX):
            faces = self._detector.near(view, guess, margin * guess.size, face_px, min_neighbors)
            if faces:
                return min(faces, key=guess.distance)
        return None

    def _best_match(self, view: np.ndarray, last: Face) -> Face | None:
        window = _Window(view, last, _REACH_PX + last.size / 2, _LOOK_PX)
        if np.less(window.grey.shape, self._look.shape).any():
            return None
        likeness = cv2.matchTemplate(window.grey, self._look, cv2.TM_CCOEFF_NORMED)
        _, best, _, (x, y) = cv2.minMaxLoc(likeness)
        return window.face(x, y, _LOOK_PX) if best >= _ALIKE else None
