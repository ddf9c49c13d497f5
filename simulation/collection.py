"""Filling a shard with episodes."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import cv2

from ocelot_data.entry import Entry, intact, number
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched
from ocelot_data.shard import Shard, ShardPlan
from simulation.assets import open_library
from simulation.engines import open_engine
from simulation.planner import Planner
from simulation.recording import load_driver, record, source
from simulation.settings import Settings


def make_episodes(
    planner: Planner, shard: Shard, numbers: Sequence[int], rescue: bool = True
) -> Iterator[Entry]:
    """Yields each episode's row once it is safely in the shard."""
    driver, size = load_driver(planner.recipe.driver)
    with open_engine(planner.recipe.engine, size) as engine:
        for scenario in map(planner.scenario, numbers):
            scene = scenario.layout.scene(planner.library)
            yield shard.add(scenario.index, *record(engine, planner.recipe, scenario, scene, driver, rescue))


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
    planner, shard = Planner(settings.recipe, open_library(settings.assets)), Shard(folder)
    planner.require_room()
    shard.begin(ShardPlan(source=source(settings, planner, folder), episodes=settings.episodes))
    numbers = range(settings.episodes * index // count, settings.episodes * (index + 1) // count)
    missing = sorted(set(numbers) - {number(entry.episode) for entry in finished(shard)})
    return progress(make_episodes(planner, shard, missing), len(missing))
