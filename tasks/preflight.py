"""Checks that reject a run before any frame is rendered."""

import shutil
from collections import Counter
from pathlib import Path

from rich.filesize import decimal

from ocelot.simulation.settings import Settings
from ocelot.simulation.task import RobotTask
from ocelot_data.atomic import occupied
from ocelot_data.dataset.entry import number
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.source import Source
from ocelot_data.errors import InputError


def prepare(settings: Settings, evaluating: bool = False) -> RobotTask:
    """Check that the runner, the engine, the settings and the assets can do the job."""
    if settings.gpu and settings.runner != "docker":
        raise InputError("`gpu` applies to containers; add --runner docker, or set OCELOT_GPU=1 instead")
    if settings.commit and not (settings.push or evaluating):
        raise InputError("`commit` records a pushed version; add --no-commit, or let it push")
    task = settings.open_task(evaluating)
    if settings.runner == "docker" and task.runs_checkpoint:
        raise InputError("Docker workers have no LeRobot to run a checkpoint; use --runner process")
    # On a cluster, the engine and Docker need only be where the shards run.
    if settings.runner == "docker" and not settings.dask:
        from ocelot.tasks.workers.containers import connect

        connect()
    elif not settings.dask:
        task.require_engine()
    task.require_feasible()
    return task


def for_workers(settings: Settings) -> Settings:
    """Return the settings with absolute library paths, which are the same inside a container."""
    assets = (
        name if name == "builtin" else str(Path(name).expanduser().resolve()) for name in settings.assets
    )
    footage = settings.footage and str(Path(settings.footage).expanduser().resolve())
    return settings.model_copy(update={"assets": tuple(assets), "footage": footage})


def kept_episodes(dataset: Folder, source: Source, episodes: int) -> set[int]:
    """The numbers of this run's episodes that the output already holds. Raises if it holds anything else."""
    if not dataset.exists():
        if occupied(dataset.root):
            raise InputError(f"{dataset.root} exists and is not a dataset; choose another --output")
        return set()
    metadata, way_out = dataset.metadata(), "choose another --output, or delete it"
    if metadata.settings is None:
        raise InputError(f"{dataset.root} is a subset, or a merge of several runs; {way_out}")
    if (made := metadata.settings.get("task")) and made != source.settings["task"]:
        raise InputError(
            f"{dataset.root} is a dataset of `{made}`, not `{source.settings['task']}`; {way_out}"
        )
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
            remedy = "use --frames jpeg (an eighth of the size), " if settings.recipe.frames == "raw" else ""
            raise InputError(
                f"this run needs {decimal(needed)} on the disk of {folder}, and {decimal(free)} is free; "
                f"{remedy}ask for fewer --episodes, or free some space"
            )
