"""Closed-loop evaluation: a collection on held-out scenes in which the policy has the camera to itself."""

import tempfile
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import islice
from pathlib import Path

import numpy as np

from ocelot_data.annotation import annotated, require_mp4, write_video
from ocelot_data.episode import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched
from ocelot_data.shard import Odometer, Shard, ShardPlan
from robot.rig import RATE_HZ
from simulation import lifeline
from simulation.recording import source
from simulation.scoring import SETTLING_S, Scorecard, trial
from simulation.settings import Kicks, Settings
from simulation.worker import Job
from tasks import preflight
from tasks.supervisor import Launcher, split, supervise

EPISODES = 48


def evaluate(
    settings: Settings,
    video: Path | None = None,
    warn: Callable[[str], object] = str,
    run: str = "",
    progress: Progress = unwatched,
) -> Scorecard:
    """Score `settings.driver` on the first `settings.episodes` scenarios of the test split, without kicks.

    `run` labels the containers.
    """
    if settings.length <= SETTLING_S * RATE_HZ:
        raise InputError(f"the first {SETTLING_S:g} s of an episode are not scored; give more --seconds")
    if video:
        require_mp4(video)
    settings = settings.model_copy(update={"kicks": Kicks(enabled=False), "frames": "jpeg", "dask": ""})
    planner, launcher = preflight.prepare(settings), Launcher(settings, run or uuid.uuid4().hex)
    launcher.starter()
    with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch:
        shard = Shard(Path(scratch, "shard"))
        shard.begin(ShardPlan(source=source(settings, planner, shard.folder), episodes=settings.episodes))
        with ThreadPoolExecutor(settings.worker_count) as pool, lifeline.hold(Path(scratch)) as line:
            job = Job(
                recipe=settings.recipe,
                assets=preflight.absolute_assets(settings),
                numbers=tuple(islice(planner.indices("test"), settings.episodes)),
                shard=shard.folder,
                lifeline=line,
                rescue=False,
            )
            odometer = Odometer(shard)
            running = {
                pool.submit(supervise, part, launcher, warn) for part in split(job, settings.worker_count)
            }
            list(progress(_episodes(running, odometer), settings.episodes))
        trials = []
        first_of_label: dict[str, Path] = {}
        for entry in shard.entries():
            first_of_label.setdefault(entry.label, shard.path(entry.episode))
            with EpisodeFile(shard.path(entry.episode)) as file:
                trials.append(trial(file.signals()))
        if video:
            write_video(video, _pictures(list(first_of_label.values())), RATE_HZ)
    return Scorecard.of(trials)


def _episodes(running: set[Future[dict[int, str]]], odometer: Odometer) -> Iterator[int]:
    """Counts them as they end. A score that left one out would flatter the policy, so a failure is fatal."""
    counted = 0
    while running:
        ended, running = wait(running, timeout=0.2)
        for shard in ended:
            for number, cause in shard.result().items():
                raise InputError(f"episode {number} failed ({cause}); mend the policy or the engine")
        yield from range(counted, counted := odometer.read())


def _pictures(paths: list[Path]) -> Iterator[np.ndarray]:
    for path in paths:
        with EpisodeFile(path) as file:
            yield from annotated(file)
