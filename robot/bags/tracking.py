"""Runs a policy over a recorded bag, with no ROS."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.rig import Pair, Rig
from ocelot.robot.views import from_message

TOPIC = "/camera/image_raw"


@dataclass(frozen=True)
class Step:
    time_s: float
    """From the first frame."""
    view: np.ndarray
    face: Detection | None
    velocity: Pair


def track(
    bag: Path, topic: str, settings: TrackerSettings, rig: Rig, warn: Callable[[str], object] = warnings.warn
) -> Iterator[Step]:
    """What the tracker makes of each frame. Its commands cannot move the recorded camera."""
    pilot, start_ns = Pilot(settings, rig), None
    for time_ns, message in images(bag, topic, warn):
        start_ns = time_ns if start_ns is None else start_ns
        view = from_message(message, rig)
        velocity = pilot.steer(view)
        yield Step((time_ns - start_ns) / 1e9, view, pilot.face, velocity)


def images(
    path: Path, topic: str, warn: Callable[[str], object] = warnings.warn
) -> Iterator[tuple[int, Any]]:
    """The messages of the topic, or else of its compressed form."""
    try:
        from ocelot.robot.bags.files import Bag
    except ImportError as error:
        raise RobotError("reading bags needs the `bags` extra: pip install -e '.[bags]'") from error
    bag, name, count = Bag(path), topic.strip("/"), 0
    for form in name, f"{name}/compressed":
        for image in bag.images(form):
            count += 1
            yield image
        if count:
            break
    losses = ", ".join(f"{file} {loss}" for file, loss in bag.losses.items())
    if not count:
        others = ", ".join(sorted(each for each in bag.image_topics if each.strip("/") != name))
        way_out = f"its image topics, for --topic: {others}" if others else "record while the camera runs"
        raise RobotError(f"{path} holds no frames on {topic}{losses and f' ({losses})'}; {way_out}")
    if losses:
        warn(f"{losses}; read the {count} whole frames that remain")
