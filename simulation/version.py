"""A version that changes with the code, committed or not."""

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
"""All the code that an episode's bytes depend on: its folders in a checkout, and where each is installed."""


def version_of(folders: Iterable[Path]) -> str:
    """Of the code as it now stands in the folders of `PACKAGES`, or in those of another copy."""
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
    """Of the code that is running. A program calls it as it starts, before the files can change under it."""
    return version_of(PACKAGES.values())
