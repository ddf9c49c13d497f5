"""Drawing a flat picture as a camera sees it."""

from collections.abc import Sequence

import cv2
import numpy as np


def warp(
    texture: np.ndarray,
    pixel_from_texel: np.ndarray,
    size: tuple[int, ...],
    beyond: Sequence[float] = (0,) * 4,
) -> np.ndarray:
    """The homography's third coordinate must be positive in front of the camera."""
    view = cv2.warpPerspective(texture, pixel_from_texel, size, borderValue=beyond)
    # A homography also maps points behind the camera, upside down. Mask them by their sign of w.
    across, down, offset = cv2.invert(pixel_from_texel)[1][2].tolist()
    if min(0, across * size[0]) + min(0, down * size[1]) + offset <= 0:
        behind = across * np.arange(size[0]) + down * np.arange(size[1])[:, None] + offset <= 0
        view[behind] = np.round(beyond[: view.shape[2]])
    return view
