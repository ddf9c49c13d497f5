"""Keeps ROS on this machine unless `ROS_NETWORK=lan`. Run as a module, it starts any command that way."""

import fcntl
import os
import sys
from contextlib import suppress
from pathlib import Path

from ocelot.robot.network import stop_sockets
from ocelot.robot.state import state_path

# The `ros2` verbs that accept --no-daemon. Without it they start a daemon, which dies with its container.
_DAEMON_VERBS = {
    "node": {"info", "list"},
    "param": {"delete", "describe", "dump", "get", "list", "load", "set"},
    "service": {"list"},
    "topic": {"echo", "info", "list", "type"},
}


def _profile() -> str:
    if os.environ.get("ROS_NETWORK") == "lan":
        return "lan"
    # Shared memory alone is only for containers without a network. Elsewhere, processes that started under
    # different addresses would not find each other at all.
    return "isolated" if os.environ.get("ROBOT_ISOLATED") else "loopback"


def ros_environment() -> dict[str, str]:
    # The discovery range LOCALHOST is not enough: it still listens on every interface.
    return {
        "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",
        "FASTRTPS_DEFAULT_PROFILES_FILE": str(Path(__file__).parents[1] / "dds" / f"{_profile()}.xml"),
    }


def _free_dead_segments() -> None:
    """Delete the shared memory of killed processes.

    Fast DDS locks `NAME_el` before it creates the segment `NAME`, so a segment in use is never deleted.
    """
    for segment in Path("/dev/shm").glob("fastrtps_" + "[0-9a-f]" * 16):
        lock = segment.with_name(f"{segment.name}_el")
        with suppress(OSError), lock.open("rb") as file:  # in use, already deleted, or another user's
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            segment.unlink()
            lock.unlink()


def _without_daemon(command: list[str]) -> list[str]:
    match command:
        case ["ros2", noun, verb, *rest] if verb in _DAEMON_VERBS.get(noun, ()):
            return ["ros2", noun, verb, "--no-daemon", *rest]
    return command


def _call_servo_node(command: list[str]) -> stop_sockets.Answer | None:
    """Make the emergency stop's calls without ROS, so that they work from either ROS_NETWORK."""
    match command:
        case ["ros2", "service", "call", name, "std_srvs/srv/Trigger", *rest] if rest in ([], ["{}"]):
            if (service := name.removeprefix("/")) in (stop_sockets.STOP, stop_sockets.RELEASE):
                return stop_sockets.call(service)
    return None


def _warn_of_other_network() -> None:
    """Warn if nodes run with the other ROS_NETWORK. Each container locks a file named after its own."""
    if _profile() == "loopback":
        return
    mine, other = ("lan", "loopback") if _profile() == "lan" else ("loopback", "lan")
    with suppress(OSError):  # a failed check must not stop the command
        held = os.open(state_path(f"{mine}.lock"), os.O_RDONLY | os.O_CREAT)
        os.set_inheritable(held, True)  # the command keeps the lock for as long as it runs
        fcntl.flock(held, fcntl.LOCK_SH)
        with state_path(f"{other}.lock").open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(
                    f"warning: this cannot see the nodes that run with ROS_NETWORK={other}; "
                    "give every command the same value, or put it in .env",
                    file=sys.stderr,
                )


def main(command: list[str]) -> None:
    if answer := _call_servo_node(command):
        success, message = answer
        print(f"success={success}: {message}")
        sys.exit(0 if success else 1)
    _warn_of_other_network()
    _free_dead_segments()
    os.execvpe(command[0], _without_daemon(command), os.environ | ros_environment())


if __name__ == "__main__":
    main(sys.argv[1:])
