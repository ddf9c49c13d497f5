"""The state folder shared by the robot's processes.

Import only the standard library here: the Pi camera's container has nothing else.
"""

import os
from pathlib import Path


def state_path(name: str) -> Path:
    folder = Path(os.environ.get("ROBOT_STATE") or Path.home() / ".local/state/ocelot")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder / name
