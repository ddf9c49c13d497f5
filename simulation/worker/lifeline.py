"""Stops workers when their run ends, even if the run is killed.

The run holds a lock on a file, its lifeline. Each supervisor, on any machine, stops when that lock is gone.
A worker in turn exits when its supervisor's pipe to its standard input closes. Workers do not watch the
lock, because locks do not reach into Docker Desktop's containers.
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
    """Create and lock a lifeline in this folder, until the block ends."""
    path = folder / f"lifeline-{uuid.uuid4().hex}"
    with path.open("w") as file:
        lock(file.fileno(), path, wait=True)
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)


def is_cut(path: Path) -> bool:
    """Whether the run has ended: the file is gone, or nobody holds its lock."""
    with suppress(FileNotFoundError), path.open() as file:
        return lock(file.fileno(), path, shared=True)
    return True


def exit_when_input_closes() -> None:
    """Called by a worker. Other code that reads standard input, such as a policy, then finds it empty."""
    pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def watch() -> None:
        os.read(pipe, 1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
