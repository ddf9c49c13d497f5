"""The code version: the release number plus a hash of the source, including uncommitted changes."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import ocelot_data

ROOT = Path(__file__).parents[1]
"""The folder of the package `ocelot`."""
PACKAGES = {
    "simulation": ROOT / "simulation",
    "robot": ROOT / "robot",
    "ocelot_data": Path(ocelot_data.__file__).parent,
}
"""The code that determines an episode's bytes. Maps each folder's name in a checkout to its installed path.
"""


def version_of(folders: Iterable[Path]) -> str:
    """Return the version of the source now in `folders`: those of `PACKAGES`, or another copy of them."""
    files = (
        path
        for folder in folders
        for path in sorted(folder.rglob("[!.]*"))
        if path.suffix in (".py", ".urdf", ".glsl") or path.name == "wordings.yaml"
    )
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
    return f"{ocelot_data.__version__}+{digest[:12]}"


@cache
def code_version() -> str:
    """Return the running code's version. Call it at start-up, before the files can be edited."""
    return version_of(PACKAGES.values())
