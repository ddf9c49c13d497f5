"""Runs a policy over a recorded bag, with no ROS."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.joint_log import JointLog
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.robot.views import from_message

if TYPE_CHECKING:
    from ocelot.robot.bags.files import Bag

TOPIC = "/camera/image_raw"
_JOINT_TOPIC = "joint_states"


@dataclass(frozen=True)
class TrackedFrame:
    time_s: float
    """The time since the first frame."""
    view: np.ndarray
    face: Detection | None
    velocity: Pair


def track(
    bag: Path, topic: str, settings: TrackerSettings, rig: Rig, warn: Callable[[str], object] = warnings.warn
) -> Iterator[TrackedFrame]:
    """Yield the policy's output for each frame. This is open loop: the recorded camera cannot move."""
    time_ns, start_ns = 0, None
    pilot = Pilot(settings, rig, clock=lambda: time_ns / 1e9)
    joints = joint_log(bag) if pilot.takes_joint_pos else JointLog()
    joint_pos, frames, without = STILL, 0, 0
    for time_ns, message in images(bag, topic, warn):
        start_ns = time_ns if start_ns is None else start_ns
        view, recorded = from_message(message, rig), joints.at(time_ns / 1e9)
        joint_pos = recorded or joint_pos
        frames, without = frames + 1, without + (recorded is None)
        velocity = pilot.steer(view, joint_pos=joint_pos)
        yield TrackedFrame((time_ns - start_ns) / 1e9, view, pilot.face, velocity)
    if pilot.takes_joint_pos and without:
        warn(
            f"the policy takes the joint angles, and {bag} has none on /{_JOINT_TOPIC} for {without} of its "
            f"{frames} frames; it was given the last known ones, or 0"
        )


def _open(path: Path) -> "Bag":
    try:
        from ocelot.robot.bags.files import Bag
    except ImportError as error:
        raise RobotError("reading bags needs the `bags` extra: pip install -e '.[bags]'") from error
    return Bag(path)


def joint_log(path: Path) -> JointLog:
    joints = JointLog()
    for read_ns, message in _open(path).joint_states(_JOINT_TOPIC):
        joints.add(read_ns / 1e9, message)
    return joints


def images(
    path: Path, topic: str, warn: Callable[[str], object] = warnings.warn
) -> Iterator[tuple[int, Any]]:
    """The messages of the topic, or else of its compressed form."""
    bag, name, count = _open(path), topic.strip("/"), 0
    for form in name, f"{name}/compressed":
        for image in bag.images(form):
            count += 1
            yield image
        if count:
            break
    losses = ", ".join(f"{file} {loss}" for file, loss in bag.losses.items())
    if not count:
        others = ", ".join(sorted(each for each in bag.image_topics if each.strip("/") != name))
        remedy = f"its image topics, for --topic: {others}" if others else "record while the camera runs"
        raise RobotError(f"{path} holds no frames on {topic}{losses and f' ({losses})'}; {remedy}")
    if losses:
        warn(f"{losses}; read the {count} whole frames that remain")
