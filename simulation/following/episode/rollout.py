"""The one loop that runs a scenario: for collection and evaluation, on any engine, with any policy."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.policy import Policy
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.episode import kicks
from ocelot.simulation.following.episode.oracle import Oracle
from ocelot.simulation.following.features import REVISION, features
from ocelot.simulation.following.world.scenario import Scenario
from ocelot.simulation.following.world.scene import Scene, card_points, corners
from ocelot.simulation.following.world.sensor import CameraModel
from ocelot_data.episode.signals import Signals

_RESCUE_SHARE = 0.85
"""Of the way from the picture's centre to its edge."""


def rollout(
    engine: Engine,
    scenario: Scenario,
    scene: Scene,
    on_frame: Callable[[np.ndarray], None] | None = None,
    driver: Policy | None = None,
    rescue: bool = False,
) -> Signals:
    """Run a scenario. The oracle labels every frame, and moves the camera unless a kick or `driver` does.

    `on_frame` gets each dataset frame. With `rescue`, the oracle overrules a driver near the edge.
    """
    rig, layout, paths = scenario.rig, scenario.layout, scenario.face_positions()
    if engine.rig != rig:
        raise ValueError("the engine has another rig than the scenario; open it with `scenario.rig`")
    oracle = Oracle(scenario.gains, rig)
    same_size = engine.size == rig.frame
    view_camera = CameraModel(layout.sensor, rig, engine.size) if driver or (on_frame and same_size) else None
    # Shrinking a noisy view would average its noise away, so a stored frame gets its own.
    frame_camera = CameraModel(layout.sensor, rig, rig.frame) if on_frame and not same_size else None
    kicking = {
        kick.start + step: (kick, kick.steps - step) for kick in scenario.kicks for step in range(kick.steps)
    }
    box = layout.faces[scenario.target].box_m if layout.faces else (0, 0, 0, 0)
    if driver:
        driver.reset(scenario.cmd)

    rows, face_pos = [], np.empty_like(paths)
    seen = engine.load(scene, layout.start_joint_pos, paths[0])
    for step in range(scenario.length):
        frame = frame_camera(resize(seen.frame, rig.frame), seen.joint_pos) if frame_camera else None
        view = view_camera(seen.frame, seen.joint_pos) if view_camera else seen.frame
        if on_frame:
            on_frame(view if frame is None else frame)
        target = seen.face_pos[scenario.target] if layout.faces else np.array(layout.vacancy)
        command = label = oracle.command(target, seen.joint_pos) if layout.faces else STILL
        if driver:
            command = _finite(driver.act(view))
            if rescue and _near_edge(rig, target, rig.advance(seen.joint_pos, command)):
                command = label
        if step in kicking:
            kick, steps_left = kicking[step]
            goal = kicks.pose_for(rig, target, box[3] - box[1], kick.landing)
            command = kicks.velocity(goal, seen.joint_pos, steps_left, oracle.feedforward, rig.dt)
        executed = rig.admissible(seen.joint_pos, command)
        rows.append(
            (
                *label,
                *seen.joint_pos,
                *executed,
                *oracle.feedforward,
                step in kicking or not executed == command == label,
            )
        )
        face_pos[step] = seen.face_pos
        if step + 1 < scenario.length:
            seen = engine.step(executed, paths[step + 1])
    return _signals(scenario, np.array(rows), face_pos)


def _finite(command: Pair) -> Pair:
    """As on the robot, a command that is not a number moves nothing."""
    pan, tilt = map(float, command)
    return (pan, tilt) if math.isfinite(pan + tilt) else STILL


def _near_edge(rig: Rig, target_world: np.ndarray, joint_pos: Pair) -> bool:
    offset = rig.project(target_world[None], joint_pos)[0] / rig.view.centre - 1
    return bool(np.abs(offset).max() > _RESCUE_SHARE)


def _signals(scenario: Scenario, rows: np.ndarray, face_pos: np.ndarray) -> Signals:
    rig, (length, faces) = scenario.rig, face_pos.shape[:2]
    joint_pos = rows[:, 2:4]
    offsets = np.array([corners(face.box_m) for face in scenario.layout.faces]).reshape(faces, 4, 2)
    box_world = card_points(face_pos, offsets).reshape(length, faces * 4, 3)
    box_px = rig.project(box_world, joint_pos, rig.frame_camera).reshape(length, faces, 4, 2)
    arrays: dict[str, Any] = {
        "pan_vel": rows[:, 0],
        "tilt_vel": rows[:, 1],
        "timestamp": np.arange(length) / rig.rate_hz,
        "joint_pos": joint_pos,
        "executed_vel": rows[:, 4:6],
        "feedforward": rows[:, 6:8],
        "perturbed": rows[:, 8],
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
