"""Restricts gz-transport's discovery to loopback. It listens on all interfaces and has no such setting."""

import socket
from contextlib import suppress
from pathlib import Path


def confine_discovery() -> None:
    """Tie this process's UDP sockets to the loopback device. Call it once a node exists."""
    for entry in list(Path("/proc/self/fd").iterdir()):
        with (
            suppress(OSError),  # Most are not sockets.
            socket.fromfd(int(entry.name), socket.AF_INET, socket.SOCK_DGRAM) as copy,
        ):
            if copy.getsockopt(socket.SOL_SOCKET, socket.SO_PROTOCOL) == socket.IPPROTO_UDP:
                copy.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
