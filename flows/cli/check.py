"""Commands that look at a dataset: `check`, `report`, `replay` and `verify`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from ocelot.flows.cli import _options as flag
from ocelot.flows.cli._display import print_table, progress_bar
from ocelot_data.words import counted

app = typer.Typer()


@app.command()
def check(dataset: flag.DatasetPath, as_json: flag.Json = False, task: flag.OwnTask = None) -> None:
    """Run the quality gates. Exits 1 if one fails."""
    from ocelot.simulation.cache import cache_folder
    from ocelot.simulation.registry import task_of
    from ocelot_data.dataset.plain import open_folder
    from ocelot_data.gates.check import check
    from ocelot_data.gates.findings import Findings
    from ocelot_data.parallel import cores

    folder = open_folder(dataset)
    verdict = check(folder, task_of(folder, task).gates, cores(), progress=progress_bar)
    Findings(cache_folder(), folder).save(verdict)
    if as_json:
        print(json.dumps(verdict.as_json(), indent=2))
    else:
        print_table([gate.row() for gate in verdict.gates])
        for gate in verdict.failed:
            print(*(f"{gate.name}: {cause}" for cause in gate.causes(20)), sep="\n")
        print(f"{counted(verdict.statistics.episodes, 'episode')}: {verdict.headline}")
    raise typer.Exit(0 if verdict.passed else 1)


@app.command()
def report(
    dataset: flag.DatasetPath,
    output: Annotated[Path | None, typer.Option(metavar="FILE", show_default="DATASET-report.html")] = None,
    task: flag.OwnTask = None,
) -> None:
    """Write one self-contained HTML page about a dataset."""
    from ocelot.simulation.registry import task_of
    from ocelot.simulation.version import code_version
    from ocelot.tasks.workspace import passed_folder
    from ocelot_data.atomic import write_text
    from ocelot_data.dataset.plain import open_folder
    from ocelot_data.gates.check import check
    from ocelot_data.gates.inspection import Inspector
    from ocelot_data.gates.memory import PassedFiles
    from ocelot_data.parallel import cores
    from ocelot_data.report.page import build_report, render_html

    folder = open_folder(dataset)
    robot_task = task_of(folder, task)
    page = output or folder.beside("report.html")
    inspector = Inspector(folder.features, robot_task.gates)
    # Files that passed during collection are not read again, unless they are to meet other gates.
    passed = None if task else PassedFiles(passed_folder(dataset), inspector, code_version(), read_only=True)
    verdict = check(folder, robot_task.gates, cores(), passed, progress_bar)
    write_text(page, render_html(build_report(folder, verdict, robot_task.illustrator)))
    print(page)


@app.command()
def replay(
    dataset: flag.DatasetPath,
    episode: Annotated[str, typer.Argument(metavar="EPISODE", help="Its number or name.")],
    assets: flag.Assets = None,
    video: flag.Video = None,
    driver: Annotated[
        str | None,
        typer.Option(metavar="POLICY", help="The policy that drove it, if a module, a checkpoint or moved."),
    ] = None,
    task: flag.OwnTask = None,
) -> None:
    """Make an episode again from its metadata and compare. Exits 1 if they differ."""
    from ocelot.simulation.replay import replay

    result = replay(dataset, episode, assets or (), video, driver, task)
    if result.identical:
        print(f"{result.episode} is reproduced byte for byte.")
    else:
        print(
            f"{result.episode} {'matches, but for rounding' if result.matches else 'differs'}: "
            f"signals by up to {result.largest_signal_difference:.2g}, "
            f"worst frame {result.worst_psnr_db:.1f} dB."
        )
    raise typer.Exit(0 if result.matches else 1)


@app.command()
def verify(dataset: flag.DatasetPath, remote: flag.RemoteName = None) -> None:
    """Read the pushed version back from the DVC remote, and mend it. Exits 1 if a file is lost."""
    from ocelot.tasks.versioning.verifying import verify

    audit = verify(dataset, remote or "")
    for name in audit.lost:
        print(f"lost: {name}")
    print(f"{audit.remote}: {audit.files:,} files read, {audit.mended:,} mended, {len(audit.lost):,} lost")
    raise typer.Exit(1 if audit.lost else 0)
