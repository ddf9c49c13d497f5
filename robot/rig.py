"""The rig's figures, read from its URDF, and its kinematics.

World axes are x forward, y left, z up. Positive pan looks left and positive tilt looks down.
Joint pairs are always (pan, tilt), in rad or rad/s.
"""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar
from xml.etree import ElementTree

import numpy as np

from robot.camera import FRAME_SIZE, Camera

URDF = Path(__file__).with_name("rig.urdf")

Pair = tuple[float, float]
Number = TypeVar("Number", float, np.ndarray)
STILL: Pair = (0.0, 0.0)


@dataclass(frozen=True)
class Joint:
    name: str
    lower: float
    upper: float
    max_velocity: float

    def clamp(self, angle: float) -> float:
        return min(max(angle, self.lower), self.upper)

    def admissible(self, angle: float, velocity: float, dt: float) -> float:
        """The part of `velocity` that the joint can hold for `dt` without passing a limit."""
        slowest = max(-self.max_velocity, (self.lower - angle) / dt)
        fastest = min(self.max_velocity, (self.upper - angle) / dt)
        return min(max(velocity, slowest), fastest)


_ROBOT = ElementTree.parse(URDF).getroot()


def _element(path: str) -> ElementTree.Element:
    return next(_ROBOT.iterfind(path))


def _joint(name: str) -> Joint:
    limit = _element(f"joint[@name='{name}']/limit").attrib
    return Joint(name, float(limit["lower"]), float(limit["upper"]), float(limit["velocity"]))


def _sensor(path: str) -> float:
    return float(_element(f"gazebo/sensor/{path}").text or "")


def _camera() -> Camera:
    width, height = int(_sensor("camera/image/width")), int(_sensor("camera/image/height"))
    focal = width / 2 / math.tan(_sensor("camera/horizontal_fov") / 2)
    return Camera(width, height, focal, focal)


PAN, TILT = JOINTS = _joint("pan_joint"), _joint("tilt_joint")
CAMERA = _camera()
FRAME_CAMERA = CAMERA.resized(FRAME_SIZE)
CAMERA_POSITION = np.array(_element("joint[@name='pan_joint']/origin").attrib["xyz"].split(), float)
RATE_HZ = int(_sensor("update_rate"))
DT = 1 / RATE_HZ


def admissible(joint_pos: Pair, velocity: Pair, dt: float = DT) -> Pair:
    """The part of a velocity command that the joints can execute for `dt`."""
    return PAN.admissible(joint_pos[0], velocity[0], dt), TILT.admissible(joint_pos[1], velocity[1], dt)


def advance(joint_pos: Pair, velocity: Pair, dt: float = DT) -> Pair:
    """Joint angles after holding a velocity command for `dt`."""
    pan_vel, tilt_vel = admissible(joint_pos, velocity, dt)
    return joint_pos[0] + pan_vel * dt, joint_pos[1] + tilt_vel * dt


def _axes(cos_pan: Number, cos_tilt: Number, sin_pan: Number, sin_tilt: Number) -> list[list[Number]]:
    """The camera's right, down and forward in the world, for one pose or many."""
    return [
        [sin_pan, -cos_pan, cos_pan * 0],
        [-cos_pan * sin_tilt, -sin_pan * sin_tilt, -cos_tilt],
        [cos_pan * cos_tilt, sin_pan * cos_tilt, -sin_tilt],
    ]


def camera_from_world(joint_pos: Pair) -> np.ndarray:
    """One pose's rotation (3, 3), at a fraction of the cost of `world_from_camera`."""
    return np.array(_axes(*map(math.cos, joint_pos), *map(math.sin, joint_pos)))


def world_from_camera(joint_pos: np.ndarray | Pair) -> np.ndarray:
    """Poses (..., 4, 4) of the camera, in OpenCV axes, for joint angles (..., 2)."""
    angles = np.asarray(joint_pos, float)
    axes = _axes(*np.cos(angles).T, *np.sin(angles).T)
    zero = axes[0][2]
    return np.array([*([*axis, zero] for axis in axes), [zero + value for value in (*CAMERA_POSITION, 1)]]).T


def project(points_world: np.ndarray, joint_pos: np.ndarray | Pair, camera: Camera = CAMERA) -> np.ndarray:
    """Pixels (..., P, 2) of points (..., P, 3) seen at joint angles (..., 2)."""
    return camera.project((points_world - CAMERA_POSITION) @ world_from_camera(joint_pos)[..., :3, :3])


def aim(point_world: np.ndarray, ray: tuple[float, float, float] = (1.0, 0.0, 0.0)) -> Pair:
    """Joint angles that put a point on a `Camera.ray`: by default, the picture's centre. Ignores limits."""
    x, y, z = (point_world - CAMERA_POSITION).tolist()
    forward, left, up = ray
    rise = z / math.hypot(x, y, z) * math.hypot(*ray) / math.hypot(forward, up)
    tilt = math.atan2(up, forward) - math.asin(min(max(rise, -1.0), 1.0))
    pan = math.atan2(y, x) - math.atan2(left, forward * math.cos(tilt) + up * math.sin(tilt))
    return pan, tilt
