"""Reading one episode file."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Self

import h5py
import numpy as np
from isal import isal_zlib

from ocelot_data.episode import codec
from ocelot_data.episode.features import SCHEMA_VERSION, Column, Features, Size
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

DAMAGE: tuple[type[Exception], ...] = (  # type: ignore[assignment]
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    OverflowError,
    RuntimeError,
    struct.error,
    isal_zlib.error,
)
"""What HDF5 and the decoders raise on a damaged file."""


class StoredFrames:
    """One camera's frames in an open file, each (height, width, 3) uint8 RGB."""

    def __init__(self, stored: h5py.Dataset, encoding: codec.Encoding, size: Size) -> None:
        self.stored, self.encoding, self.size = stored, encoding, size
        # Decompressing chunks directly with ISA-L is several times faster than HDF5's gzip filter.
        self._direct = (
            encoding == "raw"
            and stored.chunks == (1, *stored.shape[1:])
            and stored.compression == "gzip"
            and stored.id.get_create_plist().get_nfilters() == 1
        )

    def __len__(self) -> int:
        return len(self.stored)

    def frame(self, step: int) -> np.ndarray:
        if self._direct:
            return codec.decode(self.stored.id.read_direct_chunk((step, 0, 0, 0))[1], "raw", self.size)
        return (
            self.stored[step]
            if self.encoding == "raw"
            else codec.decode(self.stored[step], "jpeg", self.size)
        )

    def frames(self, steps: slice = slice(None)) -> Iterator[np.ndarray]:
        if self.encoding == "jpeg":
            return (codec.decode(jpeg, "jpeg", self.size) for jpeg in self.stored[steps])
        return map(self.frame, range(len(self))[steps]) if self._direct else iter(self.stored[steps])

    def chunks(self) -> np.ndarray | None:
        """(N, 2): start and size of each `raw` frame's zlib stream; None unless each has its own."""
        found: list[h5py.h5d.StoreInfo] = []
        if self._direct:
            self.stored.id.chunk_iter(found.append)
        if len(found) != len(self) or any(chunk.filter_mask for chunk in found):
            return None
        spans = np.array([(chunk.byte_offset, chunk.size) for chunk in sorted(found)])
        return spans.astype(np.min_scalar_type(spans.max()))


class EpisodeFile:
    """An open episode file. Raises `InputError` if it does not match its dataset's features."""

    def __init__(self, path: Path, features: Features, content: BinaryIO | None = None) -> None:
        """`content`, if given, is read in place of the file."""
        self.path, self.features = path, features
        try:
            # Pass a file object: given a path, HDF5 locks the file, which fails on some file systems.
            self._opened = None if content else path.open("rb")
            self.file = h5py.File(content or self._opened, "r")
        except OSError as error:
            raise self._fault(f"it does not open as HDF5 ({error})") from error
        jpegs = codec.frames_name("jpeg", features.suffix(next(iter(features.cameras))))
        self.encoding: codec.Encoding = "jpeg" if jpegs in self.file else "raw"
        self.cameras = {name: self._camera(name, size) for name, size in features.cameras.items()}
        if len(lengths := set(map(len, self.cameras.values()))) > 1:
            raise self._fault(f"its cameras have {min(lengths)} and {max(lengths)} frames")
        self._length = lengths.pop()

    def __len__(self) -> int:
        return self._length

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.file.close()
        if self._opened:
            self._opened.close()

    def frames(self) -> dict[str, list[np.ndarray]]:
        """All frames, by camera."""
        return {name: list(camera.frames()) for name, camera in self.cameras.items()}

    def frames_at(self, step: int) -> list[np.ndarray]:
        """Each camera's frame at this step."""
        return [camera.frame(step) for camera in self.cameras.values()]

    def offset(self, name: str, dtype: np.dtype) -> int | None:
        """An array's byte offset in the file, or None unless it is stored contiguously with this dtype."""
        if (stored := self._open(name)).dtype != dtype:
            return None
        return stored.get_offset() if all(stored.shape) else 0

    def stand_ins(self) -> dict[str, Column]:
        """The arrays that this older file lacks, each with the column that substitutes for it."""
        return {
            name: self.features.extras[array.stand_in]
            for name, array in self.features.arrays.items()
            if array.stand_in and name not in self.file
        }

    def signals(self) -> Signals:
        metadata = self._metadata()
        if (version := metadata.get("schema_version")) not in range(1, SCHEMA_VERSION + 1):
            raise self._fault(
                f"its schema_version is {version}, and this Ocelot reads up to {SCHEMA_VERSION}"
            )
        required = "scenario_id", "label", "split", *self.features.split_keys
        if missing := [key for key in required if key not in metadata]:
            raise self._fault(f"`metadata` lacks {missing[0]}")
        sizes = {"N": len(self)}
        stand_ins = self.stand_ins()
        arrays = {
            name: self._array(name, array.shape, array.dtype, sizes)
            for name, array in self.features.arrays.items()
            if name not in stand_ins
        }
        for name, column in stand_ins.items():
            arrays[name] = column.values(arrays.__getitem__, len(self), arrays)
        return Signals(self.features, self._text("cmd"), metadata, arrays)

    def _camera(self, name: str, size: Size) -> StoredFrames:
        stored = h5py.Dataset(self._open(codec.frames_name(self.encoding, self.features.suffix(name))))
        shape = (size[1], size[0], 3) if self.encoding == "raw" else ()
        kind = stored.dtype if self.encoding == "raw" else h5py.check_vlen_dtype(stored.dtype)
        if stored.shape[1:] != shape or kind != np.uint8 or not stored.size:
            raise self._fault(f"its frames are {stored.shape} {kind}")
        return StoredFrames(stored, self.encoding, size)

    def _metadata(self) -> Any:
        try:
            return json.loads(self._text("metadata"))
        except json.JSONDecodeError as error:
            raise self._fault(f"`metadata` is not JSON ({error})") from error

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path.name} is not a valid episode: {cause}")

    def _open(self, name: str) -> h5py.h5d.DatasetID:
        try:
            return h5py.h5d.open(self.file.id, name.encode())
        except KeyError as error:
            raise self._fault(f"it has no `{name}`") from error

    def _array(
        self, name: str, shape: tuple[str | int, ...], dtype: str | None, sizes: dict[str, int]
    ) -> np.ndarray:
        """Read and validate an array. h5py's low-level calls take a fifth of the time of `file[name][()]`.

        `sizes` maps the letters in shapes to lengths. The first array that uses a letter sets its length.
        """
        stored = self._open(name)
        if len(shape) == len(stored.shape):
            pairs = zip(shape, stored.shape, strict=True)
            shape = tuple(sizes.setdefault(n, found) if isinstance(n, str) else n for n, found in pairs)
        if stored.shape != shape or stored.dtype != (dtype or stored.dtype):
            raise self._fault(f"`{name}` is {stored.shape} {stored.dtype}, not {shape} {dtype or ''}".strip())
        values = np.empty(stored.shape, stored.dtype)
        stored.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
        return values

    def _text(self, name: str) -> str:
        if not isinstance(text := self._array(name, (), None, {}).item(), bytes):
            raise self._fault(f"`{name}` is not text")
        return text.decode()
