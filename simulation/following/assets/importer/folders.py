"""Listing the photos to import, and locking and updating the library's folder."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from ocelot.simulation.following.assets.library import MANIFEST, Asset, Manifest, read_manifest
from ocelot_data.atomic import DRAFT_SUFFIX, write_text
from ocelot_data.errors import InputError
from ocelot_data.locks import lock

_DRAFTS = f".incoming{DRAFT_SUFFIX}"


def printable(path: Path) -> str:
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def files_under(folder: Path, library: Path) -> dict[str, Path]:
    """Return the files by printable name, except hidden ones and those of a library inside `folder`."""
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
    """Lock the library against other imports."""
    handle = os.open(library, os.O_RDONLY)
    try:
        lock(handle, library, wait=True)
        yield
    finally:
        os.close(handle)


@contextmanager
def editing(library: Path) -> Iterator[Path]:
    """Lock the library against other imports, and yield a folder for drafts."""
    try:
        library.mkdir(parents=True, exist_ok=True)
        strangers = {path.name for path in library.glob("[!.]*")} - {"faces", "backgrounds", "rooms"}
        if strangers and MANIFEST not in strangers:
            raise InputError(f"{library} holds other files; name a library, or a new folder for one")
        with locked(library):
            try:
                yield library / _DRAFTS
            finally:
                shutil.rmtree(library / _DRAFTS, ignore_errors=True)
    except OSError as error:
        raise InputError(f"cannot write to {library}: {error.strerror}") from error


def held(library: Path) -> Sequence[Asset]:
    return read_manifest(library).assets if (library / MANIFEST).exists() else ()


def publish(library: Path, drafts: Path, assets: Sequence[Asset]) -> None:
    """Move the drafts into the library. The change takes effect atomically, when the manifest is replaced."""
    for asset in assets:
        if (drafts / asset.file).exists():
            (library / asset.file).parent.mkdir(exist_ok=True)
            (drafts / asset.file).replace(library / asset.file)
    if assets:
        manifest = Manifest(assets=tuple(sorted(assets, key=lambda asset: asset.id)))
        write_text(library / MANIFEST, manifest.model_dump_json(indent=1))
