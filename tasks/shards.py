"""Splitting a run into shards, each a Prefect task whose workers run here or on a Dask cluster."""

import queue
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any

import httpx
from prefect import get_client, get_run_logger, task
from prefect.cache_policies import NO_CACHE
from prefect.exceptions import CancelledRun
from prefect.runtime import flow_run
from prefect.task_runners import TaskRunner, ThreadPoolTaskRunner

from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.job import Job
from ocelot.tasks.planning import Plan
from ocelot.tasks.ui.notices import notify
from ocelot.tasks.ui.progress import ProgressBars
from ocelot.tasks.workers.supervisor import Launcher, split, supervise
from ocelot_data.dataset.entry import stem
from ocelot_data.dataset.shard import EpisodeCounter
from ocelot_data.errors import InputError

if TYPE_CHECKING:
    from ocelot.tasks.workers.cluster import Cluster

_POLL_S = 1.0


@task(name="shard", task_run_name="episodes {first} to {last}", cache_policy=NO_CACHE)
def run_shard(
    job: Job, launcher: Launcher, cluster: "Cluster | None", first: int, last: int
) -> dict[int, str]:
    logger = get_run_logger()
    if cluster:
        failures = cluster.supervise(job, launcher, logger.log)
    else:
        failures = supervise(job, launcher, logger.warning)
    logger.info("made %d of %d episodes", len(job.numbers) - len(failures), len(job.numbers))
    return failures


def collect_shards(plan: Plan) -> dict[int, str]:
    """Make the pending episodes, and return those that failed with the cause.

    Once this has ended, no worker can add to the run's folder, even on a host that was cut off.
    """
    settings, shard = plan.settings, plan.workspace.shard
    with ExitStack() as stack:
        stack.callback(shard.seal)
        if not plan.pending:
            return {}
        # Files that the plan rejected must not pass for finished when one host takes over from another.
        shard.remove(map(stem, plan.pending))
        launcher, counter = Launcher(settings, str(flow_run.id)), EpisodeCounter(shard)
        cluster = stack.enter_context(_connect(settings.dask)) if settings.dask else None
        if cluster:
            threads = cluster.wait_for_threads()
            workers = settings.workers or threads
        else:
            launcher.starter()  # Builds a missing image once, not once for each shard.
            workers = settings.worker_count
        # Dask has its own queue, and needs every shard in it to use hosts that join later.
        runner: TaskRunner[Any] = ThreadPoolTaskRunner(None if cluster else workers)
        stack.enter_context(runner)
        progress = stack.enter_context(ProgressBars("Collecting", len(plan.pending), plan.task.usual_length))
        # The runner waits for its tasks as it closes, so the lifeline must be cut before that.
        job = plan.job(stack.enter_context(lifeline.hold(plan.workspace.folder)))
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        parts = split(job, workers)
        for part in parts:
            span = {"first": part.numbers[0], "last": part.numbers[-1]}
            future = runner.submit(run_shard, {"job": part, "launcher": launcher, "cluster": cluster, **span})
            future.add_done_callback(lambda _, future=future: ended.put(future))
        failures: dict[int, str] = {}
        left = len(parts)
        while left:
            with suppress(queue.Empty):
                failures |= ended.get(timeout=_POLL_S).result()
                left -= 1
            progress.reach(counter.read())
            if _cancelled():
                raise CancelledRun("cancelled; the same settings and output resume it")
            if cluster and left:
                cluster.check()
    return failures


def _connect(address: str) -> "Cluster":
    try:
        from ocelot.tasks.workers.cluster import Cluster
    except ImportError as error:
        raise InputError("`dask` needs Ocelot's `dask` extra; install it here and on the cluster") from error
    return Cluster(address, notify)


def _cancelled() -> bool:
    """Whether Cancel was pressed in Prefect's UI. A run started from a terminal has to ask."""
    with suppress(httpx.HTTPError), get_client(sync_client=True) as client:
        state = client.read_flow_run(flow_run.id).state
        return bool(state and (state.is_cancelling() or state.is_cancelled()))
    return False
