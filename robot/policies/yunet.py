"""YuNet, a small neural face detector that OpenCV runs."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.errors import RobotError
from ocelot.robot.policies.yunet_model import fetch_model

MIN_SCORE = 0.7
_STRIDE = 32  # of the network's coarsest layer


@dataclass(frozen=True)
class FoundFace:
    """In pixels of the picture, with (0, 0) its top left corner."""

    box: tuple[float, float, float, float]
    """x0, y0, x1, y1. It may reach beyond the picture."""
    score: float
    landmarks: tuple[tuple[float, float], ...]
    """The person's right eye, left eye, the tip of the nose, and the mouth's right and left corner."""


class YuNet:
    """Not thread-safe: create one for each thread."""

    def __init__(self, model: Path | None = None) -> None:
        """If `model` is None, download it from Hugging Face, or use the cached copy."""
        model = model or fetch_model()
        try:
            weights = np.frombuffer(model.read_bytes(), np.uint8)
        except OSError as error:
            raise RobotError(f"cannot read the detector {model}: {error.strerror}") from error
        try:
            self._network = cv2.FaceDetectorYN.create("onnx", weights, weights[:0], (_STRIDE, _STRIDE))
            self.find(np.zeros((1, 1, 3), np.uint8))
        except cv2.error as error:
            raise RobotError(
                f"{model} is not a YuNet model; give face_detection_yunet_2023mar.onnx or a file like it"
            ) from error

    def find(self, rgb: np.ndarray, min_score: float = MIN_SCORE) -> list[FoundFace]:
        """The faces in a (height, width, 3) uint8 picture, surest first."""
        height, width = rgb.shape[:2]
        self._network.setInputSize((width, height))
        self._network.setScoreThreshold(min_score)
        _, rows = self._network.detect(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))
        return [
            FoundFace((x, y, x + w, y + h), score, tuple(zip(points[::2], points[1::2], strict=True)))
            for x, y, w, h, *points, score in ([] if rows is None else rows.tolist())
        ]
