"""Files and folders that appear whole or not at all."""

import glob
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_data.errors import InputError
from ocelot_data.locks import lock

DRAFT_SUFFIX = ".partial"


@contextmanager
def atomically(path: Path) -> Iterator[Path]:
    """Yield a path beside `path` to make a file or folder at; it takes `path`'s name on success."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}{DRAFT_SUFFIX}")
    try:
        yield draft
        draft.replace(path)
    finally:
        if draft.is_dir():
            shutil.rmtree(draft)
        draft.unlink(missing_ok=True)


def occupied(path: Path) -> bool:
    """Whether anything but an empty folder is there."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def require_replaceable(path: Path) -> None:
    """A new folder is renamed over its path, which would strand the user's shell, or fail on a mount."""
    target = path.resolve()
    if Path.cwd().is_relative_to(target):
        raise InputError(f"{path} is or holds the working folder; name a new folder inside it")
    if target.is_mount() and not occupied(target):
        raise InputError(f"{path} is a mount point; name a new folder inside it")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `path` if all goes well. Clears what killed attempts left."""
    if occupied(path):
        raise InputError(f"{path} already exists; name a new folder")
    require_replaceable(path)
    target = path.resolve()
    for remains in target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}{DRAFT_SUFFIX}"):
        with _claimed(remains, path):
            shutil.rmtree(remains)
    with atomically(target) as draft:
        draft.mkdir()
        with _claimed(draft, path):
            yield draft


@contextmanager
def _claimed(draft: Path, path: Path) -> Iterator[None]:
    """The lock dies with its process, which tells a killed command's remains from a running one's work."""
    handle = os.open(draft, os.O_RDONLY)
    try:
        if not lock(handle, draft):
            raise InputError(f"another command is writing {path}; wait for it, or name a new folder")
        yield
    finally:
        os.close(handle)


def write_text(path: Path, text: str) -> None:
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8")
