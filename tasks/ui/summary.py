"""The summary printed at the end of a run."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

from rich.filesize import decimal

from ocelot.tasks.planning import Plan
from ocelot_data.dataset.entry import stem
from ocelot_data.gates.verdict import Verdict
from ocelot_data.words import counted

if TYPE_CHECKING:
    from ocelot.tasks.versioning.publishing import Version

_MOST_LISTED = 10


def of_failures(plan: Plan, failures: dict[int, str], listing: Path) -> str:
    lines = [
        *plan.notes,
        f"Completed with failures: {len(failures)} of {plan.settings.episodes} episodes.",
        *(f"  {stem(number)}: {cause}" for number, cause in sorted(failures.items())[:_MOST_LISTED]),
        f"All are listed in {_short_path(listing)}.",
        "Nothing was pushed. The other episodes are kept, and the same command retries these.",
    ]
    return "\n".join(lines)


def of_dataset(plan: Plan, verdict: Verdict, report: Path, version: "Version | None" = None) -> str:
    figures = verdict.statistics
    lines = [
        *plan.notes,
        *(version.notes if version else ()),
        f"Dataset  {_short_path(plan.workspace.dataset.root)}: {counted(figures.episodes, 'episode')} "
        f"({len(plan.pending):,} new), {figures.frames:,} frames, {decimal(figures.bytes)}, "
        f"in {time.monotonic() - plan.started:.0f} s",
        *plan.task.remarks(verdict.entries),
        f"Gates    {verdict.headline}" + ("" if verdict.passed else "; nothing was pushed"),
    ]
    for gate in verdict.failed:
        lines += [
            f"  {gate.name}: {gate.shown}; {gate.rule}",
            *(f"    {c}" for c in gate.causes(_MOST_LISTED)),
        ]
    lines.append(f"Report   {_short_path(report)}")
    if version and version.remote:
        lines += [
            f"Pushed   {version.md5} to {version.remote} ({version.files_pushed:,} files sent)",
            _git_status_line(version),
        ]
    return "\n".join(lines)


def _git_status_line(version: "Version") -> str:
    pointer = _short_path(version.pointer)
    if version.commit:
        return f"Git      {version.commit} records this version, in {pointer}"
    if version.in_git:
        return f"Commit {pointer} to Git to keep this version."
    return f"Keep {pointer} and the .dvc folder that it belongs to: no Git repository holds them."


def _short_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
