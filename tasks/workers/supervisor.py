"""Running a job to its end. A worker that hangs or dies is replaced, and its episode is tried again."""

import json
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from ocelot.simulation.settings import Settings
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.job import MARK, Job
from ocelot.tasks.workers.processes import ProcessWorker, Worker
from ocelot_data.errors import InputError

TRIES = 3
_MAX_FAILED_WORKERS = 3 * TRIES
"""A job gives up after this many workers in a row have finished no episode."""
_START_S = 120
_EXIT_S = 5
_MAX_SHARD_FRAMES, _MAX_SHARD_EPISODES = 250_000, 5000


class Stopped(Exception):
    """The run ended before this job did."""


@dataclass(frozen=True)
class Launcher:
    """How a run starts its workers. It is pickled and sent to Dask hosts."""

    settings: Settings
    run: str

    def starter(self) -> Callable[[Job], Worker]:
        """The function that starts a worker. Builds the Docker image first, if it is needed and missing."""
        if self.settings.runner == "process":
            return ProcessWorker
        from ocelot.tasks.workers.containers import ContainerWorker, connect
        from ocelot.tasks.workers.image import ensure_image

        image, settings = ensure_image(connect()), self.settings
        return partial(
            ContainerWorker, image=image, run=self.run, memory_gb=settings.memory_gb, gpu=settings.gpu
        )


def split(job: Job, workers: int) -> list[Job]:
    """Split a job into equal shards, the same number for each worker.

    Shards are large, because each one costs a process start and a Prefect task.
    """
    total = len(job.numbers)
    most = max(1, min(_MAX_SHARD_EPISODES, _MAX_SHARD_FRAMES // job.settings.open_task().usual_length))
    count = min(total, workers * -(-total // (workers * most)))
    parts = (job.numbers[total * n // count : total * (n + 1) // count] for n in range(count))
    return [job.model_copy(update={"numbers": part}) for part in parts]


def supervise(job: Job, launcher: Launcher, warn: Callable[[str], object]) -> dict[int, str]:
    """Make the job's episodes on this machine. Returns those that failed, each with the cause."""
    start, pending = launcher.starter(), deque(job.numbers)
    failures: dict[int, str] = {}
    tries: Counter[int] = Counter()
    failed_workers = 0
    while pending:
        if lifeline.is_cut(job.lifeline):
            raise Stopped
        before = len(pending)
        worker = start(job.model_copy(update={"numbers": tuple(pending)}))
        cause = _follow(worker, job, pending, launcher.settings.episode_timeout_s)
        if not pending:
            break
        tries[pending[0]] += 1
        warn(f"episode {pending[0]}, try {tries[pending[0]]} of {TRIES}: {cause}")
        if tries[pending[0]] == TRIES:
            failures[pending[0]] = cause
        failed_workers = failed_workers + 1 if len(pending) == before else 0
        if pending[0] in failures:
            pending.popleft()
        if failed_workers == _MAX_FAILED_WORKERS:
            return failures | dict.fromkeys(pending, f"not tried, as every worker failed: {cause}")
    return failures


def _follow(worker: Worker, job: Job, pending: deque[int], timeout_s: float) -> str:
    """Remove episodes from `pending` as the worker finishes them. Returns why the worker ended."""
    lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def read_lines() -> None:
        try:
            for line in worker.lines():
                lines.put(line)
        finally:
            lines.put(None)

    threading.Thread(target=read_lines, daemon=True).start()
    cause = last_line = ""
    limit_s, since = float(_START_S), time.monotonic()
    try:
        while not cause:
            if lifeline.is_cut(job.lifeline):
                raise Stopped
            try:
                line = lines.get(timeout=0.2)
            except queue.Empty:
                line = b""
            if line is None:
                break
            if (text := line.decode(errors="replace").strip()).startswith(MARK):
                kind, cause = json.loads(text.removeprefix(MARK))
                if kind == "refused":
                    raise InputError(cause)
                if kind == "done":
                    pending.popleft()
                limit_s, since = timeout_s if pending else _EXIT_S, time.monotonic()
            elif time.monotonic() - since > limit_s:
                cause = f"no episode within the time limit of {limit_s:g} s (timeout_s)"
            else:
                last_line = text or last_line
    finally:
        ending = worker.stop()
    return cause or f"the worker {ending}" + (f" after: {last_line[:300]}" if last_line else "")
