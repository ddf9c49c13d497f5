"""`ocelot evaluate`."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from ocelot.flows.cli import _options as flag
from ocelot.flows.cli._display import print_table, progress_bar
from ocelot.flows.cli.footage import evaluate_on_footage

app = typer.Typer()
_NOT_SETTINGS = ("detector", "footage", "command", "split", "video", "as_json")


@app.command()
def evaluate(
    driver: Annotated[
        str | None,
        typer.Option(
            "--policy",
            metavar="oracle|haar|yunet|FILE.onnx|CHECKPOINT|module:name",
            show_default="the `driver` setting",
        ),
    ] = None,
    detector: Annotated[
        Path | None, typer.Option(metavar="FILE.onnx", help="YuNet's model, in place of the download.")
    ] = None,
    footage: Annotated[
        Path | None,
        typer.Option(metavar="LIBRARY", help="Score on real photos and videos from `ocelot footage add`."),
    ] = None,
    command: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --footage: see whom the policy picks for this.")
    ] = None,
    split: Annotated[
        Literal["train", "val", "test"] | None, typer.Option(help="With --footage: score only this split.")
    ] = None,
    config: flag.Config = None,
    task: flag.Task = None,
    episodes: flag.Episodes = None,
    seconds: flag.Seconds = None,
    seed: flag.Seed = None,
    workers: flag.WorkerCount = None,
    engine: flag.EngineChoice = None,
    runner: flag.Runner = None,
    assets: flag.Assets = None,
    labels: flag.Labels = None,
    wordings: flag.Wordings = None,
    gpu: flag.Gpu = None,
    video: flag.Video = None,
    as_json: flag.Json = False,
) -> None:
    """Score a policy in closed loop, on scenes of the test split or on real footage."""
    flags = {name: value for name, value in locals().items() if name not in _NOT_SETTINGS}
    from ocelot.simulation.settings import load_settings, read_file
    from ocelot.simulation.task import Scores
    from ocelot_data.errors import InputError

    if detector:
        if (driver or "yunet").lower() != "yunet":
            raise InputError("--detector is the model of --policy yunet; leave out one of the two")
        flags["driver"] = f"yunet:{detector}"
    scorecard: Scores
    if footage:
        scorecard = evaluate_on_footage(footage, flags, command, video, split)
    elif command is not None:
        raise InputError("--command needs --footage; simulated scenes come with their own commands")
    elif split:
        raise InputError("--split needs --footage; simulated scenes are always those of test")
    else:
        from ocelot.tasks.evaluation import EPISODES, evaluate

        # `episodes` in ./params.yaml is the size of a dataset, so use it only if --config names the file.
        if episodes is None and not (config and "episodes" in read_file(config)):
            flags["episodes"] = EPISODES
        settings = load_settings(**flags)
        scorecard = evaluate(settings, video, partial(print, file=sys.stderr), progress=progress_bar)
    if as_json:
        print(json.dumps(scorecard.as_json(), indent=2))
    else:
        print(scorecard.title)
        print_table(scorecard.rows())
