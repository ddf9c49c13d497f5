"""`gz sim -g`, with its discovery kept to loopback. Usage: `python gui.py`."""

import sys
from pathlib import Path

from loopback import confine_discovery
from native import installed, new_node

RUN_GUI = "int runGui(const char *, const char *, int, const char *, const char *)"


def main() -> int:
    # `runGui` is private to the `gz` command, whose script declares it for the installed version.
    scripts = Path(sys.prefix).glob("lib/ruby/gz/cmdsim8.rb")
    if not any(RUN_GUI in " ".join(script.read_text("utf-8").split()) for script in scripts):
        sys.exit("this Gazebo starts its window in an unknown way; get one that fits with `make sim-env`")
    gazebo = installed("libgz-sim8-gz.so")
    # All of a process's nodes share the sockets that its first one opens.
    new_node()
    confine_discovery()
    # Arguments: GUI config, world file, whether to offer a choice of worlds, renderer, and its API.
    return int(gazebo.runGui(b"", b"", 0, b"", b""))


if __name__ == "__main__":
    sys.exit(main())
