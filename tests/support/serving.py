"""`ocelot serve`, with a client for its API."""

import signal
from contextlib import contextmanager

import httpx

from tests.support.terminal import free_port


@contextmanager
def serving(terminal, folder):
    port = free_port()
    server = terminal.start(f"ocelot serve --port {port}", cwd=folder)
    said = next((line for line in server.stdout if "started!" in line or "Traceback" in line), "")
    assert "started!" in said
    with httpx.Client(base_url=f"http://127.0.0.1:{port}/api", timeout=60) as api:
        yield api
    assert server.poll() is None
    server.send_signal(signal.SIGTERM)
    assert "Traceback" not in terminal.finish(server)
