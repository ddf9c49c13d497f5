"""Where Gazebo is installed."""

import os
import shutil
from pathlib import Path

from ocelot_data.errors import InputError

DEFAULT_PREFIX = Path(__file__).resolve().parents[3] / ".envs" / "gazebo"
MEDIA = Path("share/gz/gz-rendering8/ogre2/media")
"""The renderer's shaders, under the prefix."""


def require() -> Path:
    """Gazebo's prefix: `$OCELOT_GAZEBO`, else what `make sim-env` made, else that of the `gz` on PATH."""
    if chosen := os.environ.get("OCELOT_GAZEBO"):
        prefixes = [Path(chosen).expanduser().resolve()]
        where = f"in OCELOT_GAZEBO={chosen}"
    else:
        gz = shutil.which("gz")
        prefixes = [DEFAULT_PREFIX, *([Path(gz).resolve().parents[1]] if gz else [])]
        where = "installed"
    for prefix in prefixes:
        if (prefix / MEDIA).is_dir() and any(prefix.glob("lib/python3*/*-packages/gz/sim8*")):
            return prefix
    raise InputError(
        f"Gazebo Harmonic with its Python bindings is not {where}; "
        "get it with `make sim-env`, or use `--runner docker`"
    )
