"""The emergency stop and its release over Unix sockets, which reach the servo node whatever its network.

Each service has a socket in the state folder. Connecting is the whole request, so the node never waits for a
client to send anything.
"""

import os
import socket
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ocelot.robot.errors import RobotError
from ocelot.robot.state import state_path

STOP, RELEASE = "emergency_stop", "emergency_release"

Answer = tuple[bool, str]
"""Whether the call succeeded, and a message."""


def _path(service: str) -> Path:
    # A call in another domain is meant for another robot.
    return state_path(f"{service}-{os.environ.get('ROS_DOMAIN_ID') or 0}.sock")


class ServiceSocket:
    """The servo node's end of one service."""

    def __init__(self, service: str, act: Callable[[], Answer]) -> None:
        self._act, self._listener = act, socket.socket(socket.AF_UNIX)
        path = _path(service)
        try:
            path.unlink(missing_ok=True)
            self._listener.bind(str(path))
        except OSError as error:
            self.close()
            raise RobotError(
                f"cannot listen on {path} ({error}); set ROBOT_STATE to a short path on a local disk"
            ) from None
        self._listener.setblocking(False)
        self._listener.listen()

    def answer_caller(self) -> None:
        """Serve one caller, if any is waiting."""
        try:
            caller, _ = self._listener.accept()
        except BlockingIOError:
            return
        with caller:
            success, message = self._act()
            with suppress(ConnectionError):  # the call counts even if the caller has left
                caller.sendall(f"{success:d}{message}".encode())

    def close(self) -> None:
        self._listener.close()


def call(service: str) -> Answer | None:
    """Call a service. Returns None if no servo node on this machine answers."""
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(str(_path(service)))
            reply = connection.makefile(encoding="utf-8").read()
        except OSError:
            return None
    return (reply[0] == "1", reply[1:]) if reply else None
