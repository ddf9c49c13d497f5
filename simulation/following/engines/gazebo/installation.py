"""Where Gazebo is installed."""

import os
import re
import shutil
from pathlib import Path

from ocelot.simulation.following.engines.gazebo.scripts.native import KNOWN_RENDERER, RENDERER
from ocelot_data.errors import InputError

DEFAULT_PREFIX = Path(__file__).resolve().parents[4] / ".envs" / "gazebo"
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


def has_known_renderer(prefix: Path) -> bool:
    """Whether the installed renderer is the version that the speed optimisations are known to work with."""
    return {path.resolve().name for path in prefix.glob(f"lib/{RENDERER}.so*")} == {KNOWN_RENDERER}


def require_material(prefix: Path) -> None:
    """Raise if the renderer lacks a shader piece that the matt material replaces, as frames would differ."""
    ours = (Path(__file__).with_name("shaders") / "matt_piece_ps.glsl").read_bytes()
    stock = b"".join(path.read_bytes() for path in (prefix / MEDIA).glob("Hlms/Pbs/Any/**/*.any"))
    piece = re.compile(rb"@piece\(\s*(\w+)\s*\)")
    if missing := set(piece.findall(ours)) - set(piece.findall(stock)):
        raise InputError(
            f"the Gazebo in {prefix} lacks the shader piece {min(missing).decode()}; "
            "get one that fits with `make sim-env`, or use `--runner docker`"
        )
