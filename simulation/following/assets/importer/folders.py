"""The folder that an import reads, and the one that it writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_data.locks import lock


def printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def files_under(folder: Path, library: Path) -> dict[str, Path]:
    """By printable name. Hidden files and folders, and a library within the folder, are not looked at."""
    found, root, own = {}, folder.resolve(), library.resolve()
    for path in sorted(root.rglob("*")):
        below = path.relative_to(root)
        hidden = any(part.startswith((".", "~$")) for part in below.parts)  # ~$ is Excel's lock file
        in_library = own.is_relative_to(root) and path.is_relative_to(own)
        if not hidden and not in_library and (path.is_symlink() or not path.is_dir()):
            found[printable(below)] = path
    return found


@contextmanager
def locked(library: Path) -> Iterator[None]:
    """Keeps other imports waiting."""
    handle = os.open(library, os.O_RDONLY)
    try:
        lock(handle, library, wait=True)
        yield
    finally:
        os.close(handle)
