"""Real worker processes, under a policy that fails."""

from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.settings import validated
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.collection import plan_shard
from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers.supervisor import Launcher, split, supervise
from ocelot_data.dataset.shard import Shard
from ocelot_data.errors import InputError
from tests.support.terminal import ROOT

SETTINGS = {"seconds": 0.2, "frames": "jpeg", "driver": "tests.support.policies:Fussy"}


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    task, shard = validated(SETTINGS).open_task(), Shard(tmp_path / "shard")
    shard.begin(plan_shard(task, 100, shard.folder))

    def run(fault, numbers, timeout_s=0):
        monkeypatch.setenv("FAULT", fault)
        settings, warnings = validated(SETTINGS | {"timeout_s": timeout_s}), []
        with lifeline.hold(tmp_path) as line:
            job = Job(settings=settings, numbers=numbers, shard=shard.folder, lifeline=line)
            return (
                supervise(job, Launcher(settings, "test"), warnings.append),
                len(warnings),
                len(shard.entries()),
            )

    run.first = lambda label: next(n for n in count() if task.planner.scenario(n).label == label)
    return run


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("raise", "ValueError: too slow for me"),
        ("crash", "killed by SIGABRT"),
        pytest.param("hang", "time limit of 3 s", marks=pytest.mark.real),
    ],
)
def test_an_episode_that_keeps_failing_is_listed_and_the_rest_are_made(run, fault, cause):
    numbers = [run.first(label) for label in ("track", "slow", "closest")]
    failures, tries, made = run(fault, numbers, timeout_s=3 if fault == "hang" else 0)
    assert (list(failures), tries, made) == ([numbers[1]], 3, 2)
    assert cause in failures[numbers[1]]


def test_a_worker_with_other_assets_than_the_run_makes_nothing(run, tmp_path):
    plan = (shard := Shard(tmp_path / "shard")).plan()
    plan.source.asset_digest = "drawn on another processor"
    shard.begin(plan)
    with pytest.raises(InputError, match="not the ones that this run began with"):
        run("raise", [run.first("track")])
    assert not shard.entries()


@pytest.mark.real
def test_a_shard_gives_up_early_when_no_worker_gets_anywhere(run):
    failures, tries, made = run("always", range(500))
    assert (len(failures), tries, made) == (500, 9, 0)


@given(total=st.integers(1, 60_000), workers=st.integers(1, 64))
def test_shards_hold_every_episode_once_in_equal_parts(total, workers):
    parts = split(Job(settings={}, numbers=range(total), shard="s", lifeline="l"), workers)
    sizes = [len(part.numbers) for part in parts]
    assert [n for part in parts for n in part.numbers] == list(range(total))
    assert min(sizes) >= max(1, max(sizes) - 1) and len(parts) >= min(total, workers)
