"""A stored episode in 3D, for the DROID export: points on the fingers' pads, and each camera's depth."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.engine.cameras import POSE, Cameras
from ocelot.simulation.picking.features import CAMERAS, HIGH
from ocelot.simulation.picking.recipe import CameraRanges
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.episode.signals import Signals

# A pad is four flat areas around a cross-shaped groove, whose centre is at the hand's origin.
_ACROSS_M = (-0.0065, -0.005, -0.0035, 0.0035, 0.005, 0.0065)
PAD_POINTS = np.array([(x, 0, z) for z, x in itertools.product(_ACROSS_M, repeat=2)])
"""In the hand's frame, with the fingers shut."""


@dataclass(frozen=True)
class PadGeometry:
    """One camera's `ocelot_data.exports.tracks.Geometry`. Its objects are the two pads."""

    points: np.ndarray
    point_objects: np.ndarray
    extras: dict[str, Any]
    cameras: Cameras
    camera: str
    episode: Signals

    def cast(self, step: int, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        self.cameras.pose({name: self.episode.arrays[name][step] for name in POSE})
        depth_m, pads = self.cameras.depth(self.camera)
        nearest = np.rint(y).astype(int), np.rint(x).astype(int)
        return depth_m[nearest], pads[nearest]


def geometries(episode: Signals) -> dict[str, PadGeometry]:
    rotation = arm.rotations(episode.hand_quat)
    # The left finger slides along the hand's y axis, and the right one against it.
    pads = episode.hand_pos[:, None] + (episode.finger_pos * [1, -1])[..., None] * rotation[:, None, :, 1]
    on_pad = np.einsum("nij,pj->npi", rotation, PAD_POINTS)
    points = (pads[:, :, None] + on_pad[:, None]).reshape(len(episode), -1, 3)
    roll, yaw = (
        np.arctan2(rotation[:, 2, 1], rotation[:, 2, 2]),
        np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0]),
    )
    floats = {
        "gripper_poses": arm.poses(episode.hand_pos, rotation),
        "gripper_positions": (1 - episode.finger_pos.mean(axis=1) / arm.FINGER_TRAVEL_M).clip(0, 1),
        "cartesian_positions": np.column_stack(
            [episode.hand_pos, roll, np.arcsin(-rotation[:, 2, 0].clip(-1, 1)), yaw]
        ),
        "contact_points_local": PAD_POINTS,
        "contact_centroids": pads.mean(axis=1),
        "contact_frames": arm.poses(pads.mean(axis=1), rotation),
        "left_contact_frames": arm.poses(pads[:, 0], rotation),
        "right_contact_frames": arm.poses(pads[:, 1], rotation),
    }
    extras = {
        **{name: values.astype(np.float32) for name, values in floats.items()},
        **{name: episode.arrays[name] for name in ("joint_pos", "perturbed")},
        "num_points_per_finger": len(PAD_POINTS),
    }
    cameras = Cameras(Assignment.of(episode).scene, CameraRanges(size=episode.features.cameras[HIGH]))
    fingers = np.repeat([0, 1], len(PAD_POINTS))
    return {camera: PadGeometry(points, fingers, extras, cameras, camera, episode) for camera in CAMERAS}
