"""A Dask cluster whose hosts are containers, each with its own address. Dask's settings are its defaults."""

import os
import re
import time

import pytest

from ocelot.simulation.following.assets import builtin_folder
from tests.support.cluster import PACE_FOLDER, Containers, Pace
from tests.support.datasets import make_dataset
from tests.support.terminal import ROOT, digests
from tests.support.waiting import until

pytestmark = pytest.mark.real
HOSTS = ("survivor", "cut-off", "killed")
SHARD, OUTAGE_S = 8, 30
SETTINGS = {"episodes": 3 * SHARD, "seconds": 0.4, "frames": "jpeg", "driver": "tests.support.cluster:Paced"}


def contents(dataset):
    """Every file, hidden ones too. Only the time at which a dataset was made may differ."""
    metadata = re.sub(r'"created": ".*"', "", (dataset / "metadata.json").read_text())
    return digests(dataset, "**/*") | {"metadata.json": metadata}


def test_a_killed_host_and_one_cut_off_for_30_s_change_no_byte(terminal, tmp_path):
    (pacing := terminal.folder / "pacing").mkdir()
    survivor, cut_off, killed = paces = [Pace(pacing, host) for host in HOSTS]
    terminal.env["PYTHONPATH"] = os.pathsep.join([str(ROOT / "src"), str(ROOT)])
    variables = {
        name: value
        for name, value in terminal.env.items()
        if name.startswith(("PYTHONPATH", "OCELOT_CACHE", "OPENBLAS_"))
    }
    readable = [ROOT, builtin_folder().parent]
    with Containers(terminal.folder, readable, variables | {PACE_FOLDER: str(pacing)}) as cluster:
        scheduler = cluster.start("scheduler", "scheduler", "--no-dashboard")
        address = f"tcp://{cluster.address(scheduler)}:8786"
        until(lambda: b"Scheduler at" in scheduler.logs(), "the scheduler listens", 200)
        hosts = {name: cluster.start(name, "worker", address, "--nthreads", "1") for name in HOSTS}
        assert len({cluster.address(host) for host in hosts.values()}) == 3
        expected = make_dataset(tmp_path / "alone", **SETTINGS)
        until(lambda: all(b"Registered to" in host.logs() for host in hosts.values()), "hosts join", 200)

        # No Prefect server is set up, so the run starts one on loopback, where no host can reach it.
        flags = " ".join(f"--{name} {value}" for name, value in SETTINGS.items())
        run = terminal.start(f"ocelot collect --dask {address} --no-push {flags}")

        def advance(pace, finished):
            """Let a host finish so many episodes in all, and wait until it is inside the next."""
            pace.allow(finished)
            until(lambda: pace.count("begun") > finished or run.poll() is not None, "a host goes on", 200)
            assert run.poll() is None, run.communicate()[0]

        for pace in paces:
            advance(pace, 2)
        assert len(terminal.unfinished()) == 3 * 2

        # One host dies inside its third episode. The survivor ends its own shard, and takes that one over.
        hosts["killed"].kill()
        advance(survivor, SHARD)

        # Another loses the network inside its third episode, and still writes to the shared folder.
        cluster.network.disconnect(hosts["cut-off"])
        outage_ends = time.monotonic() + OUTAGE_S
        advance(cut_off, 4)
        assert len(terminal.unfinished()) == SHARD + 4 + 2

        # The survivor makes only what the killed host had not. Then Dask gives it the last shard too.
        advance(survivor, SHARD + (SHARD - 2))
        assert len(terminal.unfinished()) == SHARD + 4 + SHARD

        # Two hosts have now begun the same episode. Both are let go when the network is back.
        time.sleep(max(0, outage_ends - time.monotonic()))
        cluster.network.connect(hosts["cut-off"])
        for pace in paces:
            pace.allow(3 * SHARD)
        terminal.finish(run)
        assert killed.count("released") == 2

    assert contents(terminal.folder / "dataset") == contents(expected)
    assert not (terminal.folder / ".dataset.work/shard").exists()
