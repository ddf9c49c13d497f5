"""A version that changes with the code, committed or not."""

import hashlib
from functools import cache
from pathlib import Path

VERSION = "0.1.0"
_ROOT = Path(__file__).parents[1]


@cache
def source_digest(*packages: str) -> str:
    files = sorted(
        path
        for name in packages
        for path in (_ROOT / name).rglob("*")
        if path.suffix in (".py", ".urdf", ".glsl")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()[:12]


def code_version() -> str:
    """Of all the code that an episode's bytes depend on."""
    return f"{VERSION}+{source_digest('simulation', 'robot', 'ocelot_data')}"
