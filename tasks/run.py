"""One collection, from the checks before it starts to the summary at its end. Knows nothing of Prefect."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from ocelot_data.atomic import DRAFT_SUFFIX
from ocelot_data.entry import number, stem
from ocelot_data.gates.verdict import Verdict
from ocelot_data.shard import ShardPlan
from simulation.collection import finished
from simulation.forecast import episode_bytes
from simulation.recording import source
from simulation.settings import Settings
from simulation.worker import Job
from tasks import preflight
from tasks.workspace import Workspace

if TYPE_CHECKING:
    from tasks.versioning.publishing import Publisher, Version
    from tasks.versioning.reproducing import Reproduction

_LISTED = 10


class Run:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.workspace = Workspace(settings.output)
        self.dataset = self.workspace.dataset
        self.publisher: Publisher | None = None
        """None if this run does not push."""
        self.reproduction: Reproduction | None = None
        """None unless `dvc repro` started this run."""
        self.pending: list[int] = []
        self.failures: dict[int, str] = {}
        self.verdict: Verdict | None = None
        self.report: Path | None = None
        self.version: Version | None = None
        self._notes: list[str] = []
        self._started = time.monotonic()

    def plan(self) -> None:
        """Find what is left to make, and refuse now whatever would fail later. Claim the workspace first."""
        settings, shard = self.settings, self.workspace.shard
        planner = preflight.prepare(settings)
        made_by = source(settings, planner, self.dataset.root)
        self._notes += [f"Left out `{label}`: {why}." for label, why in made_by.labels_left_out.items()]
        plan = ShardPlan(source=made_by, episodes=settings.episodes)
        reproduction = self.reproduction = self._open_reproduction()
        shard.require_resumable(plan)
        damaged = reproduction.make_room() if reproduction else set()
        kept = preflight.kept_episodes(self.dataset, made_by, settings.episodes) - damaged
        if settings.push and not reproduction:
            from tasks.versioning.publishing import Publisher

            self.publisher = Publisher(self.workspace, settings, self._notes.append)
        shard.begin(plan)
        for remains in shard.folder.glob(f"episodes/.*{DRAFT_SUFFIX}"):
            remains.unlink()
        waiting = {number(e.episode) for e in finished(shard) if not reproduction or reproduction.can_keep(e)}
        self.pending = sorted(set(range(settings.episodes)) - kept - waiting)

        size, versioner = episode_bytes(settings.recipe), self.publisher or reproduction
        copies = dict.fromkeys(
            versioner.copies() if versioner else (), (settings.episodes - len(kept)) * size
        )
        preflight.require_space({self.dataset.root: len(self.pending) * size} | copies, settings)
        if self.publisher:
            self.publisher.require_remote()

    def _open_reproduction(self) -> "Reproduction | None":
        if "DVC_STAGE" not in os.environ:
            return None
        from tasks.versioning.reproducing import Reproduction

        return Reproduction(self.workspace, self.settings, self._notes.append)

    def job(self, lifeline: Path) -> Job:
        return Job(
            recipe=self.settings.recipe,
            assets=preflight.absolute_assets(self.settings),
            numbers=tuple(self.pending),
            shard=self.workspace.shard.folder,
            lifeline=lifeline,
            # What another machine wrote is judged as it reads from here.
            memory=None if self.settings.dask else self.workspace.memory,
        )

    @property
    def succeeded(self) -> bool:
        return not self.failures and self.verdict is not None and self.verdict.passed

    def summary(self) -> str:
        lines = list(self._notes)
        if self.failures:
            lines.append(
                f"Completed with failures: {len(self.failures)} of {self.settings.episodes} episodes."
            )
            lines += [f"  {stem(n)}: {cause}" for n, cause in sorted(self.failures.items())[:_LISTED]]
            lines.append(f"All are listed in {_shown(self.dataset.beside('failures.json'))}.")
            lines.append(
                "Nothing was pushed. The other episodes are kept, and the same command retries these."
            )
        if self.verdict:
            figures, failed = self.verdict.statistics, self.verdict.failed
            lines.append(
                f"Dataset  {_shown(self.dataset.root)}: {figures.episodes:,} episodes "
                f"({len(self.pending):,} new), {figures.frames:,} frames, {decimal(figures.bytes)}, "
                f"in {time.monotonic() - self._started:.0f} s"
            )
            if self.settings.driver != "oracle":
                taken = sum(entry.driver == "oracle" for entry in self.verdict.entries)
                lines.append(
                    f"Driver   {self.settings.driver}; the oracle drove {taken:,} of the episodes, "
                    "in which the policy's path would have made a label false"
                )
            lines.append(f"Gates    {self.verdict.headline}" + "; nothing was pushed" * bool(failed))
            for gate in failed:
                lines += [
                    f"  {gate.name}: {gate.shown}; {gate.rule}",
                    *(f"    {c}" for c in gate.causes(_LISTED)),
                ]
        if self.report:
            lines.append(f"Report   {_shown(self.report)}")
        if version := self.version:
            lines.append(f"Pushed   {version.md5} to {version.remote} ({version.files_pushed:,} files sent)")
            pointer = _shown(version.pointer)
            lines.append(
                f"Commit {pointer} to Git to keep this version."
                if version.in_git
                else f"Keep {pointer} and the .dvc folder that it belongs to: no Git repository holds them."
            )
        return "\n".join(lines)


def _shown(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
