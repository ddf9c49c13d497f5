"""The rig: a pan-tilt camera's parameters as one immutable value, and its kinematics.

World axes are x forward, y left, z up. Positive pan looks left and positive tilt looks down. Joint pairs are
always (pan, tilt), in rad or rad/s.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ocelot.robot.camera import Camera
from ocelot.robot.config.model import Model

Pair = tuple[float, float]
Number = TypeVar("Number", float, np.ndarray)
STILL: Pair = (0.0, 0.0)
JOINT_NAMES = "pan_joint", "tilt_joint"


def _limits(most_deg: float) -> AfterValidator:
    def check(limits: Pair) -> Pair:
        if not (-most_deg <= limits[0] <= 0 <= limits[1] <= most_deg and limits[0] < limits[1]):
            raise ValueError(f"give [low, high] about 0, which looks straight ahead, within ±{most_deg:g}")
        return limits

    return AfterValidator(check)


Side = Annotated[int, Field(ge=32, le=4096)]
PictureSize = Annotated[tuple[Side, Side], Field(description="Width and height in pixels")]
FieldOfView = Annotated[float, Field(ge=10, le=150, description="Across the picture's width")]
Rate = Annotated[int, Field(ge=5, le=120, description="Frames, and commands, a second")]
Height = Annotated[float, Field(ge=0.05, le=5, description="Above the floor")]
PanLimits = Annotated[Pair, _limits(180), Field(description="Positive is to the left")]
TiltLimits = Annotated[Pair, _limits(90), Field(description="Positive is down")]
Speed = Annotated[float, Field(gt=0, le=100, description="The most that either joint can do")]


@dataclass(frozen=True)
class Joint:
    name: str
    lower: float
    upper: float
    max_velocity: float

    def clamp(self, angle: float) -> float:
        return min(max(angle, self.lower), self.upper)

    def admissible(self, angle: float, velocity: float, dt: float) -> float:
        """Clamp `velocity` so that the joint stays within its speed and angle limits for `dt`."""
        slowest = max(-self.max_velocity, (self.lower - angle) / dt)
        fastest = min(self.max_velocity, (self.upper - angle) / dt)
        return min(max(velocity, slowest), fastest)


class CameraFigures(Model):
    fov_deg: FieldOfView
    size: PictureSize
    rate_hz: Rate
    height_m: Height


def _span(lowest: float, highest: float) -> BeforeValidator:
    def check(value: Any) -> Pair:
        ends = value.strip("[] ").split(", ") if isinstance(value, str) else value
        ends = list(ends) if isinstance(ends, list | tuple) else [ends]
        with suppress(TypeError, ValueError):
            low, high = map(float, ends * 2 if len(ends) == 1 else ends)
            if lowest <= low <= high <= highest:
                return low, high
        raise ValueError(f"give a number or [low, high], from {lowest:g} to {highest:g}")

    return BeforeValidator(check)


class ServoRanges(Model):
    """Servo delay, backlash and top speed. Each episode samples its values from these ranges."""

    delay_s: Annotated[Pair, _span(0, 0.5)] = (0.0, 0.0)
    backlash_deg: Annotated[Pair, _span(0, 10)] = (0.0, 0.0)
    speed_rad_s: Annotated[Pair, _span(0.1, 100)] = (100.0, 100.0)


SERVOS = {
    "ideal": ServoRanges(),
    "sg90": ServoRanges(delay_s=(0.04, 0.12), backlash_deg=(0.5, 3.0), speed_rad_s=(3.5, 7.0)),
}


def _named_servo(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    if value.strip().lower() not in SERVOS:
        raise ValueError(f"give {' or '.join(SERVOS)}, or any of {', '.join(ServoRanges.model_fields)}")
    return SERVOS[value.strip().lower()]


Servo = Annotated[
    ServoRanges | None,
    BeforeValidator(_named_servo, json_schema_input_type=Literal["ideal", "sg90"] | ServoRanges | None),
    AfterValidator(lambda ranges: None if ranges == SERVOS["ideal"] else ranges),
]
"""None means ideal servos, which follow commands exactly."""


class Rig(Model):
    """A fully specified rig. `ocelot.robot.config.rig_settings` builds one from a user's partial settings."""

    camera: CameraFigures
    frame: PictureSize
    """The size of a dataset frame. It covers the whole view, so its pixels need not be square."""
    pan_deg: PanLimits
    tilt_deg: TiltLimits
    speed_rad_s: Speed
    servo: Servo = None

    @model_validator(mode="after")
    def _not_a_fisheye(self) -> Self:
        if math.degrees(self.view.fov_rad[1]) > 150.001:
            raise ValueError("the camera would see over 150° from top to bottom; check `size` and `fov_deg`")
        return self

    @cached_property
    def view(self) -> Camera:
        """The camera model at full resolution."""
        width, height = self.camera.size
        focal = width / 2 / math.tan(math.radians(self.camera.fov_deg) / 2)
        return Camera(width, height, focal, focal)

    @cached_property
    def frame_camera(self) -> Camera:
        return self.view.resized(self.frame)

    @cached_property
    def joints(self) -> tuple[Joint, Joint]:
        pan, tilt = (
            Joint(name, math.radians(lower), math.radians(upper), self.speed_rad_s)
            for name, (lower, upper) in zip(JOINT_NAMES, (self.pan_deg, self.tilt_deg), strict=True)
        )
        return pan, tilt

    @property
    def position(self) -> np.ndarray:
        """The position of the optical centre. Both joint axes pass through it."""
        return np.array((0.0, 0.0, self.camera.height_m))

    @property
    def rate_hz(self) -> int:
        return self.camera.rate_hz

    @cached_property
    def dt(self) -> float:
        return 1 / self.camera.rate_hz

    def admissible(self, joint_pos: Pair, velocity: Pair) -> Pair:
        """Clamp a velocity command so that one step stays within the speed and joint limits."""
        (pan, tilt), dt = self.joints, self.dt
        return pan.admissible(joint_pos[0], velocity[0], dt), tilt.admissible(joint_pos[1], velocity[1], dt)

    def advance(self, joint_pos: Pair, velocity: Pair) -> Pair:
        """Joint angles after holding a velocity command for one step."""
        (pan_vel, tilt_vel), dt = self.admissible(joint_pos, velocity), self.dt
        return joint_pos[0] + pan_vel * dt, joint_pos[1] + tilt_vel * dt

    def world_from_camera(self, joint_pos: np.ndarray | Pair) -> np.ndarray:
        """Poses (..., 4, 4) of the camera, in OpenCV axes, for joint angles (..., 2)."""
        angles = np.asarray(joint_pos, float)
        axes = _axes(*np.cos(angles).T, *np.sin(angles).T)
        zero = axes[0][2]
        origin = [zero + value for value in (*self.position, 1)]
        return np.array([*([*axis, zero] for axis in axes), origin]).T

    def project(
        self, points_world: np.ndarray, joint_pos: np.ndarray | Pair, camera: Camera | None = None
    ) -> np.ndarray:
        """Pixels (..., P, 2) of points (..., P, 3) seen at joint angles (..., 2): by default in the view."""
        points = (points_world - self.position) @ self.world_from_camera(joint_pos)[..., :3, :3]
        return (camera or self.view).project(points)

    def aim(self, point_world: np.ndarray, ray: tuple[float, float, float] = (1.0, 0.0, 0.0)) -> Pair:
        """Joint angles that put a point on a `Camera.ray`: by default, the centre. Ignores limits."""
        x, y, z = point_world.tolist()
        z -= self.camera.height_m
        forward, left, up = ray
        rise = z / math.hypot(x, y, z) * math.hypot(*ray) / math.hypot(forward, up)
        tilt = math.atan2(up, forward) - math.asin(min(max(rise, -1.0), 1.0))
        pan = math.atan2(y, x) - math.atan2(left, forward * math.cos(tilt) + up * math.sin(tilt))
        return pan, tilt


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
