"""Ends a node that was asked to end but hangs.

Fast DDS can block in native code while it holds the GIL. No Python signal handler or thread of the node runs
then, so a child process keeps the deadline. It hears of signals through `signal.set_wakeup_fd`, which needs
no GIL.
"""

import faulthandler
import os
import pickle
import select
import signal
import socket
import sys
import time
from collections.abc import Callable

from ocelot.robot.errors import RobotError

END_SIGNALS = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
GRACE_S = 7.0
"""Longer than `Head.close` takes at worst, and shorter than the 10 s after which Docker kills a container."""

FailSafe = Callable[[], None]
"""Makes the hardware safe without the node's help. It is pickled, and runs in the guard's process."""

_STACK_DUMP_S = 0.2
_MAX_PACKET_BYTES = 65536


class ExitGuard:
    """Kills this process if it still runs `GRACE_S` after an end signal.

    Make it after the signals have their Python handlers and, since it forks, before the middleware starts.
    """

    def __init__(self) -> None:
        node_pid = os.getpid()
        node_end, guard_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        if os.fork() == 0:
            try:
                node_end.close()
                _guard(node_pid, guard_end)
            finally:
                os._exit(0)
        guard_end.close()
        node_end.setblocking(False)
        # A bare descriptor stays open while the interpreter shuts down, which can hang too.
        self._channel = node_end.detach()
        signal.set_wakeup_fd(self._channel)
        faulthandler.register(signal.SIGUSR1)

    def set_fail_safe(self, fail_safe: FailSafe | None) -> None:
        """Say what to run before a kill. If the countdown is running, it starts again."""
        self._send(pickle.dumps(fail_safe))

    def start_countdown(self) -> None:
        """As an end signal does. It has no effect on a countdown that is running."""
        self._send(bytes([signal.SIGTERM]))

    def _send(self, packet: bytes) -> None:
        try:
            os.write(self._channel, packet)
        except OSError as error:  # a dead guard must not keep the node from closing
            print(f"warning: the exit guard is not running ({error.strerror})", file=sys.stderr)


def _guard(node_pid: int, channel: socket.socket) -> None:
    """Read packets until the node exits or its time is up. One byte is a signal; more is a fail-safe."""
    for number in END_SIGNALS:
        signal.signal(number, signal.SIG_IGN)  # Ctrl-C goes to the whole process group
    fail_safe: FailSafe | None = None
    deadline: float | None = None
    while _readable(channel, deadline):
        packet = channel.recv(_MAX_PACKET_BYTES)
        if not packet:
            return
        if len(packet) > 1:
            fail_safe = pickle.loads(packet)
            if deadline is not None:
                deadline = time.monotonic() + GRACE_S
        elif packet[0] in END_SIGNALS and deadline is None:
            deadline = time.monotonic() + GRACE_S
    _kill(node_pid, fail_safe)


def _readable(channel: socket.socket, deadline: float | None) -> bool:
    timeout_s = None if deadline is None else max(deadline - time.monotonic(), 0)
    return bool(select.select([channel], [], [], timeout_s)[0])


def _kill(node_pid: int, fail_safe: FailSafe | None) -> None:
    """The fail-safe runs before the kill, since a container's other processes end with its node."""
    try:
        os.kill(node_pid, signal.SIGUSR1)  # the node prints its Python stacks
        time.sleep(_STACK_DUMP_S)
        os.kill(node_pid, signal.SIGSTOP)  # a node that is only slow must not undo the fail-safe
        if fail_safe:
            fail_safe()
    except RobotError as error:
        print(f"error: {error}", file=sys.stderr)
    finally:
        try:
            print(f"error: the node did not end within {GRACE_S:g} s, so it is killed", file=sys.stderr)
        finally:  # even if nothing reads the log any more
            os.kill(node_pid, signal.SIGKILL)
