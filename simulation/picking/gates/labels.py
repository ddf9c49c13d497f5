"""Checks of the command, labels, actions and calibration. Each returns the fault, or None."""

import re

import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.features import CAMERAS, FAILURE, WRIST
from ocelot.simulation.picking.scene import Assignment, project
from ocelot_data.episode.signals import Signals

ACTION_TOLERANCE_RAD = 0.008
REPROJECTION_PX = 0.1


def wrong_command(episode: Signals, assignment: Assignment) -> str | None:
    """Check the command against what actually moved and where it went, rather than against the plan."""
    scene, item, place = assignment.scene, assignment.target, assignment.place
    if episode.success:
        item = int(np.linalg.norm(episode.object_pos[-1] - episode.object_pos[0], axis=1).argmax())
        gaps = np.array([each.xy for each in scene.places]) - episode.object_pos[-1, item, :2]
        place = int(np.linalg.norm(gaps, axis=1).argmin())
    meant = [scene.items[item].name, scene.places[place].name]
    names = [each.name for each in scene.items] + [each.name for each in scene.places]
    if [name for name in names if re.search(rf"\b{re.escape(name)}\b", episode.cmd)] != meant:
        return f"{episode.cmd!r} does not single out the {meant[0]} and the {meant[1]}"
    if (episode.target, episode.place) != (item, place):
        return f"`target` and `place` are not the {meant[0]} and the {meant[1]}"
    return None


def wrong_marks(episode: Signals, assignment: Assignment, failed: bool) -> str | None:
    if episode.metadata["label"] != (label := assignment.item.shape if episode.success else FAILURE):
        return f"its label is {episode.metadata['label']}, not {label}"
    if not episode.success:
        if not failed:
            return "it is marked as a failure, and nothing failed"
        return None if episode.perturbed.all() else "it failed, and not every frame is marked `perturbed`"
    closings = np.flatnonzero(np.diff(episode.gripper) < 0) + 1
    for step in closings[:-1]:
        if not episode.perturbed[step]:
            return f"the missed grasp in frame {step} is not marked `perturbed`"
    if len(closings) and episode.perturbed[closings[-1] :].any():
        return "the grasp that held is marked `perturbed`"
    return None


def wrong_action(episode: Signals) -> str | None:
    """Check that each action leads to the next frame's joint state, allowing for the servo lag."""
    implied = (episode.joint_pos + arm.SERVO_LAG_S * episode.joint_vel)[1:]
    # A collision pushes the joints off their targets.
    off_rad = np.abs(implied - episode.joint_target[:-1]).max(axis=1) * (episode.stray_force[1:] == 0)
    if off_rad.max(initial=0) > ACTION_TOLERANCE_RAD:
        return f"after frame {off_rad.argmax()} the arm is {off_rad.max():.3f} rad from that frame's action"
    widening_m = np.diff(episode.finger_pos.sum(axis=1)) * np.where(episode.gripper[:-1] > 0.5, 1, -1)
    if widening_m.min(initial=0) < -0.003:
        return f"after frame {widening_m.argmin()} the fingers move against that frame's action"
    return None


def miscalibrated(episode: Signals, assignment: Assignment) -> str | None:
    """Check the stored camera matrices against `hand_px`, which MuJoCo projects independently of them."""
    for camera in CAMERAS:
        intrinsics, extrinsics, stored = (
            episode.arrays[f"{name}_{camera}"] for name in ("intrinsics", "extrinsics", "hand_px")
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            off_px = np.abs(project(episode.hand_pos, intrinsics, extrinsics) - stored).max()
        if not off_px <= REPROJECTION_PX:
            return f"{camera} puts the hand {off_px:.1f} px from `hand_px_{camera}`"
    mounted = arm.poses(episode.hand_pos, arm.rotations(episode.hand_quat)) @ assignment.scene.wrist.pose
    if not np.allclose(mounted, episode.arrays[f"extrinsics_{WRIST}"], atol=1e-4):
        return f"{WRIST} does not move with the hand"
    return None
