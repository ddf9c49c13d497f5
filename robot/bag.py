"""Runs a policy over a recorded bag, with no ROS."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from robot.detector import Face
from robot.errors import RobotError
from robot.pilot import Pilot
from robot.rig import Pair
from robot.settings import TrackerSettings
from robot.views import from_message


@dataclass(frozen=True)
class Step:
    time_s: float
    """From the first frame."""
    view: np.ndarray
    face: Face | None
    velocity: Pair


def track(bag: Path, topic: str, settings: TrackerSettings) -> Iterator[Step]:
    """What the tracker makes of each frame. Its commands cannot move the recorded camera."""
    pilot, start_ns = Pilot(settings), None
    for time_ns, view in _views(bag, topic):
        start_ns = time_ns if start_ns is None else start_ns
        velocity = pilot.steer(view)
        yield Step((time_ns - start_ns) / 1e9, view, pilot.face, velocity)
    if start_ns is None:
        raise RobotError(f"{bag} holds no frames on {topic}; record while the camera runs")


def _views(bag: Path, topic: str) -> Iterator[tuple[int, np.ndarray]]:
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError as error:
        raise RobotError("reading bags needs the `bags` extra: pip install -e '.[bags]'") from error
    if not bag.exists():
        raise RobotError(f"{bag} does not exist; give a bag's folder or its .mcap file")
    try:
        with AnyReader([bag], default_typestore=get_typestore(Stores.ROS2_JAZZY)) as reader:
            images = [each for each in reader.connections if each.msgtype == "sensor_msgs/msg/Image"]
            chosen = [each for each in images if each.topic.lstrip("/") == topic.lstrip("/")]
            if not chosen:
                others = ", ".join(sorted({each.topic for each in images})) or "none"
                raise RobotError(f"{bag} has no images on {topic}; its image topics, for --topic: {others}")
            for connection, time_ns, data in reader.messages(chosen):
                yield time_ns, from_message(reader.deserialize(data, connection.msgtype))
    except RobotError:
        raise
    except Exception as error:  # rosbags passes on those of each format's own decoder
        raise RobotError(
            f"cannot read {bag} ({' '.join(str(error).split())}); "
            "give a bag's folder or .mcap file, and mend one that was cut off with `mcap recover`"
        ) from error
