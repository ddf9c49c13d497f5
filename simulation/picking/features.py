"""The arrays and columns of a `pick-place` dataset. docs/pick-place.md describes each array."""

from enum import IntEnum
from functools import lru_cache

from ocelot.simulation.picking.arm import RATE_HZ
from ocelot_data.episode.features import Array, Column, Features, Size

NAME = "pick-place"
HIGH, WRIST = CAMERAS = "cam_high", "cam_wrist"
FAILURE = "failure"
"""The label of a failed episode. Any other is labelled with its object's shape."""
_JOINTS = tuple(f"joint{number}" for number in range(1, 8))


class Phase(IntEnum):
    APPROACH = 0
    DOWN = 1
    CLOSE = 2
    LIFT = 3
    MOVE = 4
    LOWER = 5
    OPEN = 6
    RETRACT = 7


def _floats(*shape: str | int) -> Array:
    return Array(shape=shape, dtype="float32")


@lru_cache
def features(size: Size) -> Features:
    flags, number = Array(shape=("N",), dtype="bool"), Array(shape=(), dtype="int8")
    return Features(
        task=NAME,
        robot="franka_panda",
        rate_hz=RATE_HZ,
        cameras=dict.fromkeys(CAMERAS, size),
        arrays={
            "joint_pos": _floats("N", 7),
            "joint_vel": _floats("N", 7),
            "finger_pos": _floats("N", 2),
            "hand_pos": _floats("N", 3),
            "hand_quat": _floats("N", 4),
            "joint_target": _floats("N", 7),
            "gripper": _floats("N"),
            "object_pos": _floats("N", "K", 3),
            "object_quat": _floats("N", "K", 4),
            "target": number,
            "place": number,
            "phase": Array(shape=("N",), dtype="uint8"),
            "perturbed": flags,
            "touching": flags,
            "stray_force": _floats("N"),
            "success": Array(shape=(), dtype="bool"),
            f"extrinsics_{HIGH}": _floats(4, 4),
            f"extrinsics_{WRIST}": _floats("N", 4, 4),
            **{f"intrinsics_{camera}": _floats(3, 3) for camera in CAMERAS},
            **{f"hand_px_{camera}": _floats("N", 2) for camera in CAMERAS},
        },
        state=Column(
            arrays=("joint_pos", "joint_vel", "finger_pos", "hand_pos", "hand_quat"),
            names=(
                *_JOINTS,
                *(f"{joint}_vel" for joint in _JOINTS),
                *("finger_left", "finger_right"),
                *(f"hand_{part}" for part in ("x", "y", "z", "qw", "qx", "qy", "qz")),
            ),
            units=("rad",) * 7 + ("rad/s",) * 7 + ("m",) * 5 + ("",) * 4,
        ),
        action=Column(
            arrays=("joint_target", "gripper"), names=(*_JOINTS, "gripper"), units=("rad",) * 7 + ("",)
        ),
        action_span=(-3, 3),
        extras={
            "phase": Column(arrays=("phase",)),
            "perturbed": Column(arrays=("perturbed",)),
            "target_pos": Column(arrays=("object_pos",), index="target", names=("x", "y", "z")),
        },
        frame_counts=("scenes_tried", "scenes_solved", "perturbed_frames"),
        shares={"success_share": ("scenes_solved", "scenes_tried")},
    )
