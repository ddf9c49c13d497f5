"""Running shards on a Dask cluster.

A host needs only the scheduler and the shared folder. It never calls Prefect, whose server may listen on
loopback: each shard's Prefect task stays on the user's machine, and logs what the host sends through Dask.
"""

import logging
import queue
import socket
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, wait
from typing import Self

from distributed import Client, KilledWorker, get_worker

from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers.supervisor import Launcher, Stopped, supervise
from ocelot_data.dataset.entry import intact, number, stem
from ocelot_data.dataset.shard import Shard
from ocelot_data.errors import InputError

NO_WORKERS_LIMIT_S = 600.0
"""How long a run waits for a cluster that has no workers. They may be in a batch queue, or restarting."""
_CONNECT_S = 10
_POLL_S = 1.0

Log = Callable[[int, str], object]
"""Takes a level of `logging`, and a message."""


class Cluster:
    """A connection to a Dask scheduler. `notify` tells the user why a run is waiting."""

    def __init__(self, address: str, notify: Callable[[str], object]) -> None:
        self._address, self._notify = address, notify
        self._empty_since: float | None = None
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask cluster at {address} ({error}); start a scheduler and workers"
            ) from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def wait_for_threads(self) -> int:
        """How many shards the cluster runs at once, as soon as it has a worker."""
        while not (threads := self.check()):
            time.sleep(_POLL_S)
        return threads

    def check(self) -> int:
        """Count the workers' threads. Raises if the scheduler is gone, or has had no worker for too long."""
        try:
            threads = sum(self._client.nthreads().values())
        except Exception as error:  # The type depends on how far the client has got in closing itself.
            raise self._scheduler_lost() from error
        if threads:
            self._empty_since = None
        elif self._empty_since is None:
            self._empty_since = time.monotonic()
            self._notify(f"The Dask cluster has no workers. Waiting up to {NO_WORKERS_LIMIT_S:g} s for one.")
        elif time.monotonic() - self._empty_since > NO_WORKERS_LIMIT_S:
            raise InputError(
                f"the Dask cluster at {self._address} has had no workers for {NO_WORKERS_LIMIT_S:g} s; "
                "start some, and the same command resumes"
            )
        return threads

    def supervise(self, job: Job, launcher: Launcher, log: Log) -> dict[int, str]:
        """Run a job on whichever host is free. Returns the episodes that failed, each with the cause."""
        topic = f"ocelot-{uuid.uuid4().hex}"
        # Dask delivers messages in its own thread, which has none of the run's Prefect settings.
        messages: queue.SimpleQueue[tuple[int, str]] = queue.SimpleQueue()
        self._client.subscribe_topic(topic, lambda event: messages.put(event[1]))
        future = self._client.get_executor(pure=False).submit(make_shard, job, launcher, topic)
        done = False
        while not done:
            if lifeline.is_cut(job.lifeline):
                raise Stopped
            done = bool(wait([future], _POLL_S).done)
            while not messages.empty():
                log(*messages.get())
        try:
            return future.result()
        except KilledWorker as error:
            cause = f"Dask gave up on its shard after losing {error.allowed_failures + 1} workers"
            return dict.fromkeys(_missing(job), cause)
        except CancelledError as error:
            raise self._scheduler_lost() from error

    def _scheduler_lost(self) -> InputError:
        return InputError(
            f"lost the Dask scheduler at {self._address}; once it is back, the same command resumes"
        )


def make_shard(job: Job, launcher: Launcher, topic: str) -> dict[int, str]:
    """Runs on a host. If Dask loses that host, it calls this again on another with the same arguments."""
    host, dask_worker = socket.gethostname(), get_worker()

    def log(level: int, message: str) -> None:
        dask_worker.log_event(topic, (level, f"{host}: {message}"))

    if lifeline.is_cut(job.lifeline):
        raise InputError(
            f"the Dask host {host} does not share {job.lifeline.parent} with this machine; "
            "put --output in a folder that every host mounts at the same path, with file locks"
        )
    missing = _missing(job)
    log(logging.INFO, f"making {len(missing)} of {len(job.numbers)} episodes")
    rest = job.model_copy(update={"numbers": missing})
    return supervise(rest, launcher, lambda message: log(logging.WARNING, message))


def _missing(job: Job) -> tuple[int, ...]:
    """The job's episodes that no host has finished."""
    shard = Shard(job.shard)
    written = {name for name in map(stem, job.numbers) if shard.path(name).exists()}
    # Usually there are none, and reading the whole run's journals is slow.
    entries = [entry for entry in shard.entries() if entry.episode in written] if written else []
    finished = {number(entry.episode) for entry in entries if intact(shard.path(entry.episode), entry)}
    return tuple(index for index in job.numbers if index not in finished)
