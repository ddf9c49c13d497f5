"""Ties workers to the process that wants their work, however that process ends.

A run holds a file lock, which its supervisors watch, even from other machines. A supervisor holds its
worker's standard input open, which also works where locks do not reach, as in Docker Desktop's containers.
"""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ocelot_data.locks import lock


@contextmanager
def hold(folder: Path) -> Iterator[Path]:
    """Supervisors given the path work for as long as this block does."""
    path = folder / f"lifeline-{uuid.uuid4().hex}"
    with path.open("w") as file:
        lock(file.fileno(), path, wait=True)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def is_cut(path: Path) -> bool:
    with suppress(FileNotFoundError), path.open() as file:
        return lock(file.fileno(), path, shared=True)
    return True


def exit_when_input_closes() -> None:
    """For a worker. Whatever else reads its standard input, such as a policy, finds it empty."""
    line = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(line, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
