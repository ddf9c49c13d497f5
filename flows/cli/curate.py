"""Commands that browse, cut and compare datasets: `view`, `subset` and `diff`."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ocelot.flows.cli import _options as flag
from ocelot.flows.cli._display import print_table, progress_bar
from ocelot.flows.cli.export import _listed
from ocelot_data.words import counted

if TYPE_CHECKING:
    from ocelot_data.curation.diff import Difference, Snapshot

app = typer.Typer()
_MOST_LISTED = 10
_VERSION = re.compile(r"(?P<folder>.+)@(?P<revision>[^{].*)")
"""Splits FOLDER@REVISION at the last `@`, ignoring the one in a revision such as `main@{yesterday}`."""


def _names(what: str) -> Any:
    return typer.Option(metavar="A,B", help=what)


def _list_file(what: str) -> Any:
    return typer.Option(metavar="FILE", help=what)


@app.command()
def view(
    dataset: flag.DatasetPath,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="On loopback only.", show_default="any free one")
    ] = 0,
    marks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The list of marked episodes.", show_default="DATASET-marked.txt"),
    ] = None,
    run_gates: Annotated[bool, typer.Option("--check", help="Run the gates first.")] = False,
    browser: Annotated[bool, typer.Option(help="Open the page in your browser.")] = True,
    task: flag.OwnTask = None,
) -> None:
    """List, play and mark a dataset's episodes in the browser."""
    from ocelot.simulation.cache import cache_folder
    from ocelot.simulation.registry import task_of
    from ocelot_data.dataset.plain import open_folder
    from ocelot_data.gates.check import check
    from ocelot_data.gates.findings import Findings
    from ocelot_data.parallel import cores
    from ocelot_data.viewer.content import Viewer
    from ocelot_data.viewer.server import serve

    folder = open_folder(dataset)
    robot_task, findings = task_of(folder, task), Findings(cache_folder(), folder)
    viewer = Viewer(folder, robot_task.illustrator, findings, marks or folder.beside("marked.txt"))
    if run_gates:
        findings.save(check(folder, robot_task.gates, cores(), progress=progress_bar))
    serve(viewer, port, browser)


@app.command()
def subset(
    dataset: Annotated[Path, typer.Argument(metavar="IN", help="The dataset's folder.")],
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The new dataset's folder.")],
    label: Annotated[list[str] | None, _names("Keep only these labels.")] = None,
    drop_label: Annotated[list[str] | None, _names("Drop these labels.")] = None,
    split: Annotated[list[str] | None, _names("Keep only these splits.")] = None,
    drop_split: Annotated[list[str] | None, _names("Drop these splits.")] = None,
    keep: Annotated[list[Path] | None, _list_file("Keep only the episodes that it lists.")] = None,
    drop: Annotated[list[Path] | None, _list_file("Drop the episodes that it lists.")] = None,
    count: Annotated[int | None, typer.Option(metavar="N", help="Draw so many of what is left.")] = None,
    seed: Annotated[int, typer.Option(metavar="S", min=0, help="Another seed draws others.")] = 0,
) -> None:
    """Make a new dataset of some episodes, leaving the old one as it is. Files are linked."""
    from ocelot_data.curation.subset import SubsetFilter, subset
    from ocelot_data.dataset.plain import open_folder

    labels, drop_labels, splits, drop_splits = map(_listed, (label, drop_label, split, drop_split))
    choice = SubsetFilter(labels, drop_labels, splits, drop_splits, keep or (), drop or (), count, seed)
    cut = subset(open_folder(dataset), output, choice)
    print(f"{output}: {counted(cut.kept, 'episode')}; {cut.dropped:,} dropped.")


@app.command()
def diff(
    old: Annotated[str, typer.Argument(metavar="A", help="A dataset's folder, or FOLDER@REVISION.")],
    new: Annotated[str, typer.Argument(metavar="B", help="Another, such as dataset or dataset@HEAD.")],
    remote: flag.RemoteName = None,
    as_json: flag.Json = False,
) -> None:
    """Compare two datasets or DVC versions: episodes, settings and statistics. Exits 1 if they differ."""
    from ocelot_data.curation.diff import compare

    difference = compare(_snapshot(old, remote), _snapshot(new, remote))
    if as_json:
        print(json.dumps(asdict(difference), indent=2))
    else:
        _print_difference(difference)
    raise typer.Exit(1 if difference else 0)


def _snapshot(name: str, remote: str | None) -> "Snapshot":
    from ocelot_data.curation.diff import Snapshot, files_not_matching_index
    from ocelot_data.dataset.plain import open_folder

    if (version := _VERSION.fullmatch(name)) and not Path(name).exists():
        from ocelot.tasks.versioning.history import read_version

        return read_version(Path(version["folder"]), version["revision"], remote or "")
    snapshot = Snapshot.of(folder := open_folder(name))
    if strays := files_not_matching_index(folder, snapshot.entries):
        print(
            f"warning: {len(strays):,} files of {name} are missing or not as its index says, "
            f"{strays[0]} first; only the index is compared, so run `ocelot check`",
            file=sys.stderr,
        )
    return snapshot


def _print_difference(difference: "Difference") -> None:
    kinds = {
        "added": difference.added,
        "removed": difference.removed,
        "changed": [
            f"{c.old}{'' if c.old == c.new else f' → {c.new}'}: {', '.join(c.aspects) or 'other content'}"
            for c in difference.changed
        ],
        "renamed": [f"{old} → {new}" for old, new in difference.renamed.items()],
    }
    counts = ", ".join(f"{len(lines):,} {kind}" for kind, lines in kinds.items())
    print(f"Episodes: {counts}, {difference.unchanged:,} unchanged")
    for kind, lines in kinds.items():
        for line in lines[:_MOST_LISTED]:
            print(f"  {kind:8} {line}")
        if len(lines) > _MOST_LISTED:
            print(f"  {kind:8} and {len(lines) - _MOST_LISTED:,} more, which --json lists")
    for heading, pairs in (("setting", difference.settings), ("statistic", difference.statistics)):
        if pairs:
            print()
            print_table([{heading: name, "A": _shown(a), "B": _shown(b)} for name, (a, b) in pairs.items()])


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return " and ".join(map(_shown, value["by run"]))
    if isinstance(value, float):
        return f"{value:.6g}"
    return "–" if value is None else json.dumps(value, ensure_ascii=False).strip('"')
