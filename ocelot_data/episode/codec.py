"""The two ways in which a frame is stored, and reading it back."""

from typing import Literal, cast

import numpy as np
import simplejpeg
from isal import isal_zlib

from ocelot_data.episode.features import Size

Encoding = Literal["raw", "jpeg"]


def frames_name(encoding: Encoding, suffix: str) -> str:
    """The HDF5 name of a camera's frames. `suffix` comes from `Features.suffix`."""
    return f"frames{suffix}_jpeg" if encoding == "jpeg" else f"frames{suffix}"


def decode(stored: bytes | np.ndarray, encoding: Encoding, size: Size) -> np.ndarray:
    """(height, width, 3) uint8 RGB. A frame of any other size raises `ValueError`."""
    width, height = size
    if encoding == "raw":
        pixels = isal_zlib.decompress(cast(bytes, stored), bufsize=height * width * 3)
        return np.frombuffer(pixels, np.uint8).reshape(height, width, 3).copy()
    if (frame := simplejpeg.decode_jpeg(stored, "RGB")).shape[:2] != (height, width):
        raise ValueError(f"a JPEG frame is not {width}x{height}")
    return frame
