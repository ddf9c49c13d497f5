"""Encoding an episode file in memory."""

import io
import json
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import cv2
import h5py
import numpy as np
from isal import isal_zlib
from PIL import Image

from ocelot_data.episode.codec import Encoding, frames_name
from ocelot_data.episode.features import SCHEMA_VERSION, Features, Size
from ocelot_data.episode.signals import Signals

_JPEG_QUANT_TABLES = [[11] * 64, [12] * 64]
"""Flat quantisation tables for luma and chroma.

JPEG's standard perceptual tables need a third more bytes to keep every frame above 34 dB.
"""


def encoder(encoding: Encoding, size: Size) -> Callable[[np.ndarray], bytes]:
    """Turns RGB frames, one at a time, into JPEG files or the zlib streams that HDF5's gzip filter reads."""
    if encoding == "raw":
        # Levels 1 and 2 are not reproducible: about one frame in 10,000 varies with the stack's address.
        return lambda frame: isal_zlib.compress(np.ascontiguousarray(frame).data, 3)
    # Pillow stores four bytes per pixel, and can use a buffer in that layout without copying it.
    padded = np.empty((size[1], size[0], 4), np.uint8)
    picture = Image.frombuffer("RGBX", size, padded, "raw", "RGBX", 0, 1)

    def to_jpeg(frame: np.ndarray) -> bytes:
        cv2.cvtColor(frame, cv2.COLOR_RGB2RGBA, padded)
        stored = io.BytesIO()
        picture.save(stored, "JPEG", qtables=_JPEG_QUANT_TABLES, subsampling="4:4:4")
        return stored.getvalue()

    return to_jpeg


class Recording(NamedTuple):
    signals: Signals
    """The signals with their stored dtypes."""
    content: memoryview
    """The whole file."""


class EpisodeWriter:
    """Takes the frames one step at a time, then the signals.

    The file is built in memory, because HDF5 cannot recover from a full disk while a plain write can.
    """

    def __init__(self, features: Features, encoding: Encoding) -> None:
        self._features, self._encoding = features, encoding
        self._cameras: list[tuple[Size, Callable[[np.ndarray], bytes], deque[bytes]]] = [
            (size, encoder(encoding, size), deque()) for size in features.cameras.values()
        ]

    def add_frames(self, *frames: np.ndarray) -> None:
        """One RGB frame for each camera, in the order of `Features.cameras`."""
        for frame, ((width, height), encode, stored) in zip(frames, self._cameras, strict=True):
            if frame.shape != (height, width, 3) or frame.dtype != np.uint8:
                raise ValueError(f"a frame is {frame.shape} {frame.dtype}, not {(height, width, 3)} uint8")
            stored.append(encode(frame))

    def finish(self, signals: Signals) -> Recording:
        features, buffer = self._features, io.BytesIO()
        arrays = {
            name: np.asarray(signals.arrays[name], array.dtype) for name, array in features.arrays.items()
        }
        signals = Signals(
            features, signals.cmd, {"schema_version": SCHEMA_VERSION} | signals.metadata, arrays
        )
        with h5py.File(buffer, "w") as file:
            for camera, (size, _, stored) in zip(features.cameras, self._cameras, strict=True):
                if len(stored) != len(signals):
                    raise RuntimeError(f"{len(stored)} frames were written for {len(signals)} actions")
                self._store(file, frames_name(self._encoding, features.suffix(camera)), size, stored)
            for name, values in arrays.items():
                file[name] = values
            file["cmd"] = signals.cmd
            file["metadata"] = json.dumps(signals.metadata, sort_keys=True, allow_nan=False)
        return Recording(signals, buffer.getbuffer())

    def _store(self, file: h5py.File, name: str, size: Size, stored: deque[bytes]) -> None:
        """Empties `stored` as it goes, so that a long episode is not in memory twice."""
        count, shape = len(stored), (size[1], size[0], 3)
        if self._encoding == "raw":
            chunks = file.create_dataset(
                name, (count, *shape), "uint8", chunks=(1, *shape), compression="gzip"
            )
            for step in range(count):
                chunks.id.write_direct_chunk((step, 0, 0, 0), stored.popleft())
        else:
            jpegs = np.empty(count, h5py.vlen_dtype(np.uint8))
            for step in range(count):
                jpegs[step] = np.frombuffer(stored.popleft(), np.uint8)
            file.create_dataset(name, data=jpegs)
