"""Finds faces in a still photo with YuNet."""

import threading
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.yunet import FoundFace, YuNet
from ocelot.simulation.following.assets.importer.finding import Box

_SURE_SCORE, _POSSIBLE_SCORE, _WALL_SCORE = 0.85, 0.7, 0.5
"""Minimum scores to use a face as a target, to reject a portrait for a second face, and to reject a wall."""
_SEARCH_PX, _COARSE_PX = 640, 256
"""YuNet was trained on faces of up to about 300 pixels, so a photo is also searched at a size below that."""
_BOX_SCALE = np.array([0.99, 0.95])
"""Scales YuNet's box to the library's convention, about the same centre."""
_MOST_TURN = 0.6


def _turn(face: FoundFace) -> float:
    """Return the nose's sideways offset in eye distances: 0 when frontal, 0.5 when below an eye."""
    right, left, nose = np.array(face.landmarks[:3])
    across = left - right
    return float(abs((nose - (left + right) / 2) @ across) / max(across @ across, 1e-6))


class YuNetFinder(threading.local):
    """Each thread that uses it loads a network of its own."""

    def __init__(self, model: Path) -> None:
        self._yunet = YuNet(model)

    def faces(self, rgb: np.ndarray) -> dict[Box, bool]:
        return {
            box: face.score >= _SURE_SCORE and _turn(face) <= _MOST_TURN
            for box, face in self._search(rgb, _SEARCH_PX, _POSSIBLE_SCORE)
        }

    def suspects(self, wall: np.ndarray) -> Iterator[Box]:
        return (box for box, _ in self._search(wall, max(wall.shape), _WALL_SCORE))

    def _search(self, rgb: np.ndarray, longest_px: int, min_score: float) -> list[tuple[Box, FoundFace]]:
        """Return each face once, with its box in the library's convention and in the photo's pixels."""
        whole, found = np.array(rgb.shape[1::-1]), []
        for side in sorted({min(side, int(whole.max())) for side in (longest_px, _COARSE_PX)}):
            width, height = size = np.maximum(1, np.round(whole * side / whole.max())).astype(int)
            for face in self._yunet.find(resize(rgb, (width, height)), min_score):
                start, end = np.reshape(face.box, (2, 2)) * whole / size
                centre, half = (start + end) / 2, _BOX_SCALE * (end - start) / 2
                x0, y0, x1, y1 = np.concatenate([centre - half, centre + half]).tolist()
                found.append(((x0, y0, x1, y1), face))
        rectangles = [(x0, y0, x1 - x0, y1 - y0) for (x0, y0, x1, y1), _ in found]
        return [found[index] for index in cv2.dnn.NMSBoxes(rectangles, [f.score for _, f in found], 0, 0.3)]
