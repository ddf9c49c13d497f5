"""The folder that the robot's processes share. The standard library alone: the camera's container uses it."""

import os
from pathlib import Path


def state_path(name: str) -> Path:
    folder = Path(os.environ.get("ROBOT_STATE") or Path.home() / ".local/state/ocelot")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name
