"""A worker as a child process."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Protocol

from ocelot.simulation.worker.job import Job

_TUNING = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    # Without these, glibc returns each episode's buffers to the kernel, and the next one pays page faults.
    "MALLOC_TOP_PAD_": str(32 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
}


class Worker(Protocol):
    def lines(self) -> Iterator[bytes]:
        """The worker's output, line by line, until it ends."""

    def stop(self) -> str:
        """Kill the worker and its child processes. Returns how it ended, for an error message."""


def python_arguments(job: Job) -> list[str]:
    return ["-m", "ocelot.simulation.worker", job.model_dump_json()]


def environment(job: Job) -> dict[str, str]:
    """A worker's variables. It imports from the working folder only if it runs the user's policy or task."""
    return _TUNING | {"PYTHONSAFEPATH": "" if job.settings.runs_user_code else "1"}


def ending(status: int) -> str:
    return f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"


class ProcessWorker:
    def __init__(self, job: Job) -> None:
        self._process = subprocess.Popen(
            [sys.executable, *python_arguments(job)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | environment(job),
            start_new_session=True,
        )

    def lines(self) -> Iterator[bytes]:
        assert self._process.stdout
        with self._process.stdout as output:
            yield from output

    def stop(self) -> str:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        assert self._process.stdin
        self._process.stdin.close()
        return ending(self._process.wait())
