"""`ocelot collect`, and its parts for a batch system: `shard` and `merge`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ocelot.flows.cli import _options as flag
from ocelot.flows.cli._display import progress_bar
from ocelot_data.words import counted

if TYPE_CHECKING:
    from ocelot.simulation.settings import Settings

app = typer.Typer()


@app.command()
def collect(
    config: flag.Config = None,
    task: flag.Task = None,
    episodes: flag.Episodes = None,
    grow: Annotated[str | None, typer.Option(metavar="N", help="Add so many episodes to the output.")] = None,
    seconds: flag.Seconds = None,
    seed: flag.Seed = None,
    workers: flag.WorkerCount = None,
    engine: flag.EngineChoice = None,
    runner: flag.Runner = None,
    frames: flag.Frames = None,
    assets: flag.Assets = None,
    footage: flag.Footage = None,
    labels: flag.Labels = None,
    wordings: flag.Wordings = None,
    driver: flag.Driver = None,
    gpu: flag.Gpu = None,
    output: Annotated[str | None, typer.Option(metavar="DIR", help="The dataset's folder.")] = None,
    push: Annotated[bool | None, typer.Option(help="Version the dataset with DVC and push it.")] = None,
    commit: Annotated[bool | None, typer.Option(help="Commit the pushed version to Git.")] = None,
    remote: flag.RemoteName = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run shards on this Dask scheduler.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Print the plan and draw nothing.")] = False,
) -> None:
    """Make a dataset, check it and push it. The same command resumes or extends one."""
    flags = {name: value for name, value in locals().items() if name != "dry_run"}
    from ocelot.flows import terminal
    from ocelot.simulation.settings import load_settings

    settings = load_settings(**flags)
    if not dry_run:
        raise typer.Exit(terminal.collect(settings))
    _print_plan(settings)


def _print_plan(settings: "Settings") -> None:
    from rich.filesize import decimal

    if settings.grow:
        from ocelot.tasks.growth import Growth
        from ocelot.tasks.workspace import Workspace

        settings = Growth(Workspace(settings.output)).sized(settings)
    task = settings.open_task()
    task.require_feasible()
    origin, recipe, size = task.origin(), settings.recipe, decimal(settings.episodes * task.episode_bytes)
    engine = origin.engine or task.name
    length = task.length if task.usual_length == task.length else f"about {task.usual_length}"
    print(f"Episodes {settings.episodes:,} of {length} frames, seed {recipe.seed}, {engine}")
    for line in task.forecast(settings.episodes):
        print(line)
    copies = ", and as much again in DVC's cache and on the remote" if settings.push else ""
    print(f"Disk     about {size} as {recipe.frames}{copies}")
    for label, why in origin.labels_left_out.items():
        print(f"Left out `{label}`: {why}.")
    if settings.push and (source := task.real_people()):
        print(f"The frames that are pushed would show real people, from {source}.")


@app.command()
def shard(
    output: Annotated[Path, typer.Option(metavar="DIR", help="This shard's folder.")],
    index: Annotated[int, typer.Option(metavar="I", help="Which shard, from 0.")] = 0,
    count: Annotated[int, typer.Option(metavar="K", help="How many shards share the episodes.")] = 1,
    config: flag.Config = None,
    task: flag.Task = None,
    episodes: flag.Episodes = None,
    seconds: flag.Seconds = None,
    seed: flag.Seed = None,
    engine: flag.EngineChoice = None,
    frames: flag.Frames = None,
    assets: flag.Assets = None,
    footage: flag.Footage = None,
    labels: flag.Labels = None,
    wordings: flag.Wordings = None,
    driver: flag.Driver = None,
) -> None:
    """Make one shard of a run on one core, with no Prefect. The same command resumes it."""
    flags = {name: value for name, value in locals().items() if name not in ("output", "index", "count")}
    from ocelot.simulation.settings import load_settings
    from ocelot.simulation.worker.collection import fill_shard

    made = sum(1 for _ in fill_shard(load_settings(**flags), output, index, count, progress_bar))
    print(f"Shard {index} of {count} is complete in {output} ({counted(made, 'new episode')}).")


@app.command()
def merge(
    output: Annotated[Path, typer.Argument(metavar="OUT", help="The new dataset's folder.")],
    inputs: Annotated[list[Path], typer.Argument(metavar="IN...", help="Shards or whole datasets.")],
) -> None:
    """Join shards or datasets into a new dataset, leaving them as they are."""
    from ocelot_data.dataset.merge import merge

    merged = merge(output, inputs)
    print(
        f"{output}: {counted(merged.episodes, 'episode')}; {counted(merged.duplicates, 'duplicate')} dropped."
    )
