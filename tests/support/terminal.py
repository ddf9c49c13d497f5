"""Running Ocelot's commands as a user does, with a home folder of the test's own."""

import hashlib
import itertools
import os
import shlex
import signal
import socket
import subprocess
import sys
import uuid
from contextlib import suppress
from pathlib import Path

import psutil

from ocelot.simulation.following.assets import builtin_folder

ROOT = Path(__file__).parents[2]
_ports = itertools.count(4300 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")))


def digests(folder, pattern="episodes/*.h5"):
    found = {
        path.name: hashlib.sha256(path.read_bytes()).hexdigest()
        for path in folder.glob(pattern)
        if path.is_file()
    }
    assert found
    return found


class Terminal:
    def __init__(self, scratch):
        self.folder, self.home = scratch / "mon dépôt", scratch / "home"
        self.folder.mkdir()
        self.home.mkdir()
        self.store = self.home / ".local/share/ocelot"
        self.prefix = []
        self._mark = uuid.uuid4().hex
        inherited = {
            k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_API", "AWS_", "GIT_", "XDG_"))
        }
        self.env = inherited | {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "OCELOT_CACHE": str(builtin_folder().parent),
            "DVC_SITE_CACHE_DIR": str(scratch / "dvc-state"),
            "CI": "1",  # Or DVC's own commands look for updates.
            "OCELOT_TEST_MARK": self._mark,
        }
        (self.home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.invalid\n")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()

    def start(self, command, cwd=None):
        return subprocess.Popen(
            self.prefix + shlex.split(command),
            cwd=cwd or self.folder,
            env=self.env,
            text=True,
            # A test run in the background would hand down an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def finish(self, process, status=0):
        output = process.communicate(timeout=500)[0]
        assert process.returncode == status, output
        return output

    def run(self, command, status=0, cwd=None):
        return self.finish(self.start(command, cwd), status)

    def refused(self, command):
        """The one line with which a bad input is refused."""
        output = self.run(command, 2)
        assert output.startswith("error: ") and output.count("\n") == 1, output
        return output

    def processes(self, containing=""):
        """Those alive that this terminal started, however indirectly."""
        return [
            process
            for process in psutil.process_iter(["environ", "cmdline"])
            if (process.info["environ"] or {}).get("OCELOT_TEST_MARK") == self._mark
            and containing in " ".join(process.info["cmdline"] or ())
        ]

    def containers(self, **filters):
        """Inspect only running ones: Docker lists one that it is still creating, but answers 404 for it."""
        import docker

        filters["label"] = "ocelot.run"
        listed = docker.from_env().containers.list(all=True, filters=filters, sparse=True)
        return [c for c in listed if any(m["Source"].startswith(str(self.folder)) for m in c.attrs["Mounts"])]

    def unfinished(self):
        """The episodes that a run has made but not yet merged."""
        return list(self.folder.glob("**/.*.work/shard/episodes/*.h5"))


def free_port():
    """Never the same one twice, nor one that the kernel or another test process may take meanwhile."""
    while True:
        with suppress(OSError), socket.create_server(("127.0.0.1", port := next(_ports))):
            return port
