"""A version that changes with the code, committed or not."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.1.0"
PACKAGES = ("simulation", "robot", "ocelot_data")
"""All the code that an episode's bytes depend on."""
ROOT = Path(__file__).parents[1]


def version_in(root: Path) -> str:
    """Of the code as it now stands in a checkout or an installation."""
    files = sorted(
        path
        for name in PACKAGES
        for path in (root / name).rglob("[!.]*")
        if path.suffix in (".py", ".urdf", ".glsl")
    )
    return f"{VERSION}+{hashlib.sha256(b''.join(path.read_bytes() for path in files)).hexdigest()[:12]}"


@cache
def code_version() -> str:
    """Of the code that is running. A program calls it as it starts, before the files can change under it."""
    return version_in(ROOT)
