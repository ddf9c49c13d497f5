"""`ocelot evaluate`."""

import json
import sys
from functools import partial
from typing import Annotated

import typer

from flows.cli import _options as flag
from flows.cli._display import print_table, progress_bar

app = typer.Typer()


@app.command()
def evaluate(
    driver: Annotated[str, typer.Option("--policy", metavar="oracle|haar|FILE.onnx|module:name")] = "oracle",
    config: flag.Config = None,
    episodes: flag.Episodes = None,
    seconds: flag.Seconds = None,
    seed: flag.Seed = None,
    workers: flag.Workers = None,
    engine: flag.EngineName = None,
    runner: flag.Runner = None,
    assets: flag.Assets = None,
    gpu: flag.Gpu = None,
    video: flag.Video = None,
    as_json: flag.Json = False,
) -> None:
    """Score a policy in closed loop, on scenes of the test split."""
    flags = {name: value for name, value in locals().items() if name not in ("video", "as_json")}
    from simulation.settings_file import load_settings
    from tasks.evaluation import EPISODES, evaluate

    flags["episodes"] = episodes or EPISODES
    settings = load_settings(**flags)
    scorecard = evaluate(settings, video, partial(print, file=sys.stderr), progress=progress_bar)
    if as_json:
        print(json.dumps({"policy": driver, "engine": settings.engine} | scorecard.as_json(), indent=2))
    else:
        print_table(scorecard.rows())
