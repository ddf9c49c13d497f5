"""Finds the faces in stills and clips with YuNet."""

import math
from array import array
from collections import deque
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.yunet import YuNet
from ocelot.simulation.following.assets.importer.photos import Unusable
from ocelot.simulation.following.footage.library import Box, Sightings
from ocelot.simulation.following.footage.tracks import MINOR_SHARE, POSSIBLE_SCORE, SURE_SCORE

_SEARCH_PX, _CLOSE_UP_PX = 640, 256
"""YuNet knows faces of up to about 300 pixels, so a close-up is found only in a smaller picture."""
_THUMBNAIL = 96, 96
_CHANGED_LEVELS = 12
"""The change in a thumbnail's pixel that counts as motion, rather than noise or flicker."""
_CHANGE_S = 0.5
"""Someone who stands still sways visibly in this time, though not from one frame to the next."""
_INNER = np.s_[14:-14, 14:-14]
"""A thumbnail without its rim."""


class Labeller:
    """Loads the model when it is first needed, as that may take a download."""

    def __init__(self, model: Path | None) -> None:
        self._model = model

    @cached_property
    def _detector(self) -> YuNet:
        return YuNet(self._model)

    def candidates(self, rgb: np.ndarray) -> np.ndarray:
        """(F, 5): the box and score of everything that may be a face."""
        found = self._search(rgb, _SEARCH_PX)
        if (found[:, 4] >= SURE_SCORE).any():
            return found
        large = self._search(rgb, _CLOSE_UP_PX)
        return large if (large[:, 4] >= SURE_SCORE).any() else found

    def _search(self, rgb: np.ndarray, longest_px: int) -> np.ndarray:
        size = np.array(rgb.shape[1::-1])
        width, height = np.maximum(1, size * min(1, longest_px / size.max())).round().astype(int).tolist()
        found = self._detector.find(resize(rgb, (width, height)), min_score=POSSIBLE_SCORE)
        rows = np.array([(*face.box, face.score) for face in found]).reshape(-1, 5)
        rows[:, :4] *= np.tile(size / (width, height), 2)
        return rows

    def faces(self, rgb: np.ndarray) -> tuple[tuple[Box, ...], tuple[Box, ...]]:
        """Return a still's main and background faces. Raises `Unusable` if a main face is uncertain."""
        found = self.candidates(rgb)
        heights, sure = found[:, 3] - found[:, 1], found[:, 4] >= SURE_SCORE
        counted = heights >= MINOR_SHARE * heights[sure].max(initial=0)
        if not sure[counted].all():
            raise Unusable("the detector is unsure of a face; give this picture's boxes in faces.json")
        boxes = found[:, :4].round(1)
        return tuple(map(tuple, boxes[counted].tolist())), tuple(map(tuple, boxes[~counted].tolist()))


class ClipWatcher:
    """Detects faces and motion in a clip's frames as they stream to the encoder."""

    def __init__(self, labeller: Labeller, rate_hz: int) -> None:
        self._labeller = labeller
        self._thumbnails: deque[np.ndarray] = deque(maxlen=1 + math.ceil(_CHANGE_S * rate_hz))
        # A small NumPy array kept for each frame would fragment the heap, by a megabyte a frame.
        self._faces, self._change = array("d"), array("d")
        self.size = 0, 0

    def watch(self, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        last_picture = None
        for number, picture in enumerate(pictures):
            if picture is not last_picture:
                found, thumbnail = self._labeller.candidates(picture), resize(picture, _THUMBNAIL)
            self._thumbnails.append(thumbnail)
            changed = cv2.absdiff(thumbnail, self._thumbnails[0]).max(axis=2) > _CHANGED_LEVELS
            self._change.extend([changed.mean(), (changed.sum() - changed[_INNER].sum()) / changed.size])
            self._faces.extend(np.insert(found, 0, number, axis=1).ravel().tolist())
            last_picture, self.size = picture, picture.shape[1::-1]
            yield picture

    def sightings(self) -> Sightings:
        return Sightings(np.reshape(self._faces, (-1, 6)), *np.reshape(self._change, (-1, 2)).T)
