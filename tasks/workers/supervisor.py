"""Seeing a job through: a worker that hangs or dies is replaced, and its episode tried again."""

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
_HOPELESS_AFTER = 3 * TRIES
"""Workers in a row that finished nothing."""
_START_S = 120
_EXIT_S = 5
_SHARD_FRAMES, _SHARD_EPISODES = 250_000, 5000


class Stopped(Exception):
    """The run ended before this job did."""


@dataclass(frozen=True)
class Launcher:
    """How a run starts its workers. It travels to wherever a shard runs."""

    settings: Settings
    run: str

    def starter(self) -> Callable[[Job], Worker]:
        if self.settings.runner == "process":
            return ProcessWorker
        from ocelot.tasks.workers.containers import ContainerWorker, connect
        from ocelot.tasks.workers.image import ensure_image

        image, settings = ensure_image(connect()), self.settings
        return partial(
            ContainerWorker, image=image, run=self.run, memory_gb=settings.memory_gb, gpu=settings.gpu
        )


def split(job: Job, workers: int) -> list[Job]:
    """Equal shards, a whole number of them to a worker. They are few, as each costs a start and a task."""
    total = len(job.numbers)
    most = max(1, min(_SHARD_EPISODES, _SHARD_FRAMES // job.settings.open_task().usual_length))
    count = min(total, workers * -(-total // (workers * most)))
    parts = (job.numbers[total * n // count : total * (n + 1) // count] for n in range(count))
    return [job.model_copy(update={"numbers": part}) for part in parts]


def supervise(job: Job, launcher: Launcher, warn: Callable[[str], object]) -> dict[int, str]:
    """Returns the episodes that could not be made, each with the cause."""
    start, pending = launcher.starter(), deque(job.numbers)
    failures: dict[int, str] = {}
    tries: Counter[int] = Counter()
    fruitless = 0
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
        fruitless = fruitless + 1 if len(pending) == before else 0
        if pending[0] in failures:
            pending.popleft()
        if fruitless == _HOPELESS_AFTER:
            return failures | dict.fromkeys(pending, f"not tried, as every worker failed: {cause}")
    return failures


def _follow(worker: Worker, job: Job, pending: deque[int], timeout_s: float) -> str:
    """Tick off episodes until the worker ends or must be ended; returns why it did."""
    lines: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()

    def pump() -> None:
        try:
            for line in worker.lines():
                lines.put(line)
        finally:
            lines.put(None)

    threading.Thread(target=pump, daemon=True).start()
    cause = last_words = ""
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
                last_words = text or last_words
    finally:
        ending = worker.stop()
    return cause or f"the worker {ending}" + (f" after: {last_words[:300]}" if last_words else "")
