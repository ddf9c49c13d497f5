"""The one loop that runs an episode: for collection and evaluation, on any engine, with any policy."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.policy import Policy
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.simulation.following.engines.base import Engine, Observation
from ocelot.simulation.following.episode import kicks
from ocelot.simulation.following.episode.oracle import Oracle
from ocelot.simulation.following.features import REVISION, features
from ocelot.simulation.following.recipe import Gains
from ocelot.simulation.following.world.scenario import Kick, Scenario
from ocelot.simulation.following.world.scene import Scene, Vector, card_points, corners
from ocelot.simulation.following.world.sensor import CameraModel
from ocelot_data.episode.signals import Signals

_RESCUE_SHARE = 0.85
"""Of the way from the picture's centre to its edge."""


@dataclass(frozen=True)
class Script:
    """What the loop needs to know of an episode, whether it is simulated or real footage."""

    cmd: str
    gains: Gains
    paths: np.ndarray
    """(length, F, 3): where the faces are at each step."""
    target: int
    """-1 if nobody is to be followed."""
    kicks: tuple[Kick, ...] = ()
    head_m: float = 0.0
    """The height of the target's face, most of which a kick keeps in view."""
    vacancy: Vector | None = None
    """Without a target, the point that kicks and a rescue keep in view."""


class Step(NamedTuple):
    """A state, and what was done from it."""

    joint_pos: Pair
    face_pos: np.ndarray
    label: Pair
    executed: Pair
    feedforward: Pair
    perturbed: bool


def rollout(
    engine: Engine,
    scenario: Scenario,
    scene: Scene,
    on_frame: Callable[[np.ndarray], None] | None = None,
    driver: Policy | None = None,
    rescue: bool = False,
) -> Signals:
    """Run a simulated scenario through `run_script`. `on_frame` gets each dataset frame."""
    rig, layout = scenario.rig, scenario.layout
    if engine.rig != rig:
        raise ValueError("the engine has another rig than the scenario; open it with `scenario.rig`")
    same_size = engine.size == rig.frame
    view_camera = CameraModel(layout.sensor, rig, engine.size) if driver or (on_frame and same_size) else None
    # Shrinking a noisy view would average its noise away, so a stored frame gets its own.
    frame_camera = CameraModel(layout.sensor, rig, rig.frame) if on_frame and not same_size else None

    def capture(seen: Observation) -> np.ndarray:
        frame = frame_camera(resize(seen.frame, rig.frame), seen.joint_pos) if frame_camera else None
        view = view_camera(seen.frame, seen.joint_pos) if view_camera else seen.frame
        if on_frame:
            on_frame(view if frame is None else frame)
        return view

    box = layout.faces[scenario.target].box_m if layout.faces else (0, 0, 0, 0)
    script = Script(
        cmd=scenario.cmd,
        gains=scenario.gains,
        paths=scenario.face_positions(),
        target=scenario.target,
        kicks=scenario.kicks,
        head_m=box[3] - box[1],
        vacancy=layout.vacancy,
    )
    first = engine.load(scene, layout.start_joint_pos, script.paths[0])
    return _signals(scenario, run_script(engine, first, script, driver, capture, rescue))


def run_script(
    engine: Engine,
    seen: Observation,
    script: Script,
    driver: Policy | None = None,
    capture: Callable[[Observation], np.ndarray] = attrgetter("frame"),
    rescue: bool = False,
) -> list[Step]:
    """The loop, from `seen`, which the engine gave when it was loaded.

    The oracle labels every frame, and moves the camera unless a kick or `driver` does. `capture` turns each
    observation into the driver's view. With `rescue`, the oracle overrules a driver near the edge.
    """
    rig, length, has_target = engine.rig, len(script.paths), script.target >= 0
    oracle = Oracle(script.gains, rig)
    kicking = {
        kick.start + step: (kick, kick.steps - step) for kick in script.kicks for step in range(kick.steps)
    }
    if driver:
        driver.reset(script.cmd)

    steps = []
    for step in range(length):
        view = capture(seen)
        target = seen.face_pos[script.target] if has_target else np.array(script.vacancy)
        command = label = oracle.command(target, seen.joint_pos) if has_target else STILL
        if driver:
            command = _finite(driver.act(view))
            if rescue and _near_edge(rig, target, rig.advance(seen.joint_pos, command)):
                command = label
        if step in kicking:
            kick, steps_left = kicking[step]
            goal = kicks.pose_for(rig, target, script.head_m, kick.landing)
            command = kicks.velocity(goal, seen.joint_pos, steps_left, oracle.feedforward, rig.dt)
        executed = rig.admissible(seen.joint_pos, command)
        perturbed = step in kicking or not executed == command == label
        steps.append(Step(seen.joint_pos, seen.face_pos, label, executed, oracle.feedforward, perturbed))
        if step + 1 < length:
            seen = engine.step(executed, script.paths[step + 1])
    return steps


def _finite(command: Pair) -> Pair:
    """As on the robot, a command that is not a number moves nothing."""
    pan, tilt = map(float, command)
    return (pan, tilt) if math.isfinite(pan + tilt) else STILL


def _near_edge(rig: Rig, target_world: np.ndarray, joint_pos: Pair) -> bool:
    offset = rig.project(target_world[None], joint_pos)[0] / rig.view.centre - 1
    return bool(np.abs(offset).max() > _RESCUE_SHARE)


def _signals(scenario: Scenario, steps: list[Step]) -> Signals:
    joint_pos, face_pos, label, executed, feedforward, perturbed = (
        np.array(column, float) for column in zip(*steps, strict=True)
    )
    rig, (length, faces) = scenario.rig, face_pos.shape[:2]
    offsets = np.array([corners(face.box_m) for face in scenario.layout.faces]).reshape(faces, 4, 2)
    box_world = card_points(face_pos, offsets).reshape(length, faces * 4, 3)
    box_px = rig.project(box_world, joint_pos, rig.frame_camera).reshape(length, faces, 4, 2)
    arrays: dict[str, Any] = {
        "pan_vel": label[:, 0],
        "tilt_vel": label[:, 1],
        "timestamp": np.arange(length) / rig.rate_hz,
        "joint_pos": joint_pos,
        "executed_vel": executed,
        "feedforward": feedforward,
        "perturbed": perturbed,
        "face_pos": face_pos,
        "face_px": rig.project(face_pos, joint_pos, rig.frame_camera),
        "face_box": np.concatenate([box_px.min(axis=2), box_px.max(axis=2)], axis=-1),
        "intrinsics": rig.frame_camera.intrinsics,
        "extrinsics": rig.world_from_camera(joint_pos),
        "target": scenario.target,
    }
    metadata = {
        "revision": REVISION,
        "scenario_id": scenario.layout.id,
        "label": scenario.label,
        "split": scenario.split,
        "seed": scenario.seed,
        "face_ids": [face.asset for face in scenario.layout.faces],
        "background_ids": scenario.layout.background_ids,
        "scenario": scenario.model_dump(mode="json"),
    }
    held = features(rig)
    stored = {name: np.asarray(arrays[name], array.dtype) for name, array in held.arrays.items()}
    return Signals(held, scenario.cmd, metadata, stored)
