"""What a run shows in the Prefect UI."""

import re
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from prefect.artifacts import create_image_artifact, create_markdown_artifact

from ocelot_data.report.page import Report
from ocelot_data.words import counted

if TYPE_CHECKING:
    from ocelot.tasks.versioning.publishing import Version

_MOST_ROWS = 200


def as_text(text: str) -> str:
    """Escape `text` for Markdown, by replacing possible markup with character references."""
    return re.sub(r"[^\w ,%–≥≤-]|_", lambda match: f"&#{ord(match[0])};", text)


def markdown_table(rows: Sequence[Mapping[str, str]]) -> str:
    lines = [
        list(rows[0]),
        ["---"] * len(rows[0]),
        *([as_text(cell) for cell in row.values()] for row in rows),
    ]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def show_table(key: str, description: str, rows: Sequence[Mapping[str, str]]) -> None:
    create_markdown_artifact(markdown_table(rows), key, as_text(description))


def show_report(report: Report) -> None:
    show_table("gates", f"Gates: {report.verdict.headline}", [gate.row() for gate in report.verdict.gates])
    create_image_artifact(report.plots.uri, "plots", "The actions, and the dataset's balance")
    if report.samples:
        create_image_artifact(report.sheet().uri, "samples", "A frame of each label")
        rows = [{"label": s.label, "episode": s.episode, "command": s.cmd} for s in report.samples]
        show_table("commands", "Sample commands", rows)


def show_failures(causes: Mapping[str, str]) -> None:
    rows = [{"episode": episode, "cause": cause} for episode, cause in islice(causes.items(), _MOST_ROWS)]
    show_table("failures", f"{counted(len(causes), 'episode')} failed", rows)


def show_version(version: "Version") -> None:
    row = {"md5": version.md5, "remote": version.remote, "file to commit": version.pointer.name}
    show_table("dvc-version", f"DVC version {version.md5}", [row])
