"""Has models removed and spawned at the server's next step. Usage: `python spawner.py SOCKET_FD WORLD_NAME`.

This cannot share the server's process, where a second version of gz-transport aborts as it loads.
"""

import importlib
import pickle
import socket
import sys
from typing import Any

from messages import TRANSPORT, message

DEADLINE_MS = 60_000


def main(socket_fd: str, world_name: str) -> None:
    boolean, entity, factory = map(message, ("boolean", "entity", "entity_factory"))
    node = importlib.import_module(f"gz.transport{TRANSPORT}").Node()

    def call(service: str, request: Any) -> None:
        path = f"/world/{world_name}/{service}"
        answered, accepted = node.request(path, request, type(request), boolean, DEADLINE_MS)
        if not (answered and accepted.data):
            raise RuntimeError(f"{path} failed")

    channel = socket.socket(fileno=int(socket_fd))
    requests = channel.makefile("rb")
    while True:
        old_names, new_sdfs = pickle.load(requests)
        for name in old_names:
            call("remove", entity(name=name, type=entity.MODEL))
        for sdf in new_sdfs:
            call("create", factory(sdf=sdf))
        channel.sendall(pickle.dumps(None))


if __name__ == "__main__":
    main(*sys.argv[1:])
