"""What a run does when its Dask cluster fails. The cluster is real, and runs in this process."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from distributed import LocalCluster

from ocelot.simulation.settings import validated
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.collection import fill_shard
from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers import cluster as module
from ocelot.tasks.workers.cluster import Cluster
from ocelot.tasks.workers.supervisor import Launcher, Stopped
from ocelot_data.dataset.shard import Shard
from ocelot_data.errors import InputError
from tests.support.waiting import until

pytestmark = pytest.mark.real
SETTINGS = validated({"episodes": 3, "seconds": 0.2, "frames": "jpeg"})
LAUNCHER = Launcher(SETTINGS, "test")


@pytest.fixture
def dask():
    """With no workers yet."""
    loopback = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **loopback) as started:
        yield started


@pytest.fixture
def messages():
    return []


@pytest.fixture
def cluster(dask, messages):
    with Cluster(dask.scheduler_address, messages.append) as connected:
        yield connected


@pytest.fixture
def job(tmp_path):
    with lifeline.hold(tmp_path) as line:
        yield Job(settings=SETTINGS, numbers=range(3), shard=tmp_path / "shard", lifeline=line)


@pytest.fixture
def queued(dask, cluster, job):
    """The future of a job that is waiting for a worker."""
    with ThreadPoolExecutor() as pool:
        future = pool.submit(cluster.supervise, job, LAUNCHER, print)
        until(lambda: dask.scheduler.tasks)
        yield future
        job.lifeline.unlink(missing_ok=True)


def test_a_host_keeps_whole_episodes_and_remakes_a_damaged_one(dask, cluster, job, messages):
    list(fill_shard(SETTINGS, job.shard))
    damaged = Shard(job.shard).path("ep_000001")
    whole = damaged.read_bytes()
    damaged.write_bytes(whole[:100])
    dask.scale(1)
    assert cluster.supervise(job, LAUNCHER, lambda *message: messages.append(message)) == {}
    ((level, text),) = messages
    assert level == logging.INFO and text.endswith(": making 1 of 3 episodes")
    assert damaged.read_bytes() == whole


def test_a_run_waits_for_workers_but_not_for_ever(dask, cluster, messages, monkeypatch):
    assert (cluster.check(), cluster.check(), len(messages)) == (0, 0, 1)
    dask.scale(1)
    assert cluster.wait_for_threads() == 1
    dask.scale(0)
    until(lambda: not cluster.check())
    assert len(messages) == 2
    monkeypatch.setattr(module, "NO_WORKERS_LIMIT_S", 0.1)
    with pytest.raises(InputError, match=r"no workers .* the same command resumes"):
        cluster.wait_for_threads()


def test_a_queued_shard_ends_with_its_run(queued, job):
    job.lifeline.unlink()
    assert isinstance(queued.exception(60), Stopped)


def test_a_lost_scheduler_ends_the_run(dask, cluster, queued):
    dask.close()
    with pytest.raises(InputError, match="lost the Dask scheduler"):
        queued.result(60)
    with pytest.raises(InputError, match="lost the Dask scheduler"):
        cluster.check()


def test_a_shard_that_loses_too_many_workers_lists_its_episodes(dask, cluster, job, monkeypatch):
    def lose_this_worker(*_):
        dask.sync(dask.scheduler.remove_worker, module.get_worker().address, stimulus_id="test", close=False)

    monkeypatch.setattr(module, "supervise", lose_this_worker)
    dask.scale(4)
    failures = cluster.supervise(job, LAUNCHER, print)
    assert failures == dict.fromkeys(range(3), "Dask gave up on its shard after losing 4 workers")


def test_a_host_that_does_not_see_the_runs_lock_is_named(dask, cluster, job, monkeypatch):
    monkeypatch.setattr(
        lifeline, "is_cut", lambda _: threading.current_thread() is not threading.main_thread()
    )
    dask.scale(1)
    with pytest.raises(InputError, match=r"the Dask host \S+ does not share .* --output"):
        cluster.supervise(job, LAUNCHER, print)
