"""Finds the libraries that a run names, and makes the built-in one on first use."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import platformdirs

from ocelot_data.errors import InputError
from simulation.assets.library import MANIFEST, Asset, Library, read_manifest

BUILTIN = "builtin"
_PACKAGE = Path(__file__).parent


def _generator_digest() -> str:
    sources = [_PACKAGE / "library.py", _PACKAGE / "pictures.py", *sorted(_PACKAGE.glob("builtin/*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def builtin_folder() -> Path:
    """The built-in library's folder. One process makes it while any others wait."""
    cache = Path(os.environ.get("OCELOT_CACHE") or platformdirs.user_cache_dir("ocelot")).absolute()
    folder = cache / f"builtin-{_generator_digest()}"
    if (folder / MANIFEST).exists():
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        lock = (cache / "builtin.lock").open("w")
    except OSError as error:
        raise InputError(
            f"cannot keep the built-in assets in {cache} ({error.strerror}); set OCELOT_CACHE to another folder"
        ) from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / MANIFEST).exists():
            _draw(folder, lock.fileno())
    return folder


def _draw(folder: Path, lock: int) -> None:
    draft = folder.with_suffix(".partial")
    for remains in (draft, folder):
        shutil.rmtree(remains, ignore_errors=True)
    # A child, because the caller may be a daemon or an unguarded script, and so unable to start a pool.
    # It shares the lock, so that it cannot outlive a killed caller and meet the next one.
    command = [sys.executable, "-m", "simulation.assets.builtin", str(draft)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    subprocess.run(command, check=True, cwd=_PACKAGE.parents[1], env=one_thread, pass_fds=[lock])
    draft.rename(folder)


def open_library(names: Sequence[str]) -> Library:
    """Mixes libraries, each named "builtin" or by its folder.

    The built-in library always lends its floors, ceilings and distractors, and its backgrounds if the
    named ones have none.
    """
    entries: dict[str, tuple[Asset, Path]] = {}
    for name in names:
        folder = builtin_folder() if name == BUILTIN else Path(name).expanduser().absolute()
        for asset in read_manifest(folder).assets:
            first, home = entries.setdefault(asset.id, (asset, folder))
            if first.split != asset.split:
                raise InputError(
                    f"{home / first.file} is in {first.split} but the same picture in {folder} is in "
                    f"{asset.split}; add both sets of photos to one library"
                )
    if BUILTIN not in names:
        lent = {"floor", "ceiling", "distractor"}
        if not any(asset.kind == "background" for asset, _ in entries.values()):
            lent.add("background")
        folder = builtin_folder()
        entries |= {a.id: (a, folder) for a in read_manifest(folder).assets if a.kind in lent}
    return Library(entries.values())
