"""Ties workers to the process that wants their work, even across containers and shared folders.

It is a file lock, which the kernel drops however its holder ends.
"""

import fcntl
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def hold(folder: Path) -> Iterator[Path]:
    """Workers given the path live for as long as this block does."""
    path = folder / f"lifeline-{uuid.uuid4().hex}"
    with path.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def is_cut(path: Path, wait: bool = False) -> bool:
    """With `wait`, returns only once it is."""
    try:
        with suppress(FileNotFoundError), path.open() as file:
            fcntl.flock(file, fcntl.LOCK_SH | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
