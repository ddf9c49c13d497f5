"""Files and folders that appear whole or not at all."""

import glob
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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


def drafts(path: Path) -> list[Path]:
    """What attempts at making this path have left beside it, and no neighbour's."""
    return list(path.parent.glob(f".{glob.escape(path.name)}.{'?' * 8}{DRAFT_SUFFIX}"))


def write_text(path: Path, text: str) -> None:
    with atomically(path) as draft:
        draft.write_text(text, encoding="utf-8")
