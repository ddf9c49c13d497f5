"""Fanning a run's shards out as Prefect tasks, on this machine or a Dask cluster."""

import queue
from contextlib import ExitStack, suppress
from typing import Any

import httpx
from prefect import get_client, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import CancelledRun
from prefect.runtime import flow_run
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from ocelot.simulation.settings import Settings
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.job import Job
from ocelot.tasks.planning import Plan
from ocelot.tasks.ui.progress import ProgressBars
from ocelot.tasks.workers.supervisor import Launcher, split, supervise
from ocelot_data.dataset.shard import EpisodeCounter
from ocelot_data.errors import InputError

_POLL_S = 1.0
_DASK_WORKERS_S = 600
"""Workers may be waiting in a batch queue."""


@task(name="shard", task_run_name="episodes {first} to {last}", cache_policy=NO_CACHE)
def run_shard(job: Job, launcher: Launcher, first: int, last: int) -> dict[int, str]:
    logger = get_run_logger()
    failures = supervise(job, launcher, logger.warning)
    logger.info("made %d of %d episodes", len(job.numbers) - len(failures), len(job.numbers))
    return failures


def _task_runner(stack: ExitStack, settings: Settings) -> tuple[TaskRunner[Any], int]:
    """An open task runner, and how many shards it runs at once."""
    if not settings.dask:
        return stack.enter_context(ThreadPoolTaskRunner(settings.worker_count)), settings.worker_count
    try:
        from prefect_dask import DaskTaskRunner

        runner = stack.enter_context(DaskTaskRunner(address=settings.dask, client_kwargs={"timeout": 10}))
        runner.client.wait_for_workers(1, timeout=_DASK_WORKERS_S)
    except ImportError as error:
        raise InputError("`dask` needs Ocelot's `dask` extra; install it here and on the cluster") from error
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask cluster at {settings.dask} ({error}); start a scheduler and workers"
        ) from error
    return runner, settings.workers or sum(runner.client.nthreads().values())


def _cancelled() -> bool:
    """No Prefect worker passes the UI's Cancel on to a run that was started from a terminal."""
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        state = client.read_flow_run(flow_run.id).state
        return bool(state and (state.is_cancelling() or state.is_cancelled()))
    return False


def collect_shards(plan: Plan) -> dict[int, str]:
    """Make the pending episodes, and return those that failed with the cause. No worker outlives this."""
    failures: dict[int, str] = {}
    if not plan.pending:
        return failures
    settings, counter = plan.settings, EpisodeCounter(plan.workspace.shard)
    launcher = Launcher(settings, str(flow_run.id))
    with ExitStack() as stack:
        runner, workers = _task_runner(stack, settings)
        if not settings.dask:
            launcher.starter()  # Builds a missing image once, not once for each shard.
        progress = stack.enter_context(ProgressBars("Collecting", len(plan.pending), plan.task.usual_length))
        # Entered last, so cut first: the task runner waits for its tasks as it closes.
        job = plan.job(stack.enter_context(lifeline.hold(plan.workspace.folder)))
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        shards = split(job, workers)
        for shard in shards:
            span = {"first": shard.numbers[0], "last": shard.numbers[-1]}
            future = runner.submit(run_shard, {"job": shard, "launcher": launcher, **span})
            future.add_done_callback(lambda _, future=future: ended.put(future))
        left = len(shards)
        while left:
            with suppress(queue.Empty):
                failures |= ended.get(timeout=_POLL_S).result()
                left -= 1
            progress.reach(counter.read())
            if _cancelled():
                raise CancelledRun("cancelled; the same settings and output resume it")
    return failures
