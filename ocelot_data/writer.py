"""Making the bytes of an episode file."""

import io
import json

import h5py
import numpy as np

from ocelot_data import codec
from ocelot_data.schema import ARRAYS, Signals


class EpisodeWriter:
    """Takes the frames one at a time, then the signals.

    The file is built in memory: HDF5 does not survive a full disk, and one plain write does.
    """

    def __init__(self, length: int, encoding: codec.Encoding) -> None:
        self._buffer = io.BytesIO()
        self._file = h5py.File(self._buffer, "w")
        self._count = 0
        self._encoding, self._encode = encoding, codec.encoder(encoding)
        if encoding == "raw":
            shape = codec.FRAME_SHAPE
            self._chunks = self._file.create_dataset(
                "frames", (length, *shape), "uint8", chunks=(1, *shape), compression="gzip"
            ).id
        else:
            self._jpegs = np.empty(length, h5py.vlen_dtype(np.uint8))

    def add_frame(self, frame: np.ndarray) -> None:
        stored = self._encode(frame)
        if self._encoding == "raw":
            self._chunks.write_direct_chunk((self._count, 0, 0, 0), stored)
        else:
            self._jpegs[self._count] = np.frombuffer(stored, np.uint8)
        self._count += 1

    def finish(self, signals: Signals) -> memoryview:
        """The whole file."""
        with self._file as file:
            if self._count != len(signals):
                raise RuntimeError(f"{self._count} frames were written for {len(signals)} actions")
            if self._encoding == "jpeg":
                file.create_dataset("frames_jpeg", data=self._jpegs)
            for name, (_, dtype) in ARRAYS.items():
                file[name] = np.asarray(getattr(signals, name), dtype)
            file["target"] = np.int64(signals.target)
            file["cmd"] = signals.cmd
            file["metadata"] = json.dumps(signals.metadata, sort_keys=True, allow_nan=False)
        return self._buffer.getbuffer()
