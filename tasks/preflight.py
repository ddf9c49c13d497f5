"""All that can be refused before a frame is drawn."""

import shutil
from collections import Counter
from pathlib import Path

from rich.filesize import decimal

from ocelot_data.atomic import occupied
from ocelot_data.entry import number
from ocelot_data.errors import InputError
from ocelot_data.folder import Folder
from ocelot_data.source import Source
from robot.policy import load_policy, names_code
from simulation.assets import open_library
from simulation.planner import Planner
from simulation.settings import Settings


def prepare(settings: Settings) -> Planner:
    """Check that the assets, the driver, the engine and the runner can do the job."""
    if settings.gpu and settings.runner != "docker":
        raise InputError("`gpu` applies to containers; add --runner docker, or set OCELOT_GPU=1 instead")
    # A user's own module is imported only by the workers.
    if settings.driver != "oracle" and not names_code(settings.driver):
        load_policy(settings.driver)
    # On a cluster, the engine and Docker need only be where the shards run.
    if settings.runner == "docker" and not settings.dask:
        from tasks.containers import connect

        connect()
    elif settings.engine == "gazebo" and not settings.dask:
        from simulation.engines.gazebo import require

        require()
    planner = Planner(settings.recipe, open_library(settings.assets))
    planner.require_room()
    return planner


def absolute_assets(settings: Settings) -> tuple[str, ...]:
    return tuple(
        name if name == "builtin" else str(Path(name).expanduser().resolve()) for name in settings.assets
    )


def kept_episodes(dataset: Folder, source: Source, episodes: int) -> set[int]:
    """What the output already holds of this run. Anything else there is refused."""
    if not dataset.exists():
        if occupied(dataset.root):
            raise InputError(f"{dataset.root} exists and is not a dataset; choose another --output")
        return set()
    metadata, way_out = dataset.metadata(), "choose another --output, or delete it"
    if metadata.settings is None:
        raise InputError(f"{dataset.root} is a merge of several runs; {way_out}")
    if differing := metadata.sources[0].differences(source):
        raise InputError(f"{dataset.root} was made with other settings: {', '.join(differing)}; {way_out}")
    listed = dataset.table()["episode"].to_pylist()
    if len(listed) > episodes:
        raise InputError(
            f"{dataset.root} holds {len(listed)} episodes, more than the {episodes} asked for; {way_out}"
        )
    return {number(episode) for episode in listed if dataset.path(episode).exists()}


def nearest_existing(path: Path) -> Path:
    return next(folder for folder in (path, *path.parents) if folder.exists())


def require_space(needs: dict[Path, int], settings: Settings) -> None:
    """Takes the bytes still to be written under each folder; folders on one disk add up."""
    wanted: Counter[int] = Counter()
    for folder, size in needs.items():
        existing = nearest_existing(folder)
        wanted[existing.stat().st_dev] += size
        if (needed := wanted[existing.stat().st_dev]) > (free := shutil.disk_usage(existing).free):
            remedy = "use --frames jpeg (an eighth of the size), " if settings.frames == "raw" else ""
            raise InputError(
                f"this run needs {decimal(needed)} on the disk of {folder}, and {decimal(free)} is free; "
                f"{remedy}ask for fewer --episodes, or free some space"
            )
