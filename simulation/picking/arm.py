"""The Panda's constants, for code that runs without MuJoCo. A test checks the limits against the URDF."""

import numpy as np

RATE_HZ = 30
JOINT_LIMITS_RAD = np.array(
    [
        [-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973],
        [2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973],
    ]
)
JOINT_SPEEDS_RAD_S = np.array([2.175] * 4 + [2.61] * 3)
FINGER_TRAVEL_M = 0.04
HOME_RAD = np.array([0, -0.45, 0, -2.45, 0, 2.0, np.pi / 4])
SERVO_LAG_S = 0.05
"""How far a joint moving at constant speed lags behind its target."""
OPEN, CLOSED = 1.0, 0.0
"""The gripper action is the gap between the fingers, as a fraction of the maximum."""


def rotations(wxyz: np.ndarray) -> np.ndarray:
    """(..., 3, 3) from unit quaternions (..., 4)."""
    w, axis = np.asarray(wxyz, float)[..., :1, None], np.asarray(wxyz, float)[..., 1:]
    cross = np.cross(np.eye(3), axis[..., None, :])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def poses(position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
    """(..., 4, 4) from (..., 3) and (..., 3, 3)."""
    pose = np.zeros((*position.shape[:-1], 4, 4))
    pose[..., :3, :3], pose[..., :3, 3], pose[..., 3, 3] = rotation, position, 1
    return pose
