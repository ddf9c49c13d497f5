"""Prefect's temporary server, started early so that it loads while the command does, and tied to its parent.

Prefect's own launcher starts it only when the flow begins, and leaves it behind after a kill.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def temporary_server() -> Iterator[str]:
    """Yields the API's address at once. A request waits there until the server is up."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        command = [sys.executable, "-P", "-m", __name__, str(listener.fileno())]
        quiet = subprocess.DEVNULL
        server = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=quiet,
            stderr=quiet,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        port = listener.getsockname()[1]
    with server:
        yield f"http://127.0.0.1:{port}/api"


def _serve(listener: int) -> None:
    home = tempfile.mkdtemp(prefix="ocelot-prefect-")

    def leave_with_parent() -> None:
        sys.stdin.buffer.read()
        shutil.rmtree(home, ignore_errors=True)
        os._exit(0)

    threading.Thread(target=leave_with_parent).start()
    for name in [name for name in os.environ if name.startswith("PREFECT_") and "DATABASE" in name]:
        del os.environ[name]
    os.environ |= {
        "PREFECT_HOME": home,
        "PREFECT_SERVER_UI_ENABLED": "false",
        "PREFECT_API_BLOCKS_REGISTER_ON_START": "false",
    }
    try:
        import uvicorn
        from prefect.server.api.server import create_app

        server = uvicorn.Server(uvicorn.Config(create_app(ephemeral=True, final=True), log_level="error"))
        server.run([socket.socket(fileno=listener)])
    finally:
        shutil.rmtree(home, ignore_errors=True)
        os._exit(1)


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
