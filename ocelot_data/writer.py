"""Writing an episode file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np

from ocelot_data import codec
from ocelot_data.atomic import atomically
from ocelot_data.schema import ARRAYS, Signals


class EpisodeWriter:
    """Takes the frames one at a time, so that a long episode needs little memory, and then the signals."""

    def __init__(self, file: h5py.File, length: int, encoding: codec.Encoding) -> None:
        self._file = file
        self._count = 0
        self._encoding = encoding
        if encoding == "raw":
            shape = codec.FRAME_SHAPE
            self._chunks = file.create_dataset(
                "frames", (length, *shape), "uint8", chunks=(1, *shape), compression="gzip"
            ).id
        else:
            self._jpegs = np.empty(length, h5py.vlen_dtype(np.uint8))

    def add_frame(self, frame: np.ndarray) -> None:
        stored = codec.encode(frame, self._encoding)
        if self._encoding == "raw":
            self._chunks.write_direct_chunk((self._count, 0, 0, 0), stored)
        else:
            self._jpegs[self._count] = np.frombuffer(stored, np.uint8)
        self._count += 1

    def add_signals(self, signals: Signals) -> None:
        if self._count != len(signals):
            raise RuntimeError(f"{self._count} frames were written for {len(signals)} actions")
        if self._encoding == "jpeg":
            self._file.create_dataset("frames_jpeg", data=self._jpegs)
        for name, (_, dtype) in ARRAYS.items():
            self._file[name] = np.asarray(getattr(signals, name), dtype)
        self._file["target"] = np.int64(signals.target)
        self._file["cmd"] = signals.cmd
        self._file["metadata"] = json.dumps(signals.metadata, sort_keys=True, allow_nan=False)


@contextmanager
def write_episode(path: Path, length: int, encoding: codec.Encoding) -> Iterator[EpisodeWriter]:
    """The file appears at `path` only once it is whole."""
    with atomically(path) as draft, h5py.File(draft, "w", locking=False) as file:
        yield EpisodeWriter(file, length, encoding)
