"""Datasets that are the output of a `dvc.yaml` stage. `dvc.lock` must record what really made them."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from ocelot.robot.config.typed_values import DEFAULT_FILE
from ocelot.simulation.settings import Settings, load_settings, read_file
from ocelot.simulation.version import PACKAGES, ROOT, code_version, version_of
from ocelot.simulation.worker.collection import plan_shard
from ocelot.tasks.preflight import kept_episodes
from ocelot.tasks.versioning.objects import Listing
from ocelot.tasks.versioning.repository import Stage, Tracked
from ocelot_data.atomic import atomically
from ocelot_data.dataset.folder import Folder
from ocelot_data.errors import InputError

_PLAIN_COLLECT = re.compile(
    r"(\w+=\S*\s+)*(\S*/)?ocelot collect(\s+--(config|output)[ =]([^\s;&|'\"]+|'[^']*'))*\s*"
)


def settings_file(stage: Stage) -> Path | None:
    """The file that holds all of the stage's settings. None if its command has other flags, or does more."""
    if not _PLAIN_COLLECT.fullmatch(stage.command):
        return None
    words = shlex.split(stage.command.replace("--config=", "--config "))
    return stage.folder / (words[words.index("--config") + 1] if "--config" in words else DEFAULT_FILE)


def code_of(stage: Stage) -> str:
    """The version of the code that the stage depends on, as its files now stand."""
    in_checkout = all(stage.folder / package in stage.deps for package in PACKAGES)
    return version_of([stage.folder / package for package in PACKAGES] if in_checkout else PACKAGES.values())


def require_running_code(stage: Stage) -> None:
    if code_of(stage) != code_version():
        raise InputError(
            f"the code that is running, from {ROOT}, is not the code that the stage `{stage.name}` now "
            f"depends on; install {stage.folder} if that is another copy, and run `dvc repro` again"
        )


def made_by(dataset: Folder, settings: Settings) -> bool:
    """Whether the dataset is all or a prefix of what these settings make with the current assets."""
    try:
        now = plan_shard(settings.open_task(), settings.episodes, dataset.root).source
        return len(kept_episodes(dataset, now, settings.episodes)) > 0
    except InputError:
        return False


def is_result_of(dataset: Folder, stage: Stage) -> bool:
    """Whether `dvc repro` would make exactly this dataset now."""
    try:
        filed = load_settings(settings_file(stage))
    except InputError:
        return False
    return (
        Path.cwd() == stage.folder  # Paths in the settings are relative to it.
        and not filed.grow
        and dataset.table()["code_version"].to_pylist() == [code_of(stage)] * filed.episodes
        and made_by(dataset, filed)
    )


def can_vouch_for_earlier_episodes(settings: Settings) -> bool:
    """False if the run uses a user's own policy or task, since the version of that code is not recorded."""
    return not settings.runs_user_code


def lock_file(output: Tracked) -> Path:
    return output.declared_in.with_suffix(".lock")


def record_unvouched(output: Tracked, listing: Listing, settings: Settings) -> None:
    """Write the version to `dvc.lock` with the actual settings and no dependencies, so the stage is stale.

    `dvc commit` is not used: it would first record the current code and parameters as having made the
    dataset, and an interruption could leave that false record in place.
    """
    stage = output.stage
    assert stage
    yaml, path = YAML(), lock_file(output)
    lock = (yaml.load(path) if path.exists() else None) or {"schema": "2.0", "stages": {}}

    entry: dict[str, Any] = {"cmd": stage.command}
    if (config := settings_file(stage)) and config in stage.params:
        entry["params"] = {os.path.relpath(config, stage.folder): _effective_params(config, settings)}
    size = sum((output.path / name).stat().st_size for name in listing.files)
    figures = {"hash": "md5", "md5": listing.md5, "size": size, "nfiles": len(listing.files)}
    entry["outs"] = [{"path": os.path.relpath(output.path, stage.folder), **figures}]
    lock["stages"][stage.name] = entry
    with atomically(path) as draft:
        yaml.dump(lock, draft)


def _effective_params(config: Path, settings: Settings) -> dict[str, Any]:
    """The settings file's values, updated with those that command-line flags overrode."""
    deciding = {*type(settings.recipe).model_fields, "task", "episodes", "assets", "footage"}
    used = {name: value for name, value in settings.flat().items() if name in deciding}
    try:
        filed = load_settings(config).flat()
    except InputError:
        return used
    return read_file(config) | {name: value for name, value in used.items() if value != filed.get(name)}
