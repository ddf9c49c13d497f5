"""A Dask cluster of containers on a private network, and a policy by which a test paces each host."""

import os
import socket
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

from tests.support.waiting import until

PACE_FOLDER = "OCELOT_TEST_PACE"


class Paced:
    """Before each episode, waits until its host is allowed another. Outside a host it never waits."""

    view_size = (224, 224)

    def reset(self, command):
        if folder := os.environ.get(PACE_FOLDER):
            Pace(Path(folder), socket.gethostname()).wait_for_turn()

    def act(self, view):
        return 0.2, 0.0


class Pace:
    """Counts of one host's episodes, each kept as the size of a shared file."""

    def __init__(self, folder, host):
        self._files = {name: folder / f"{host}.{name}" for name in ("begun", "allowed", "released")}
        for path in self._files.values():
            path.touch()

    def count(self, name):
        return self._files[name].stat().st_size

    def allow(self, total):
        os.truncate(self._files["allowed"], total)

    def wait_for_turn(self):
        # A worker that replaces one which waited past its time limit takes the same turn.
        turn = self.count("released") + 1
        os.truncate(self._files["begun"], turn)
        until(lambda: self.count("allowed") >= turn, timeout_s=600)
        os.truncate(self._files["released"], turn)


class Containers(ExitStack):
    """Hosts that share one folder. They run this machine's Python, mounted read-only, so nothing is built."""

    def __init__(self, shared, readable, variables):
        import docker
        from docker.types import Mount

        super().__init__()
        self._docker, self._name = docker.from_env(), f"ocelot-test-{uuid.uuid4().hex[:12]}"
        self._variables = variables
        folders = {Path(folder) for folder in ("/usr", sys.prefix, sys.base_prefix, *readable)}
        folders |= {folder.resolve() for folder in folders}
        self._mounts = [Mount(str(path), str(path), "bind", path != shared) for path in {*folders, shared}]
        self.network = self._docker.networks.create(self._name, internal=True)
        self.callback(self.network.remove)

    def start(self, hostname, *arguments):
        """A container that runs `dask` with these arguments."""
        from docker.errors import ImageNotFound

        image = os.environ.get("OCELOT_BASE_IMAGE") or "debian:bookworm-slim"
        try:
            self._docker.images.get(image)
        except ImageNotFound:
            self._docker.images.pull(image)
        container = self._docker.containers.create(
            image,
            entrypoint=[sys.executable, "-m", "dask", *arguments],
            name=f"{self._name}-{hostname}",
            hostname=hostname,
            network=self._name,
            mounts=self._mounts,
            environment=self._variables | {"HOME": "/tmp"},
            user=f"{os.getuid()}:{os.getgid()}",
            working_dir="/tmp",
        )
        self.callback(container.remove, force=True)
        # Pytest shows this if the test fails.
        self.callback(lambda: print(f"--- {hostname}\n{container.logs(tail=40).decode()}"))
        container.start()
        return container

    def address(self, container):
        container.reload()
        return container.attrs["NetworkSettings"]["Networks"][self._name]["IPAddress"]
