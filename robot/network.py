"""Keeps ROS on loopback unless `ROS_NETWORK=lan`. For other tools: `python -m robot.network COMMAND`."""

import fcntl
import os
import sys
from contextlib import suppress
from pathlib import Path

_ONLY_LOOPBACK = Path("/opt/only_loopback.so")
"""dds/only_loopback.c, which the robot's image compiles."""

# The `ros2` verbs that accept --no-daemon. Without it they start a daemon, which dies with its container.
_DAEMON_VERBS = {
    "node": {"info", "list"},
    "param": {"delete", "describe", "dump", "get", "list", "load", "set"},
    "service": {"list"},
    "topic": {"echo", "info", "list", "type"},
}


def _on_lan() -> bool:
    return os.environ.get("ROS_NETWORK") == "lan"


def ros_environment() -> dict[str, str]:
    # The discovery range LOCALHOST is not enough: it still listens on every interface.
    profile = "lan" if _on_lan() else "loopback"
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).with_name("dds") / f"{profile}.xml"),
    }


def _free_dead_segments() -> None:
    """Delete the shared memory of killed processes. A live one locks `NAME_el` before it makes `NAME`."""
    for segment in Path("/dev/shm").glob("fastrtps_" + "[0-9a-f]" * 16):
        lock = segment.with_name(f"{segment.name}_el")
        with suppress(OSError), lock.open("rb") as file:  # held, gone meanwhile, or another user's
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            segment.unlink()
            lock.unlink()


def _without_daemon(command: list[str]) -> list[str]:
    match command:
        case ["ros2", noun, verb, *rest] if verb in _DAEMON_VERBS.get(noun, ()):
            return ["ros2", noun, verb, "--no-daemon", *rest]
    return command


def main(command: list[str]) -> None:
    _free_dead_segments()
    variables = os.environ | ros_environment()
    if not _on_lan() and _ONLY_LOOPBACK.exists():
        variables["LD_PRELOAD"] = f"{_ONLY_LOOPBACK} {variables.get('LD_PRELOAD', '')}".strip()
    os.execvpe(command[0], _without_daemon(command), variables)


if __name__ == "__main__":
    main(sys.argv[1:])
