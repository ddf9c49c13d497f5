"""DVC's cache and remotes, in their documented layout: each file under `files/md5/`, named after its md5.

DVC trusts any object that has the right name, so Ocelot writes and verifies them itself.
"""

import hashlib
import json
import os
import shutil
import tempfile
import uuid
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO

from ocelot_data.atomic import DRAFT_SUFFIX, atomically
from ocelot_data.dataset.merge import link


@dataclass(frozen=True)
class Listing:
    """DVC's `.dir` object, which lists the files in one version of a folder."""

    content: bytes

    @cached_property
    def md5(self) -> str:
        return f"{hashlib.md5(self.content, usedforsecurity=False).hexdigest()}.dir"

    @cached_property
    def files(self) -> dict[str, str]:
        """Each file's md5, by its path within the folder."""
        return {item["relpath"]: item["md5"] for item in json.loads(self.content)}


def has_md5(file: BinaryIO, md5: str) -> bool:
    digest = hashlib.md5(usedforsecurity=False)
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest() == md5.removesuffix(".dir")


class ObjectStore(ABC):
    keeps_names = False
    """True for a bucket with cloud versioning. Its layout differs, so DVC itself pushes to it."""

    @abstractmethod
    def stamp(self, md5: str) -> str | None:
        """A string that changes whenever the object is written to, or None if the object is missing.

        It is the md5 itself if the store's own checksum confirms it.
        """

    @abstractmethod
    def open(self, md5: str) -> BinaryIO: ...

    @abstractmethod
    def put(self, md5: str, source: Path) -> None:
        """Store a file atomically, replacing any object of that name."""

    @abstractmethod
    def probe(self) -> None:
        """Check that the store is writable, by writing a temporary file."""

    def is_sound(self, md5: str) -> bool:
        """Whether the object exists and matches its md5. This reads all of it."""
        with suppress(FileNotFoundError), self.open(md5) as file:
            return has_md5(file, md5)
        return False

    def listing(self, md5: str) -> Listing | None:
        """The listing with this md5, or None if it is missing or damaged."""
        with suppress(FileNotFoundError), self.open(md5) as file:
            if (found := Listing(file.read())).md5 == md5:
                return found
        return None


class FolderStore(ObjectStore):
    def __init__(self, root: Path, group_writable: bool = False) -> None:
        self.root, self._group_writable = root, group_writable

    def path(self, md5: str) -> Path:
        return self.root / "files/md5" / md5[:2] / md5[2:]

    def stamp(self, md5: str) -> str | None:
        with suppress(FileNotFoundError):
            status = (path := self.path(md5)).stat()
            # A program can set the modification time back, but not the change time.
            return f"{path} {status.st_ino} {status.st_size} {status.st_ctime_ns}"
        return None

    def open(self, md5: str) -> BinaryIO:
        return self.path(md5).open("rb")

    def put(self, md5: str, source: Path, linked: bool = False) -> None:
        self._write(md5, lambda draft: link(source, draft) if linked else _copy(source, draft))

    def put_listing(self, listing: Listing) -> None:
        self._write(listing.md5, lambda draft: draft.write_bytes(listing.content))

    def _write(self, md5: str, fill: Callable[[Path], object]) -> None:
        path = self.path(md5)
        for folder in reversed(path.parents[:4]) if self._group_writable else ():
            if not folder.exists():
                folder.mkdir(parents=True, exist_ok=True)
                folder.chmod(0o2775)
        try:
            with atomically(path) as draft:
                fill(draft)
                with suppress(PermissionError):  # Some disks have no file modes.
                    draft.chmod(0o444)
        except FileNotFoundError:
            # Another run may have stored the same object meanwhile, and deleted this draft as stale.
            if not self.is_sound(md5):
                raise
        for old_draft in path.parent.glob(f".{path.name}.*{DRAFT_SUFFIX}"):
            old_draft.unlink(missing_ok=True)

    def probe(self) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=self.root).close()


def _copy(source: Path, target: Path) -> None:
    """Copy a file. On Btrfs, XFS and ZFS, `copy_file_range` makes a copy-on-write clone."""
    with suppress(AttributeError, OSError), source.open("rb") as original, target.open("wb") as copy:
        while os.copy_file_range(original.fileno(), copy.fileno(), 1 << 30):
            pass
        if target.stat().st_size == source.stat().st_size:
            return
    shutil.copyfile(source, target)


class CloudStore(ObjectStore):
    def __init__(self, files: Any, root: str) -> None:
        """`files` is DVC's fsspec file system for the remote."""
        self._files, self._root, self.keeps_names = files, root, files.version_aware

    def _path(self, md5: str) -> str:
        return self._files.join(self._root, "files", "md5", md5[:2], md5[2:])

    def stamp(self, md5: str) -> str | None:
        with suppress(FileNotFoundError):
            info = self._files.info(self._path(md5))
            # S3's ETag is the object's md5, except for multipart uploads and KMS encryption.
            tag = str(info.get("ETag") or info.get("etag")).strip('"')
            return md5 if tag == md5.removesuffix(".dir") else repr(sorted(info.items()))
        return None

    def open(self, md5: str) -> BinaryIO:
        return self._files.open(self._path(md5), "rb")

    def put(self, md5: str, source: Path) -> None:
        self._files.makedirs(self._files.parent(self._path(md5)), exist_ok=True)
        self._files.put_file(str(source), self._path(md5))

    def probe(self) -> None:
        path = self._files.join(self._root, f"probe-{uuid.uuid4().hex}")
        self._files.makedirs(self._root, exist_ok=True)
        with tempfile.NamedTemporaryFile() as empty:
            self._files.put_file(empty.name, path)
        with suppress(Exception):  # Append-only buckets refuse this, with client-specific errors.
            self._files.rm_file(path)
