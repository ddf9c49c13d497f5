"""Swaps a model at the server's next step. Usage: `python spawner.py SOCKET_FD WORLD_NAME`.

This cannot share the server's process, where a second version of gz-transport aborts as it loads.
"""

import importlib
import pickle
import socket
import sys
from typing import Any

from loopback import confine_discovery
from messages import TRANSPORT, message

DEADLINE_MS = 60_000


def main(socket_fd: str, world_name: str) -> None:
    boolean, entity, factory = map(message, ("boolean", "entity", "entity_factory"))
    node = importlib.import_module(f"gz.transport{TRANSPORT}").Node()
    confine_discovery()

    def call(service: str, request: Any) -> None:
        path = f"/world/{world_name}/{service}"
        answered, accepted = node.request(path, request, type(request), boolean, DEADLINE_MS)
        if not (answered and accepted.data):
            raise RuntimeError(f"{path} failed")

    channel = socket.socket(fileno=int(socket_fd))
    requests = channel.makefile("rb")
    while True:
        old_name, new_sdf = pickle.load(requests)
        if old_name:
            call("remove", entity(name=old_name, type=entity.MODEL))
        call("create", factory(sdf=new_sdf))
        channel.sendall(pickle.dumps(None))


if __name__ == "__main__":
    main(*sys.argv[1:])
