"""`ocelot bag`: the robot's tracker over a recorded bag."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from flows.cli._options import Video

app = typer.Typer()


@app.command()
def bag(
    bag: Annotated[Path, typer.Argument(help="A bag's folder, or one .mcap or .db3 file.")],
    video: Video = None,
    policy: Annotated[str | None, typer.Option(help="haar or FILE.onnx.")] = None,
    command: Annotated[str | None, typer.Option(help="The language command for the policy.")] = None,
    params: Annotated[Path | None, typer.Option(help="A parameter file like robot/robot.yaml.")] = None,
    topic: Annotated[str, typer.Option(help="The image topic, raw or compressed.")] = "/camera/image_raw",
    as_json: Annotated[bool, typer.Option("--json", help="Print each frame's box and command.")] = False,
) -> None:
    """Run the robot's tracker over a recorded bag, with no ROS."""
    from ocelot_data.annotation import write_video
    from robot import rig
    from robot.bag import Step, track
    from robot.overlay import annotate
    from robot.settings import TrackerSettings, load

    flags = {
        name: value for name, value in {"policy": policy, "command": command}.items() if value is not None
    }
    settings = load(TrackerSettings, params).changed(flags | {"enabled": True})
    rows: list[dict[str, Any]] = []

    def steps() -> Iterator[Step]:
        for step in track(bag, topic, settings, lambda text: print(f"warning: {text}", file=sys.stderr)):
            rows.append(
                {"time_s": step.time_s, "box": step.face and step.face.box, "velocity": step.velocity}
            )
            yield step

    if video:
        write_video(video, (annotate(s.view, s.face, s.velocity, settings) for s in steps()), rig.RATE_HZ)
    else:
        for _ in steps():
            pass
    if as_json:
        print(json.dumps(rows))
        return
    found = f"a face in {sum(bool(row['box']) for row in rows)}, " if settings.policy == "haar" else ""
    moving = sum(any(row["velocity"]) for row in rows)
    print(f"{len(rows)} frames over {rows[-1]['time_s']:.1f} s: {found}a command to move in {moving}")
