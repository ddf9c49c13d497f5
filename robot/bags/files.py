"""Reads frames and joint angles from ROS bags, including truncated ones. Needs the `bags` extra.

A recorder writes `metadata.yaml` and each file's index last, so a power cut leaves neither. Every file is
therefore read from its start, with no index.
"""

import mmap
import re
import shutil
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import lz4.frame
import zstandard
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, McapRecord, Message, Schema
from mcap.stream_reader import StreamReader, breakup_chunk
from mcap.writer import MCAP0_MAGIC
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from ocelot.robot.config.yaml_file import read_yaml
from ocelot.robot.errors import RobotError

_IMAGE_TYPES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_JOINT_TYPE = "sensor_msgs/msg/JointState"
_FILE_NAME = re.compile(r"(?P<recording>[^.].*?)(?:_(?P<part>\d+))?\.(?:mcap|db3)(?:\.zstd)?")
_END_OF_FILE_ERRORS = EndOfFile, struct.error  # what `mcap` raises at the end of a file that is cut short
_BLOCK = 2**20
_SQLITE_HEADERS = 512  # bytes, in a database that has no table yet

Stored = Iterator[tuple[int, str, bytes]]
"""Each message's time in ns, type and bytes."""
Wanted = Callable[[str, str], bool]
"""Whether to read the topic of this name and type."""


class Bag:
    """A bag's folder, or one of its files."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise RobotError(f"{path} does not exist; give a bag's folder or its .mcap file")
        self.image_topics: set[str] = set()
        """The image topics encountered so far."""
        self.losses: dict[Path, str] = {}
        """What is wrong with each file that could not be read to its end."""
        self._files = self._files_in(path) if path.is_dir() else [path]
        self._types = get_typestore(Stores.ROS2_JAZZY)

    def images(self, topic: str) -> Iterator[tuple[int, Any]]:
        """The topic's messages with their times in ns, in the order of recording."""

        def wanted(name: str, kind: str) -> bool:
            if kind in _IMAGE_TYPES:
                self.image_topics.add(name)
            return kind in _IMAGE_TYPES and name.strip("/") == topic

        return self._messages(wanted)

    def joint_states(self, topic: str) -> Iterator[tuple[int, Any]]:
        return self._messages(lambda name, kind: kind == _JOINT_TYPE and name.strip("/") == topic)

    def _messages(self, wanted: Wanted) -> Iterator[tuple[int, Any]]:
        for file in self._files:
            try:
                yield from self._read(file, wanted)
            except _Truncated:
                self.losses[file] = "is cut short"
            except Exception as error:  # each format's decoder has errors of its own
                raise RobotError(
                    f"cannot read {file} ({' '.join(str(error).split())}); "
                    "give a bag's folder or its .mcap or .db3 file"
                ) from error

    def _read(self, file: Path, wanted: Wanted) -> Iterator[tuple[int, Any]]:
        if file.suffix == ".zstd":  # from `--compression-mode file`
            with TemporaryDirectory() as scratch:
                with file.open("rb") as packed, (plain := Path(scratch, file.stem)).open("wb") as unpacked:
                    zstandard.ZstdDecompressor().copy_stream(packed, unpacked)
                yield from self._read(plain, wanted)
        elif file.suffix == ".bag":  # ROS 1
            with AnyReader([file]) as reader:
                chosen = [each for each in reader.connections if wanted(each.topic, each.msgtype)]
                for connection, time_ns, data in reader.messages(chosen) if chosen else ():
                    yield time_ns, reader.deserialize(data, connection.msgtype)
        else:
            for time_ns, kind, data in (_sqlite if file.suffix == ".db3" else _mcap)(file, wanted):
                if data.startswith(zstandard.FRAME_HEADER):  # from `--compression-mode message`
                    data = _unzstd(data)
                yield time_ns, self._types.deserialize_cdr(data, kind)

    def _files_in(self, folder: Path) -> list[Path]:
        names = [name for file in folder.iterdir() if (name := _FILE_NAME.fullmatch(file.name))]
        if listed := _listed_files(folder):
            recordings = {name["recording"] for name in names if name.string in listed}
            names = [name for name in names if name["recording"] in recordings] or names
            self.losses |= {folder / name: "is missing" for name in listed if not (folder / name).exists()}
        if len({name["recording"] for name in names}) != 1:
            cause = "files of several bags" if names else "no .mcap or .db3 file"
            raise RobotError(f"cannot read {folder}: it holds {cause}; give one bag's folder or file")
        # If a part exists both plain and compressed, compression was interrupted, so use the plain one.
        plain_last = sorted(names, key=lambda name: len(name.string), reverse=True)
        parts = {int(name["part"] or -1): folder / name.string for name in plain_last}
        return [parts[number] for number in sorted(parts)]


class _Truncated(Exception):
    """Raised after the last complete message of a truncated file."""


def _listed_files(folder: Path) -> list[str]:
    """The files that `metadata.yaml` names, if it is there and whole."""
    try:
        paths = read_yaml(folder / "metadata.yaml")["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(path).name for path in paths]
    except (RobotError, KeyError, TypeError):
        return []


def _unzstd(data: bytes) -> bytes:
    """Decompress as much as possible of data that may be truncated."""
    return zstandard.ZstdDecompressor().decompressobj().decompress(data)


def _mcap(file: Path, wanted: Wanted) -> Stored:
    schemas: dict[int, str] = {}
    kinds: dict[int, str] = {}
    for record in _mcap_records(file):
        if isinstance(record, Schema):
            schemas[record.id] = record.name
        elif isinstance(record, Channel) and wanted(record.topic, schemas.get(record.schema_id, "")):
            kinds[record.id] = schemas[record.schema_id]
        elif isinstance(record, Message) and record.channel_id in kinds:
            yield record.log_time, kinds[record.channel_id], record.data


def _mcap_records(file: Path) -> Iterator[McapRecord]:
    if not (size := _written_size(file)):
        raise _Truncated
    with file.open("rb") as opened:
        stream: Any = mmap.mmap(opened.fileno(), size, access=mmap.ACCESS_READ)
    with stream:
        whole = 0
        try:
            for record in StreamReader(stream, emit_chunks=True).records:
                whole = stream.tell()
                yield from breakup_chunk(record, validate_crc=True) if isinstance(record, Chunk) else [record]
        except _END_OF_FILE_ERRORS as error:
            stream.seek(whole)
            with suppress(*_END_OF_FILE_ERRORS):
                yield from _last_chunk(ReadDataStream(stream))
            raise _Truncated from error
        except Exception as error:
            if not whole or stream[-len(MCAP0_MAGIC) :] == MCAP0_MAGIC:
                raise
            # An unfinished file's last blocks may reach the disk in any order, which leaves holes.
            raise _Truncated from error


def _written_size(file: Path) -> int:
    """Return the file's size without trailing zeros, which are blocks that never reached the disk."""
    with file.open("rb") as stream:
        for start in reversed(range(0, file.stat().st_size, _BLOCK)):
            stream.seek(start)
            if written := len(stream.read(_BLOCK).rstrip(b"\0")):
                return start + written
    return 0


def _last_chunk(stream: ReadDataStream) -> Iterator[McapRecord]:
    """Yield the complete records of a truncated final chunk, if there is one."""
    opcode, _length = stream.read1(), stream.read8()
    if opcode == Opcode.CHUNK:
        chunk = Chunk.read(stream)
        unpack = {"zstd": _unzstd, "lz4": lz4.frame.LZ4FrameDecompressor().decompress, "": bytes}
        yield from StreamReader(BytesIO(unpack[chunk.compression](chunk.data)), skip_magic=True).records


def _sqlite(file: Path, wanted: Wanted) -> Stored:
    with TemporaryDirectory() as scratch:
        address = f"{file.absolute().as_uri()}?immutable=1"
        logs = [log for end in ("-wal", "-journal") if (log := Path(f"{file}{end}")).exists()]
        if logs:  # SQLite replays a log by writing to the database, so it is given a copy
            for each in file, *logs:
                shutil.copyfile(each, Path(scratch, each.name))
            address = Path(scratch, file.name).as_uri()
        with closing(sqlite3.connect(address, uri=True)) as database:
            try:
                yield from _sqlite_rows(database, wanted)
            except sqlite3.DatabaseError as error:
                if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT and _written_size(file) > _SQLITE_HEADERS:
                    raise
                raise _Truncated from error


def _sqlite_rows(database: sqlite3.Connection, wanted: Wanted) -> Stored:
    database.execute("PRAGMA writable_schema = ON")  # Lets SQLite open a truncated file.
    topics = database.execute("SELECT id, name, type FROM topics").fetchall()
    kinds = {number: kind for number, name, kind in topics if wanted(name, kind)}
    query = (
        f"SELECT id, timestamp, topic_id, data FROM messages WHERE topic_id IN ({','.join(map(str, kinds))})"
    )
    last = -1
    # Fetch one row per query. A cursor reads ahead, so an error would lose the last complete row.
    while kinds and (row := database.execute(f"{query} AND id > ? ORDER BY id LIMIT 1", [last]).fetchone()):
        last, time_ns, topic, data = row
        yield time_ns, kinds[topic], data
