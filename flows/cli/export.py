"""`ocelot export`: a dataset in the layouts that other tools read."""

from pathlib import Path
from typing import Annotated

import typer

from ocelot.flows.cli._display import progress_bar
from ocelot.flows.cli._options import DatasetPath, OwnTask
from ocelot_data.words import counted

app = typer.Typer()
export = typer.Typer(help="Write a dataset in another tool's layout.", no_args_is_help=True)
app.add_typer(export, name="export")

Output = Annotated[Path, typer.Argument(help="A new folder.")]
Splits = Annotated[list[str] | None, typer.Option("--split", help="train, val or test. Default: all three.")]
Workers = Annotated[int | None, typer.Option(min=1, max=1024, help="Default: one a core.")]


def _listed(values: list[str] | None) -> list[str]:
    """Flatten an option that may be repeated or hold comma-separated values."""
    return [part.strip() for value in values or () for part in value.split(",")]


@export.command()
def lerobot(
    dataset: DatasetPath,
    out: Output,
    splits: Splits = None,
    workers: Workers = None,
    video_mb: Annotated[float, typer.Option(min=0.01, max=2000, help="Size of each video file.")] = 200,
    whole_episodes: Annotated[
        bool, typer.Option("--whole-episodes", help="Keep every frame. Right only for chunks of one action.")
    ] = False,
    task: OwnTask = None,
) -> None:
    """A LeRobotDataset v3.0 for each split: OUT/train, OUT/val and OUT/test."""
    from ocelot.simulation.registry import task_of
    from ocelot_data.dataset.plain import open_folder
    from ocelot_data.exports.lerobot import export_lerobot
    from ocelot_data.parallel import cores

    folder = open_folder(dataset)
    gates = task_of(folder, task).gates
    written = export_lerobot(
        folder, gates, out, _listed(splits), workers or cores(), video_mb, progress_bar, whole_episodes
    )
    for split, counts in written.items():
        print(
            f"{out / split}: {counted(counts.episodes, 'episode')}, {counted(counts.frames, 'frame')} "
            f"(from {counted(counts.source_episodes, 'episode')}, {counted(counts.source_frames, 'frame')})"
        )
    if not whole_episodes:
        print(
            "Episodes are cut where the executed action differs from the label, to keep action chunks valid."
        )
    print(f"Load a split with LeRobotDataset('local/ocelot', root={str(out / next(iter(written)))!r})")


@export.command()
def droid(
    dataset: DatasetPath,
    out: Output,
    episodes: Annotated[
        list[str] | None, typer.Option("--episode", help="Such as 12 or ep_000012. Default: all.")
    ] = None,
    splits: Splits = None,
    skip_frames: Annotated[bool, typer.Option("--skip-frames", help="No RGB or depth pictures.")] = False,
    skip_tracks: Annotated[bool, typer.Option("--skip-tracks", help="No tracks.npz.")] = False,
    lab: Annotated[str, typer.Option(help="The top folder's name.")] = "ocelot",
    assets: Annotated[
        list[str] | None, typer.Option(help="The asset libraries, if they have moved since the collection.")
    ] = None,
    workers: Workers = None,
    task: OwnTask = None,
) -> None:
    """3D point tracks, calibration, RGB and depth, laid out as DROID's training data is."""
    from ocelot.simulation.registry import task_of
    from ocelot_data.dataset.plain import open_folder
    from ocelot_data.exports.droid import export_droid
    from ocelot_data.parallel import cores

    folder = open_folder(dataset)
    robot_task = task_of(folder, task)
    homes = export_droid(
        folder,
        robot_task.gates,
        out,
        robot_task.geometry(folder, _listed(assets)),
        _listed(episodes),
        _listed(splits),
        lab,
        frames=not skip_frames,
        tracks=not skip_tracks,
        workers=workers or cores(),
        progress=progress_bar,
    )
    lost = sum(home.parts[1] == "failure" for home in homes)
    failures = f"; {lost} ended in failure and are under failure/" if lost else ""
    print(f"{out}: {counted(len(homes), 'episode')}{failures}")
