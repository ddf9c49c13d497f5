"""Reading an episode's rows and frames straight from their place in the file.

HDF5 needs longer to open a file than a frame needs to decode, and a shuffled epoch wants another file
for every frame. So HDF5 is asked once where things lie, and from then on plain reads fetch them.
"""

import os
import struct
from dataclasses import dataclass
from functools import cache
from io import FileIO
from typing import Self

import numpy as np

from ocelot_data import codec
from ocelot_data.episode import EpisodeFile
from ocelot_data.schema import ARRAYS

# From the HDF5 file format specification: "Global Heap", and the datatype class "Variable-Length".
_REFERENCE = struct.Struct("<IQI")
"""A variable-length element: its length, its heap's address and its number in that heap."""
_HEAP_OBJECT = struct.Struct("<H6xQ")
"""What precedes each object of a heap: its number and its size, which is padded to 8 bytes."""
_HEAP_HEADER_BYTES = 16


@dataclass(frozen=True, slots=True)
class Offsets:
    arrays: np.ndarray
    """Where each of the schema's arrays starts."""
    faces: int
    frames: np.ndarray | int
    """(N, 2), the start and size of each `raw` chunk; or where the references to the JPEGs start."""

    @classmethod
    def find(cls, episode: EpisodeFile, faces: int) -> Self | None:
        """None for a file that another tool has laid out anew, with chunks or filters of its choice."""
        plan = episode.file.id.get_create_plist()
        arrays = [episode.offset(name) for name in ARRAYS]
        frames = episode.offset("frames_jpeg") if episode.encoding == "jpeg" else episode.chunks()
        if None in arrays or frames is None or plan.get_userblock() or plan.get_sizes() != (8, 8):
            return None
        return cls(np.array(arrays), faces, frames)

    def rows(self, file: FileIO, name: str, steps: range) -> np.ndarray:
        place, row = _row(name, self.faces)
        rows = np.empty(len(steps), row)
        os.preadv(file.fileno(), [rows], self.arrays.item(place) + steps.start * row.itemsize)  # type: ignore[list-item]
        return rows

    def frame(self, file: FileIO, step: int) -> np.ndarray:
        if isinstance(self.frames, int):
            return codec.decode(_element(file, self.frames + step * _REFERENCE.size), "jpeg")
        return codec.decode(_read(file, *self.frames[step].tolist()), "raw")


@cache
def _row(name: str, faces: int) -> tuple[int, np.dtype]:
    """An array's place in the schema, and the type of one of its rows."""
    (_, *shape), dtype = ARRAYS[name]
    sizes = tuple(n if isinstance(n, int) else faces for n in shape)
    return list(ARRAYS).index(name), np.dtype((dtype, sizes))


def _read(file: FileIO, start: int, size: int) -> bytes:
    return os.pread(file.fileno(), size, start)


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
