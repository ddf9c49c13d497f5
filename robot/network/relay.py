"""Carries the HTTP stream out of a container that has no network, through a Unix socket in the state folder.

    viewer -> `relay outside ADDRESS PORT` -> stream.sock -> `relay inside PORT COMMAND` -> COMMAND's server

Each viewer gets new connections all the way, so the two halves may start and restart in any order.
"""

import signal
import socket
import socketserver
import subprocess
import sys
import threading
from contextlib import suppress

from ocelot.robot.state import state_path

_SOCKET = "stream.sock"
_CHUNK_BYTES = 65536

_Endpoint = tuple[socket.AddressFamily, str | tuple]


def _copy(source: socket.socket, sink: socket.socket) -> None:
    """Copy until the source ends. A failure shuts both sockets, which ends the opposite copy too."""
    try:
        while chunk := source.recv(_CHUNK_BYTES):
            sink.sendall(chunk)
        sink.shutdown(socket.SHUT_WR)
    except OSError:
        for each in source, sink:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)


class _Connection(socketserver.BaseRequestHandler):
    server: "_Relay"

    def handle(self) -> None:
        family, address = self.server.target
        with socket.socket(family) as target:
            try:
                target.connect(address)
            except OSError as error:
                print(f"the stream's server is not running ({error.strerror})", file=sys.stderr)
                return
            requests = threading.Thread(target=_copy, args=(self.request, target), daemon=True)
            requests.start()
            _copy(target, self.request)
            # The server has finished, so do not wait for a viewer that may never close its side.
            with suppress(OSError):
                self.request.shutdown(socket.SHUT_RD)
            requests.join()


class _Relay(socketserver.ThreadingTCPServer):
    allow_reuse_address = True  # or a restart would wait for the last viewer's connection to time out
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, source: _Endpoint, target: _Endpoint) -> None:
        self.address_family, self.target = source[0], target
        super().__init__(source[1], _Connection)  # type: ignore[arg-type]


def _outside(address: str, port: int) -> None:
    target = socket.AF_UNIX, str(state_path(_SOCKET))
    try:
        family, _, _, _, source = socket.getaddrinfo(address, port, type=socket.SOCK_STREAM)[0]
        relay = _Relay((family, source), target)
    except (OSError, UnicodeError) as error:
        sys.exit(
            f"error: cannot listen on {address}, port {port} ({error}); "
            "free the port, or set STREAM_ADDRESS to an address of this machine"
        )
    relay.serve_forever()


def _inside(port: int, command: list[str]) -> None:
    """Run the server and end with it, so that Docker restarts the container if it dies."""
    path = state_path(_SOCKET)
    path.unlink(missing_ok=True)
    relay = _Relay((socket.AF_UNIX, str(path)), (socket.AF_INET, ("127.0.0.1", port)))
    threading.Thread(target=relay.serve_forever, daemon=True).start()
    server = subprocess.Popen(command)
    try:
        status = server.wait()
    finally:
        server.terminate()
        server.wait()
    sys.exit(status if status >= 0 else 128 - status)  # as a shell reports a signal


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    match sys.argv[1:]:
        case ["outside", address, port]:
            _outside(address, int(port))
        case ["inside", port, *command] if command:
            _inside(int(port), command)
        case _:
            sys.exit(
                "usage: python -m ocelot.robot.network.relay outside ADDRESS PORT | inside PORT COMMAND..."
            )
