"""A face tracker that uses YuNet. It searches the whole view only while it cannot see its target."""

from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.camera_turn import CameraTurn
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.person_lock import PersonLock, Sighting
from ocelot.robot.policies.tracker import FaceTracker
from ocelot.robot.policies.yunet import YuNet
from ocelot.robot.rig import Rig

_SEARCH_PX = 640  # The maximum longer side of a view that is searched whole.
_MIN_SIZE_FACTOR = 2 / 3  # Scales `min_face_size`, which is tuned for Haar. YuNet finds smaller faces.
_SMALLEST_PX = 12  # A search scales the view so that the smallest accepted face has this size.
_WINDOW_PX, _FACE_PX = 128, 40  # The size of a zoomed crop, and of the face in it.
_LOW_SCORE_FACTOR = 0.6  # The fraction of `min_score` needed to keep a track or to check a zoomed crop.
_USUAL_FX = 500  # A typical focal length in pixels. Shorter ones scale the minimum face size down.
_APPEARANCE_CELLS = 4, 8


def _crop(
    view: np.ndarray, u: float, v: float, scale: float, size: tuple[int, int], border: int
) -> np.ndarray:
    """A picture of this size round a point, magnified by `scale`. `border` is OpenCV's mode."""
    # Made at twice the size and averaged down, which takes out most aliasing.
    width, height, scale = 2 * size[0], 2 * size[1], 2 * scale
    to_crop = np.array([[scale, 0, (width - 1) / 2 - scale * u], [0, scale, (height - 1) / 2 - scale * v]])
    return resize(cv2.warpAffine(view, to_crop, (width, height), borderMode=border), size)


def _appearance(view: np.ndarray, face: Detection) -> np.ndarray:
    """Return an appearance descriptor: the colours of hair, face and collar, normalised for exposure."""
    width, height = 4 * _APPEARANCE_CELLS[0], 4 * _APPEARANCE_CELLS[1]
    # Black beyond the view's edge would outweigh the person's own colours.
    scale = height / (1.5 * face.size)
    strip = _crop(view, face.u, face.v + 0.1 * face.size, scale, (width, height), cv2.BORDER_REPLICATE)
    cells = resize(strip, _APPEARANCE_CELLS).ravel().astype(float)
    cells -= cells.mean()
    return cells / max(float(np.linalg.norm(cells)), 1e-6)


class YuNetTracker(FaceTracker):
    """Follows the leftmost, the rightmost or else the closest person, as the command says."""

    def __init__(self, rig: Rig, model: Path | None = None) -> None:
        super().__init__(rig)
        # OpenCV reallocates the network whenever the input size changes, so keep one for each size.
        self._searcher, self._inspector = YuNet(model), YuNet(model)
        self.reset(self.settings.command)

    def reset(self, command: str) -> None:
        self.face = None
        self._lock, self._turn = PersonLock(command, self._rig.rate_hz), CameraTurn(self._rig.view)

    def _find(self, view: np.ndarray) -> Detection | None:
        self._turn.measure(view)
        self._lock.turn(self._turn.moved)
        expected = self._lock.expected
        sightings = self._around(view, expected) if expected else []
        if not self._lock.shows_target(sightings):
            sightings = self._everywhere(view)
        return self._lock.update(sightings)

    @property
    def _min_size(self) -> float:
        return _MIN_SIZE_FACTOR * self.settings.min_face_size * min(1, self._rig.view.fx / _USUAL_FX)

    def _everywhere(self, view: np.ndarray) -> list[Sighting]:
        height, width = view.shape[:2]
        scale = min(_SMALLEST_PX / self._min_size, _SEARCH_PX / max(width, height))
        middle = Detection((width - 1) / 2, (height - 1) / 2, 0)
        small = resize(view, (max(1, round(width * scale)), max(1, round(height * scale))))
        sightings = []
        for seen in self._sightings(self._searcher, small, view, middle, scale):
            # A small face scores higher when it is magnified, and furniture lower.
            closer = (each for each in self._around(view, seen.face) if _same_place(each.face, seen.face))
            sightings.append(next(closer, replace(seen, sure=False)))
        return sightings

    def _around(self, view: np.ndarray, face: Detection) -> list[Sighting]:
        scale = _FACE_PX / face.size
        window = _crop(view, face.u, face.v, scale, (_WINDOW_PX, _WINDOW_PX), cv2.BORDER_CONSTANT)
        return self._sightings(self._inspector, window, view, face, scale)

    def _sightings(
        self, yunet: YuNet, picture: np.ndarray, view: np.ndarray, middle: Detection, scale: float
    ) -> list[Sighting]:
        """Detect faces in a crop centred on `middle`. Returns them in view pixels, most confident first."""
        height, width = picture.shape[:2]
        sightings = []
        for found in yunet.find(picture, _LOW_SCORE_FACTOR * self.settings.min_score):
            x0, y0, x1, y1 = found.box
            u, v = middle.u + (x0 + x1 - width) / 2 / scale, middle.v + (y0 + y1 - height) / 2 / scale
            face = Detection(u, v, max(y1 - y0, 1) / scale)
            sure = found.score >= self.settings.min_score and face.size >= self._min_size
            sightings.append(Sighting(face, _appearance(view, face), sure))
        return sightings


def _same_place(one: Detection, other: Detection) -> bool:
    return max(abs(one.u - other.u), abs(one.v - other.v)) < other.size / 3
