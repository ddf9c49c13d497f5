"""Working out what a run has left to make, before it starts. Independent of Prefect."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ocelot.simulation.registry import BUILT_IN
from ocelot.simulation.settings import Settings
from ocelot.simulation.task import RobotTask
from ocelot.simulation.worker.collection import finished, plan_shard
from ocelot.simulation.worker.job import Job
from ocelot.tasks import preflight
from ocelot.tasks.growth import Growth
from ocelot.tasks.workspace import Workspace
from ocelot_data.dataset.entry import number

if TYPE_CHECKING:
    from ocelot.tasks.versioning.publishing import Publisher
    from ocelot.tasks.versioning.reproducing import Reproduction


@dataclass(frozen=True)
class Plan:
    settings: Settings
    workspace: Workspace
    task: RobotTask
    pending: list[int] = field(repr=False)
    """The episodes that are still to be made."""
    versioner: "Publisher | Reproduction | None"
    """What records the dataset: a `Reproduction` under `dvc repro`, and None if this run does not push."""
    notes: list[str]
    """Messages for the run's summary."""
    started: float
    """The start time, from `time.monotonic`."""

    @property
    def memory(self) -> Path | None:
        """The folder that records passed files.

        None for a user's task, whose gates could change undetected.
        """
        return self.workspace.memory if self.settings.task in BUILT_IN else None

    @property
    def warning(self) -> str | None:
        return push_warning(self.task) if self.versioner else None

    def job(self, lifeline: Path) -> Job:
        return Job(
            settings=preflight.for_workers(self.settings),
            numbers=tuple(self.pending),
            shard=self.workspace.shard.folder,
            lifeline=lifeline,
            # Files written by another machine are checked here, not by the worker.
            memory=None if self.settings.dask else self.memory,
        )


def push_warning(task: RobotTask) -> str | None:
    """A privacy warning to show before pushing frames of real people, or None."""
    if not (source := task.real_people()):
        return None
    return (
        f"The frames show real people, from {source}, and whoever can read the DVC remote will see them. "
        "To keep them here, stop this run and use --no-push."
    )


def make_plan(settings: Settings, workspace: Workspace) -> Plan:
    """Find what is left to make, and fail early on anything that would fail later.

    The caller must have claimed the workspace.
    """
    started, dataset, shard = time.monotonic(), workspace.dataset, workspace.shard
    task, growth = preflight.prepare(settings), Growth(workspace)
    settings = growth.sized(settings)
    record = plan_shard(task, settings.episodes, dataset.root)
    notes = [f"Left out `{label}`: {why}." for label, why in record.source.labels_left_out.items()]
    publisher = reproduction = None
    if "DVC_STAGE" in os.environ:
        from ocelot.tasks.versioning.reproducing import Reproduction

        reproduction = Reproduction(workspace, settings, notes.append)
    shard.require_resumable(record)
    damaged = reproduction.make_room(notes.append) if reproduction else set()
    kept = preflight.kept_episodes(dataset, record.source, settings.episodes) - damaged
    if settings.push and not reproduction:
        from ocelot.tasks.versioning.publishing import Publisher

        publisher = Publisher(workspace, settings, notes.append)
    shard.begin(record)
    waiting = {number(e.episode) for e in finished(shard) if not reproduction or reproduction.can_keep(e)}
    pending = sorted(set(range(settings.episodes)) - kept - waiting)

    size, versioner = task.episode_bytes, publisher or reproduction
    copies = dict.fromkeys(versioner.copies() if versioner else (), (settings.episodes - len(kept)) * size)
    preflight.require_space({dataset.root: len(pending) * size} | copies, settings)
    if publisher:
        publisher.require_remote()
    if settings.grow:
        growth.begin()
    return Plan(settings, workspace, task, pending, versioner, notes, started)
