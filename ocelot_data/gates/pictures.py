"""Greyscale frames and thumbnails, which are what the gates inspect."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
import simplejpeg

from ocelot_data.episode.file import StoredFrames

_BLANK_STD = 0.5
"""In grey levels, measured over the means of 16×16 blocks so that sensor noise averages out."""


def thumbnail(grey_frame: np.ndarray) -> np.ndarray:
    """Each pixel is the mean of 4×4. Rows and columns that are left over are dropped."""
    height, width = (side // 4 for side in grey_frame.shape)
    return cv2.resize(grey_frame[: 4 * height, : 4 * width], (width, height), interpolation=cv2.INTER_AREA)


def _grey(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)


@dataclass(frozen=True)
class Pictures:
    thumbnails: list[np.ndarray]
    grey: Callable[[int], np.ndarray]
    """Returns the full-size greyscale frame with this number."""

    @classmethod
    def of_frames(cls, frames: list[np.ndarray]) -> Self:
        greys = list(map(_grey, frames))
        return cls(list(map(thumbnail, greys)), greys.__getitem__)

    @classmethod
    def of_stored(cls, camera: StoredFrames) -> Self:
        """JPEGs are decoded directly to grey and at reduced size, which is much faster than a full decode."""
        if camera.encoding == "raw":
            return cls(
                [thumbnail(_grey(frame)) for frame in camera.frames()], lambda n: _grey(camera.frame(n))
            )
        jpegs, (width, height) = camera.stored[()], camera.size
        if any(simplejpeg.decode_jpeg_header(jpeg)[:2] != (height, width) for jpeg in jpegs):
            raise ValueError(f"a JPEG frame is not {width}x{height}")
        rows, columns = height // 4, width // 4
        small = (simplejpeg.decode_jpeg(jpeg, "GRAY", min_height=rows, min_width=columns) for jpeg in jpegs)
        thumbnails = [np.ascontiguousarray(each[:rows, :columns, 0]) for each in small]
        return cls(thumbnails, lambda n: simplejpeg.decode_jpeg(jpegs[n], "GRAY")[..., 0])

    def first_blank(self) -> int | None:
        """The first frame with no more contrast than its noise."""
        rows = len(self.thumbnails[0]) // 4 * 4
        coarse = thumbnail(np.concatenate([each[:rows] for each in self.thumbnails]))
        flat = coarse.reshape(len(self.thumbnails), -1).std(axis=1) < _BLANK_STD
        return int(flat.argmax()) if flat.any() else None
