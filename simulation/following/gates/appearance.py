"""A face's "look": a small grid of grey levels over its box, used as a template to find it in a frame."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

GRID = (8, 10)
"""Columns and rows."""
SEE_THROUGH = -1
"""Marks a cell in which the background shows, because the face does not fill it."""
GREY_NOISE_SHARE = 0.67
"""The fraction of per-channel noise that remains after conversion to grey."""
SMALLEST_PX = 4
"""The smallest face height that counts as visible."""
_FINE = 4


@dataclass(frozen=True)
class Visibility:
    """How well a face shows in its box. Brightness and contrast are in grey levels of 255."""

    brightness: float
    contrast: float
    likeness: float
    """The correlation between what is seen and the face's look."""

    @classmethod
    def of(cls, seen: np.ndarray, look: np.ndarray, noise: float = 0) -> "Visibility":
        """Compare two grids. `noise` is the standard deviation of sensor noise not yet added to `seen`."""
        filled = look != SEE_THROUGH
        if not filled.any():
            return cls(0, 0, 0)
        seen, look = seen[filled].astype(float), look[filled].astype(float)
        brightness = seen.mean()
        seen, look = seen - brightness, look - look.mean()
        spread = math.sqrt((seen @ seen + len(seen) * noise**2) * (look @ look))
        return cls(brightness, math.sqrt(seen @ seen / len(seen)), seen @ look / max(spread, 1e-9))

    def shortfall(self, least: "Visibility") -> str | None:
        if self.brightness < least.brightness:
            return f"is too dark to see ({self.brightness:.0f} of 255)"
        if self.contrast < least.contrast:
            return "has too little contrast to see"
        return "is not in its box" if self.likeness < least.likeness else None


VISIBLE = Visibility(brightness=8, contrast=3, likeness=0.6)


def cells(picture: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The picture averaged over each cell of a box, whose (4, 2) corners run clockwise from the top left."""
    width, height = GRID[0] * _FINE, GRID[1] * _FINE
    fine = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
    homography = cv2.getPerspectiveTransform(box.astype(np.float32), fine)
    upright = cv2.warpPerspective(picture, homography, (width, height))
    return cv2.resize(upright, GRID, interpolation=cv2.INTER_AREA)
