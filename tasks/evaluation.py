"""Closed-loop evaluation: a collection on held-out scenes in which only the policy moves the robot."""

import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from itertools import chain
from pathlib import Path

from ocelot.simulation.settings import Settings
from ocelot.simulation.task import RobotTask, Scores
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.collection import plan_shard
from ocelot.simulation.worker.job import Job
from ocelot.tasks import preflight
from ocelot.tasks.workers.supervisor import Launcher, split, supervise
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.shard import EpisodeCounter, Shard
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched
from ocelot_data.report.movie import require_mp4, write_video

EPISODES = 48


def evaluate(
    settings: Settings,
    video: Path | None = None,
    warn: Callable[[str], object] = str,
    run: str = "",
    progress: Progress = unwatched,
) -> Scores:
    """Score the settings' policy on the first `settings.episodes` episodes of the test split.

    `run` labels the containers.
    """
    if video:
        require_mp4(video)
    recipe = settings.recipe.model_copy(update={"frames": "jpeg"})
    settings = settings.model_copy(update={"recipe": recipe, "dask": "", "footage": ""})
    task, launcher = preflight.prepare(settings, evaluating=True), Launcher(settings, run or uuid.uuid4().hex)
    numbers = task.test_episodes(settings.episodes)
    launcher.starter()
    with tempfile.TemporaryDirectory(prefix="ocelot-") as scratch:
        shard = Shard(Path(scratch, "shard"))
        shard.begin(plan_shard(task, settings.episodes, shard.folder))
        with ThreadPoolExecutor(settings.worker_count) as pool, lifeline.hold(Path(scratch)) as line:
            job = Job(
                settings=preflight.for_workers(settings),
                numbers=tuple(numbers),
                shard=shard.folder,
                lifeline=line,
                evaluating=True,
            )
            counter = EpisodeCounter(shard)
            running = {
                pool.submit(supervise, part, launcher, warn) for part in split(job, settings.worker_count)
            }
            list(progress(_episodes(running, counter), settings.episodes))
        entries = shard.entries()
        if video:
            first_of_label: dict[str, Entry] = {}
            for entry in entries:
                first_of_label.setdefault(entry.label, entry)
            films = map(task.illustrator.film, _opened(task, shard, first_of_label.values()))
            write_video(video, chain.from_iterable(films), task.features.rate_hz)
        return task.score(file.signals() for file in _opened(task, shard, entries))


def _episodes(running: set[Future[dict[int, str]]], counter: EpisodeCounter) -> Iterator[int]:
    """Yield once per finished episode. A failure is fatal, as leaving it out would inflate the score."""
    counted = 0
    while running:
        ended, running = wait(running, timeout=0.2)
        for shard in ended:
            for number, cause in shard.result().items():
                raise InputError(f"episode {number} failed ({cause}); mend the policy or the engine")
        yield from range(counted, counted := counter.read())


def _opened(task: RobotTask, shard: Shard, entries: Iterable[Entry]) -> Iterator[EpisodeFile]:
    """Open the episodes one at a time. Each is closed when the next is requested."""
    for entry in entries:
        with EpisodeFile(shard.path(entry.episode), task.features) as file:
            yield file
