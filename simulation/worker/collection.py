"""Filling a shard with episodes."""

import socket
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path

import cv2

from ocelot.simulation.settings import Settings
from ocelot.simulation.task import RobotTask
from ocelot.simulation.version import code_version
from ocelot_data.dataset.entry import Entry, intact, number, stem
from ocelot_data.dataset.shard import Shard, ShardPlan
from ocelot_data.dataset.source import Source, relative_assets
from ocelot_data.errors import InputError
from ocelot_data.gates.inspection import Inspector
from ocelot_data.progress import Progress, unwatched


def plan_shard(task: RobotTask, episodes: int, dataset: Path) -> ShardPlan:
    """The record of a run, for the dataset or shard at this path."""
    source = Source(
        code_version=code_version(),
        assets=relative_assets(task.assets, dataset),
        settings={"task": task.name} | task.recorded_recipe(),
        **asdict(task.origin()),
    )
    return ShardPlan(source=source, features=task.features, episodes=episodes)


def require_same_assets(task: RobotTask, shard: Shard) -> None:
    """Episodes made from other pictures than the dataset records could not be replayed."""
    if task.origin().asset_digest != shard.plan().source.asset_digest:
        raise InputError(
            f"the assets on {socket.gethostname()} are not the ones that this run began with; leave them "
            "unchanged during a run, and on several machines set OCELOT_CACHE to one shared folder"
        )


def make_episodes(task: RobotTask, shard: Shard, numbers: Sequence[int]) -> Iterator[Entry]:
    """Yields each episode's row once it is safely in the shard."""
    inspector = Inspector(task.features, task.gates)
    with closing(task):
        for index in numbers:
            signals, content = task.make(index)
            entry = inspector.describe(stem(index), signals, content)._replace(code_version=code_version())
            shard.add(entry, content)
            del content  # A long episode must not be in memory while the next is made.
            yield entry


def finished(shard: Shard) -> list[Entry]:
    """The episodes that an earlier run left whole. A power cut can leave a file's name without its bytes."""
    return [entry for entry in shard.entries() if intact(shard.path(entry.episode), entry)]


def fill_shard(
    settings: Settings, folder: Path, index: int = 0, count: int = 1, progress: Progress = unwatched
) -> Iterable[Entry]:
    """Make what is missing of shard `index` of `count`, in this process."""
    if not 0 <= index < count:
        raise InputError(f"there is no shard {index} of {count}; --index runs from 0 to --count less one")
    cv2.setNumThreads(0)
    task, shard = settings.open_task(), Shard(folder)
    task.require_feasible()
    shard.begin(plan_shard(task, settings.episodes, folder))
    numbers = range(settings.episodes * index // count, settings.episodes * (index + 1) // count)
    missing = sorted(set(numbers) - {number(entry.episode) for entry in finished(shard)})
    return progress(make_episodes(task, shard, missing), len(missing))
