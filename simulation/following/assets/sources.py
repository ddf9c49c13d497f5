"""Opens and mixes the libraries that a run names, and generates the built-in one on first use."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from ocelot.robot.commands import normalised
from ocelot.simulation.cache import cache_folder
from ocelot.simulation.following.assets.library import BUILTIN, Holding, Library, read_manifest
from ocelot.simulation.following.assets.lookalikes import Lookalikes
from ocelot_data.errors import InputError
from ocelot_data.locks import lock

_PACKAGE = Path(__file__).parent


def _generator_digest() -> str:
    sources = [_PACKAGE / "pictures.py", *sorted(_PACKAGE.glob("builtin/[!.]*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:16]


def _is_intact(folder: Path) -> bool:
    try:
        Library((asset, folder) for asset in read_manifest(folder).assets).require_unchanged()
    except InputError:
        return False
    return True


def builtin_folder() -> Path:
    """The built-in library's folder. If it is missing or damaged, one process draws it while others wait."""
    cache = cache_folder()
    folder = cache / f"builtin-{_generator_digest()}"
    if _is_intact(folder):
        return folder
    try:
        cache.mkdir(parents=True, exist_ok=True)
        guard = (cache / "builtin.lock").open("w")
    except OSError as error:
        raise InputError(
            f"cannot write the built-in assets to {cache} ({error.strerror}); set OCELOT_CACHE to a folder"
        ) from error
    with guard:
        lock(guard.fileno(), folder, wait=True)
        if not _is_intact(folder):
            _draw(folder, guard.fileno())
    return folder


def _draw(folder: Path, guard: int) -> None:
    draft = folder.with_suffix(".partial")
    for remains in (draft, folder):
        shutil.rmtree(remains, ignore_errors=True)
    # Use a subprocess, because a daemon process or a script without a main guard cannot start a pool. It
    # inherits the lock, so if the caller is killed the next one waits for it to finish.
    command = [sys.executable, "-P", "-m", "ocelot.simulation.following.assets.builtin", str(draft)]
    one_thread = os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    subprocess.run(command, check=True, env=one_thread, pass_fds=[guard])
    draft.rename(folder)


def _folder(name: str) -> Path:
    return builtin_folder() if name == BUILTIN else Path(name).expanduser().absolute()


def open_alone(name: str) -> Library:
    """Open one library, without adding any built-in assets."""
    folder = _folder(name)
    return Library((asset, folder) for asset in read_manifest(folder).assets)


def _join(*copies: Holding) -> Holding:
    """Merge two libraries' entries for the same picture. The result does not depend on their order."""
    (kept, folder), (other, elsewhere) = sorted(copies, key=lambda copy: (copy[0].id, copy[1].resolve().name))
    clashes = [f'"{key}"' for key, has in kept.attributes.items() if other.attributes.get(key, has) != has]
    if None not in (kept.name, other.name) and normalised(str(kept.name)) != normalised(str(other.name)):
        clashes = ["its name"]
    if 1 not in (kept.weight, other.weight) and kept.weight != other.weight:
        clashes = ["its weight"]
    if len(splits := {"all" if each.shared else each.split for each in (kept, other)}) > 1:
        clashes = [f"its split ({', '.join(sorted(splits))})"]
    if clashes:
        raise InputError(
            f"{folder / kept.file} and {elsewhere / other.file} are the same picture but differ in "
            f"{clashes[0]}; add both sets of photos to one library"
        )
    if kept.id == other.id:
        kept = kept.model_copy(
            update={"attributes": dict(sorted((kept.attributes | other.attributes).items()))}
        )
    name, weight = (
        other.name if kept.name is None else kept.name,
        other.weight if kept.weight == 1 else kept.weight,
    )
    return kept.model_copy(update={"name": name, "weight": weight}), folder


def open_library(names: Sequence[str]) -> Library:
    """Open and mix libraries, each given as "builtin" or as a folder.

    The built-in bodies, furniture, distractors, floors and ceilings are always included, and the built-in
    backgrounds if there are no others. The built-in faces are kept as spares, for a split that has too few.
    """
    entries: dict[str, Holding] = {}
    seen = Lookalikes()
    builtin, spare = builtin_folder(), []
    for name in names:
        folder = builtin if name == BUILTIN else _folder(name)
        fresh = []
        for asset in read_manifest(folder).assets:
            duplicate = asset.id if asset.id in entries else seen.find(asset, folder)
            if duplicate is None:
                entries[asset.id] = asset, folder
                fresh.append(asset)
            else:
                entries[duplicate] = _join(entries[duplicate], (asset, folder))
        for asset in fresh:
            seen.add(asset, folder)
    if BUILTIN not in names:
        lent = {"floor", "ceiling", "distractor", "furniture", "body"}
        if not any(asset.kind == "background" for asset, _ in entries.values()):
            lent.add("background")
        drawn = read_manifest(builtin).assets
        entries |= {asset.id: (asset, builtin) for asset in drawn if asset.kind in lent}
        spare = [(asset, builtin) for asset in drawn if asset.kind == "face"]
    return Library(entries.values(), spare, builtin)
