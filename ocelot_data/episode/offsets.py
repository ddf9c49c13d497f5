"""Reading an episode's rows and frames by byte offset, bypassing HDF5.

Opening a file with HDF5 takes longer than decoding a frame, and a shuffled epoch opens a different file for
every frame. So the offsets are looked up once with HDF5, and later reads use plain file I/O.
"""

import struct
from dataclasses import dataclass
from functools import cache
from io import FileIO
from typing import Self

import numpy as np

from ocelot_data.episode import codec
from ocelot_data.episode.features import Size
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.signals import Signals

# From the HDF5 file format specification: "Global Heap", and the datatype class "Variable-Length".
_REFERENCE = struct.Struct("<IQI")
"""A variable-length element: its length, its heap's address and its number in that heap."""
_HEAP_OBJECT = struct.Struct("<H6xQ")
"""What precedes each object of a heap: its number and its size, which is padded to 8 bytes."""
_HEAP_HEADER_BYTES = 16
_Row = tuple[np.dtype, tuple[int, ...]]


@dataclass(frozen=True, slots=True)
class Offsets:
    starts: np.ndarray
    """Where each array starts."""
    rows: dict[str, tuple[int, _Row]]
    """For each array: its place in `starts`, and the type and shape of a row. Episodes share this."""
    cameras: tuple[np.ndarray | int, ...]
    """Per camera: (N, 2) offsets and sizes of `raw` chunks, or the offset of the JPEG references."""

    @classmethod
    def find(cls, episode: EpisodeFile, signals: Signals, names: list[str]) -> Self | None:
        """Look up the offsets of the frames and of the named per-frame arrays.

        Returns None if another tool has rewritten the file with other chunks, filters or types.
        """
        plan = episode.file.id.get_create_plist()
        starts = [episode.offset(name, signals.arrays[name].dtype) for name in names]
        cameras = tuple(
            camera.stored.id.get_offset() if episode.encoding == "jpeg" else camera.chunks()
            for camera in episode.cameras.values()
        )
        if any(place is None for place in (*starts, *cameras)):
            return None
        if plan.get_userblock() or plan.get_sizes() != (8, 8):
            return None
        rows = tuple((name, (signals.arrays[name].dtype, signals.arrays[name].shape[1:])) for name in names)
        return cls(np.array(starts), _shared(rows), cameras)  # type: ignore[arg-type]

    def read(self, file: FileIO, steps: range, name: str) -> np.ndarray:
        place, (dtype, shape) = self.rows[name]
        values = np.empty((len(steps), *shape), dtype)
        file.seek(self.starts.item(place) + steps.start * (values.nbytes // len(steps)))
        file.readinto(values)  # type: ignore[arg-type]
        return values

    def frame(self, file: FileIO, camera: int, size: Size, step: int) -> np.ndarray:
        if isinstance(place := self.cameras[camera], int):
            return codec.decode(_element(file, place + step * _REFERENCE.size), "jpeg", size)
        return codec.decode(_read(file, *place[step].tolist()), "raw", size)


@cache
def _shared(
    rows: tuple[tuple[str, _Row], ...],
) -> dict[str, tuple[int, _Row]]:
    return {name: (place, row) for place, (name, row) in enumerate(rows)}


def _read(file: FileIO, start: int, size: int) -> bytes:
    file.seek(start)
    return file.read(size)


def _element(file: FileIO, reference: int) -> bytes:
    length, heap, wanted = _REFERENCE.unpack(_read(file, reference, _REFERENCE.size))
    place = heap + _HEAP_HEADER_BYTES
    while True:
        number, size = _HEAP_OBJECT.unpack(_read(file, place, _HEAP_OBJECT.size))
        if (number, size) == (wanted, length):
            return _read(file, place + _HEAP_OBJECT.size, size)
        if number in (0, wanted):
            raise ValueError("a frame is not where the file says")
        place += _HEAP_OBJECT.size + (size + 7) // 8 * 8
