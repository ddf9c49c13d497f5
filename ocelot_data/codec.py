"""The two ways in which a frame is stored."""

from typing import Literal

import numpy as np
import simplejpeg
from isal import isal_zlib

Encoding = Literal["raw", "jpeg"]
FRAME_SHAPE = (224, 224, 3)
JPEG_QUALITY = 90


def encode(frame: np.ndarray, encoding: Encoding) -> bytes:
    """An RGB frame as a JPEG file, or as the zlib stream that HDF5's gzip filter reads."""
    if encoding == "jpeg":
        return simplejpeg.encode_jpeg(frame, JPEG_QUALITY, "RGB", "420")
    return isal_zlib.compress(frame.data, 1)


def decode(stored: bytes | np.ndarray, encoding: Encoding) -> np.ndarray:
    if encoding == "jpeg":
        return simplejpeg.decode_jpeg(stored, "RGB")
    pixels = isal_zlib.decompress(memoryview(stored), bufsize=int(np.prod(FRAME_SHAPE)))
    return np.frombuffer(pixels, np.uint8).reshape(FRAME_SHAPE).copy()
