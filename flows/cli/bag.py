"""`ocelot bag`: the robot's tracker over a recorded bag."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from ocelot.flows.cli._options import Config, Video

app = typer.Typer()


@app.command()
def bag(
    bag: Annotated[Path, typer.Argument(help="A bag's folder, or one .mcap or .db3 file.")],
    video: Video = None,
    policy: Annotated[
        str | None, typer.Option(help="haar, yunet, FILE.onnx or a LeRobot checkpoint.")
    ] = None,
    detector: Annotated[
        str | None, typer.Option(help="YuNet's ONNX file, in place of a download. Implies --policy yunet.")
    ] = None,
    command: Annotated[str | None, typer.Option(help="The language command for the policy.")] = None,
    params: Annotated[Path | None, typer.Option(help="A parameter file like robot/robot.yaml.")] = None,
    config: Config = None,
    topic: Annotated[str, typer.Option(help="The image topic, raw or compressed.")] = "/camera/image_raw",
    as_json: Annotated[bool, typer.Option("--json", help="Print each frame's box and command.")] = False,
) -> None:
    """Run the robot's tracker over a recorded bag, with no ROS."""
    from ocelot.robot.bags.tracking import TrackedFrame, track
    from ocelot.robot.config.parameters import TrackerSettings, load
    from ocelot.robot.config.rig_settings import load_rig
    from ocelot.robot.policies.overlay import annotate
    from ocelot_data.errors import InputError
    from ocelot_data.report.movie import write_video

    if detector is not None:
        policy = policy or "yunet"
        if policy.lower() != "yunet":
            raise InputError(f"--detector is for --policy yunet, not {policy}; leave one of them out")
    flags = {"policy": policy, "detector": detector, "command": command, "enabled": True}
    given = {name: value for name, value in flags.items() if value is not None}
    settings = load(TrackerSettings, params).changed(given)
    rig = load_rig(config)
    rows: list[dict[str, Any]] = []

    def steps() -> Iterator[TrackedFrame]:
        for step in track(bag, topic, settings, rig, lambda text: print(f"warning: {text}", file=sys.stderr)):
            rows.append(
                {"time_s": step.time_s, "box": step.face and step.face.box, "velocity": step.velocity}
            )
            yield step

    if video:
        write_video(
            video, (annotate(s.view, s.face, s.velocity, settings, rig) for s in steps()), rig.rate_hz
        )
    else:
        for _ in steps():
            pass
    if as_json:
        print(json.dumps(rows))
        return
    found = f"a face in {sum(bool(row['box']) for row in rows)}, " if settings.finds_faces else ""
    moving = sum(any(row["velocity"]) for row in rows)
    print(f"{len(rows)} frames over {rows[-1]['time_s']:.1f} s: {found}a command to move in {moving}")
