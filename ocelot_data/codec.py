"""The two ways in which a frame is stored."""

import io
from collections.abc import Callable
from typing import Literal, cast

import cv2
import numpy as np
import simplejpeg
from isal import isal_zlib
from PIL import Image

Encoding = Literal["raw", "jpeg"]
FRAME_SHAPE = (224, 224, 3)
_JPEG_STEPS = [[11] * 64, [12] * 64]
"""Flat quantisation of brightness and colour. JPEG's usual tables, made for eyes, need a third more bytes
to keep every frame above 34 dB."""


def encoder(encoding: Encoding) -> Callable[[np.ndarray], bytes]:
    """Turns RGB frames, one at a time, into JPEG files or the zlib streams that HDF5's gzip filter reads."""
    if encoding == "raw":
        # At levels 1 and 2, about one frame in 10,000 gets other bytes if the stack lies elsewhere.
        return lambda frame: isal_zlib.compress(frame.data, 3)
    # Pillow holds four bytes a pixel, and shares a buffer that already has them.
    padded = np.empty((*FRAME_SHAPE[:2], 4), np.uint8)
    picture = Image.frombuffer("RGBX", FRAME_SHAPE[1::-1], padded, "raw", "RGBX", 0, 1)

    def to_jpeg(frame: np.ndarray) -> bytes:
        # OpenCV would answer another shape with a new buffer, and leave the last frame in this one.
        if cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA, padded) is not padded:
            raise ValueError(f"a frame is {frame.shape} {frame.dtype}, not {FRAME_SHAPE} uint8")
        stored = io.BytesIO()
        picture.save(stored, "JPEG", qtables=_JPEG_STEPS, subsampling="4:4:4")
        return stored.getvalue()

    return to_jpeg


def decode(stored: bytes | np.ndarray, encoding: Encoding) -> np.ndarray:
    if encoding == "jpeg":
        return simplejpeg.decode_jpeg(stored, "RGB").reshape(FRAME_SHAPE)  # Any other size raises.
    pixels = isal_zlib.decompress(cast(bytes, stored), bufsize=int(np.prod(FRAME_SHAPE)))
    return np.frombuffer(pixels, np.uint8).reshape(FRAME_SHAPE).copy()


def grey(frame: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)


def jpeg_grey(stored: bytes | np.ndarray) -> np.ndarray:
    """The same of a JPEG, whose colours are then left undecoded."""
    return simplejpeg.decode_jpeg(stored, "GRAY").reshape(FRAME_SHAPE[:2])


def thumbnail(grey_frame: np.ndarray) -> np.ndarray:
    """At a quarter of its width."""
    return cv2.resize(grey_frame, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)


def jpeg_thumbnail(stored: bytes | np.ndarray) -> np.ndarray:
    """The same of a JPEG, which yields it for much less than a full decode."""
    height, width, _ = FRAME_SHAPE
    if simplejpeg.decode_jpeg_header(stored)[:2] != (height, width):
        raise ValueError(f"a JPEG frame is not {width}x{height}")
    return simplejpeg.decode_jpeg(stored, "GRAY", min_height=height // 4, min_width=width // 4)[..., 0]
