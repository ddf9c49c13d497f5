"""Reading one episode file."""

import json
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, Self

import h5py
import numpy as np
from isal import isal_zlib

from ocelot_data import codec
from ocelot_data.errors import InputError
from ocelot_data.schema import ARRAYS, METADATA_KEYS, SCHEMA_VERSION, PlainSignals, Signals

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


class EpisodeFile:
    """An open episode. Whatever does not match the schema raises `InputError`."""

    def __init__(self, path: Path, content: BinaryIO | None = None) -> None:
        """`content`, if given, is read in place of the file."""
        self.path = path
        try:
            # Given a path, HDF5 would lock the file, and fail on a disk that has no locks.
            self._opened = None if content else path.open("rb")
            self.file = h5py.File(content or self._opened, "r")
        except OSError as error:
            raise self._fault(f"it does not open as HDF5 ({error})") from error
        self.encoding: codec.Encoding = "jpeg" if "frames_jpeg" in self.file else "raw"
        self._frames = h5py.Dataset(self._open("frames_jpeg" if self.encoding == "jpeg" else "frames"))
        shape = codec.FRAME_SHAPE if self.encoding == "raw" else ()
        kind = self._frames.dtype if self.encoding == "raw" else h5py.check_vlen_dtype(self._frames.dtype)
        if self._frames.shape[1:] != shape or kind != np.uint8 or not self._frames.size:
            raise self._fault(f"its frames are {self._frames.shape} {kind}")
        # Inflating our own chunks with ISA-L is several times faster than HDF5's filter.
        self._direct = (
            self.encoding == "raw"
            and self._frames.chunks == (1, *shape)
            and self._frames.compression == "gzip"
            and self._frames.id.get_create_plist().get_nfilters() == 1
        )

    def __len__(self) -> int:
        return len(self._frames)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.file.close()
        if self._opened:
            self._opened.close()

    def frame(self, step: int) -> np.ndarray:
        """(224, 224, 3) uint8 RGB."""
        if self._direct:
            return codec.decode(self._frames.id.read_direct_chunk((step, 0, 0, 0))[1], "raw")
        return self._frames[step] if self.encoding == "raw" else codec.decode(self._frames[step], "jpeg")

    def frames(self, steps: slice = slice(None)) -> Iterator[np.ndarray]:
        if self.encoding == "jpeg":
            return (codec.decode(stored, "jpeg") for stored in self._frames[steps])
        return map(self.frame, range(len(self))[steps]) if self._direct else iter(self._frames[steps])

    def grey(self, step: int) -> np.ndarray:
        return (
            codec.jpeg_grey(self._frames[step]) if self.encoding == "jpeg" else codec.grey(self.frame(step))
        )

    def thumbnails(self) -> list[np.ndarray]:
        if self.encoding == "jpeg":
            return [codec.jpeg_thumbnail(stored) for stored in self._frames[()]]
        return [codec.thumbnail(codec.grey(frame)) for frame in self.frames()]

    def offset(self, name: str) -> int | None:
        """Where in the file an array starts; None unless it lies there in one unfiltered piece."""
        stored = self._open(name)
        return stored.get_offset() if all(stored.shape) else 0

    def chunks(self) -> np.ndarray | None:
        """(N, 2): start and size of each `raw` frame's zlib stream; None unless each has its own."""
        found: list[h5py.h5d.StoreInfo] = []
        if self._direct:
            self._frames.id.chunk_iter(found.append)
        if len(found) != len(self) or any(chunk.filter_mask for chunk in found):
            return None
        spans = np.array([(chunk.byte_offset, chunk.size) for chunk in sorted(found)])
        return spans.astype(np.min_scalar_type(spans.max()))

    def plain_signals(self) -> PlainSignals:
        """The part that files from earlier collectors hold too, in whichever float type they used."""
        try:
            metadata = json.loads(self._text("metadata"))
        except json.JSONDecodeError as error:
            raise self._fault(f"`metadata` is not JSON ({error})") from error
        velocities = [self._array(name, (len(self),)).astype(np.float32) for name in ("pan_vel", "tilt_vel")]
        return PlainSignals(self._text("cmd"), metadata, *velocities)

    def signals(self) -> Signals:
        plain = self.plain_signals()
        if (version := plain.metadata.get("schema_version")) != SCHEMA_VERSION:
            raise self._fault(f"its schema_version is {version}, and this Ocelot reads {SCHEMA_VERSION}")
        if missing := [key for key in METADATA_KEYS if key not in plain.metadata]:
            raise self._fault(f"`metadata` lacks {missing[0]}")
        sizes: dict[str | int, int] = {"N": len(self), "F": len(plain.metadata["face_ids"])}
        arrays = {
            name: self._array(name, tuple(sizes[n] if isinstance(n, str) else n for n in shape), dtype)
            for name, (shape, dtype) in ARRAYS.items()
        }
        return Signals(plain.cmd, plain.metadata, target=int(self._array("target", (), "int64")), **arrays)

    def _fault(self, cause: str) -> InputError:
        return InputError(f"{self.path.name} is not a valid episode: {cause}")

    def _open(self, name: str) -> h5py.h5d.DatasetID:
        try:
            return h5py.h5d.open(self.file.id, name.encode())
        except KeyError as error:
            raise self._fault(f"it has no `{name}`") from error

    def _array(self, name: str, shape: tuple[int, ...], dtype: str | None = None) -> np.ndarray:
        """Through h5py's low-level calls, which cost a fifth of `file[name][()]`."""
        stored = self._open(name)
        if stored.shape != shape or stored.dtype != (dtype or stored.dtype):
            raise self._fault(f"`{name}` is {stored.shape} {stored.dtype}, not {shape} {dtype or ''}".strip())
        values = np.empty(shape, stored.dtype)
        stored.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
        return values

    def _text(self, name: str) -> str:
        if not isinstance(text := self._array(name, ()).item(), bytes):
            raise self._fault(f"`{name}` is not text")
        return text.decode()
