"""What the rollout loop records of each frame, and the arrays and metadata that those records make."""

from typing import Any, NamedTuple

import numpy as np

from ocelot.robot.rig import Pair
from ocelot.simulation.following.features import REVISION, features
from ocelot.simulation.following.world.scenario import BaseScenario
from ocelot.simulation.following.world.scene import card_points, corners
from ocelot_data.episode.signals import Signals


class Step(NamedTuple):
    """One frame's state and the action taken from it."""

    joint_pos: Pair
    commanded_pos: Pair
    face_pos: np.ndarray
    label: Pair
    executed: Pair
    feedforward: Pair
    perturbed: bool
    visible: bool


def signals_of(scenario: BaseScenario, steps: list[Step]) -> Signals:
    joint_pos, commanded_pos, face_pos, label, executed, feedforward, perturbed, visible = (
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
        "commanded_pos": commanded_pos,
        "executed_vel": executed,
        "feedforward": feedforward,
        "perturbed": perturbed,
        "face_pos": face_pos,
        "face_px": rig.project(face_pos, joint_pos, rig.frame_camera),
        "face_box": np.concatenate([box_px.min(axis=2), box_px.max(axis=2)], axis=-1),
        "intrinsics": rig.frame_camera.intrinsics,
        "extrinsics": rig.world_from_camera(joint_pos),
        "target": scenario.target,
        "target_visible": visible,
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
