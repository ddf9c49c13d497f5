"""Atomic creation of files and folders."""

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
    """Yield a temporary path at which to create a file or folder. It is renamed to `path` on success."""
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
    """Whether `path` is a file or a non-empty folder."""
    return path.exists() and (not path.is_dir() or any(path.iterdir()))


def require_replaceable(path: Path) -> None:
    """Refuse a path that cannot safely be renamed over: the working folder, its parents or a mount point."""
    target = path.resolve()
    if Path.cwd().is_relative_to(target):
        raise InputError(f"{path} is or holds the working folder; name a new folder inside it")
    if target.is_mount() and not occupied(target):
        raise InputError(f"{path} is a mount point; name a new folder inside it")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a temporary folder that is renamed to `path` on success. Deletes drafts left by killed runs."""
    if occupied(path):
        raise InputError(f"{path} already exists; name a new folder")
    require_replaceable(path)
    target = path.resolve()
    for old_draft in target.parent.glob(f".{glob.escape(target.name)}.{'?' * 8}{DRAFT_SUFFIX}"):
        with _locked_draft(old_draft, path):
            shutil.rmtree(old_draft)
    with atomically(target) as draft:
        draft.mkdir()
        with _locked_draft(draft, path):
            yield draft


@contextmanager
def _locked_draft(draft: Path, path: Path) -> Iterator[None]:
    """Lock a draft folder. Locks end with their process, so a draft that is locked is still being written."""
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
