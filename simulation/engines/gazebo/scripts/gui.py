"""`gz sim -g`, with its discovery kept to loopback. Usage: `python gui.py`."""

import sys

from loopback import confine_discovery
from native import installed, new_node


def main() -> int:
    gazebo = installed("libgz-sim8-gz.so")
    # All of a process's nodes share the sockets that its first one opens.
    new_node()
    confine_discovery()
    # The window's layout, the world's file, whether to offer a choice of worlds, the renderer and its API.
    return int(gazebo.runGui(b"", b"", 0, b"", b""))


if __name__ == "__main__":
    sys.exit(main())
