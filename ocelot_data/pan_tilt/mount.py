"""The rig's geometry and limits, for the oracle and servos. Pairs are (pan, tilt), in rad or rad/s."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

Pair = tuple[float, float]
Point = Iterable[float]
STILL: Pair = (0.0, 0.0)


def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@dataclass(frozen=True)
class Mount:
    dt: float
    height_m: float
    lower: Pair
    upper: Pair
    speed_rad_s: float
    fov_rad: Pair
    edge_slopes: Pair
    """Horizontal and vertical slopes of the rays through the centres of the outermost pixels."""

    @classmethod
    def of(cls, rig: Mapping[str, Any]) -> Self:
        """Build from the rig settings stored in a dataset."""
        camera, (width, height) = rig["camera"], rig["frame"]
        across = math.tan(math.radians(camera["fov_deg"]) / 2)
        down = across * camera["size"][1] / camera["size"][0]
        lower, upper = ((math.radians(rig["pan_deg"][n]), math.radians(rig["tilt_deg"][n])) for n in (0, 1))
        return cls(
            1 / camera["rate_hz"],
            camera["height_m"],
            lower,
            upper,
            rig["speed_rad_s"],
            (2 * math.atan(across), 2 * math.atan(down)),
            (across * (1 - 1 / width), down * (1 - 1 / height)),
        )

    def aim(self, point_world: Point) -> Pair:
        """Return the joint angles that centre a point, ignoring joint limits."""
        x, y, z = point_world
        return math.atan2(y, x), -math.atan2(z - self.height_m, math.hypot(x, y))

    def sees(self, aim: Pair, joint_pos: Pair) -> bool:
        """Whether the point that `aim` would centre is in the frame."""
        turn, level, rise = aim[0] - joint_pos[0], math.cos(aim[1]), -math.sin(aim[1])
        ahead, cos, sin = level * math.cos(turn), math.cos(joint_pos[1]), math.sin(joint_pos[1])
        forward, left, up = ahead * cos - rise * sin, level * math.sin(turn), ahead * sin + rise * cos
        return abs(left) <= self.edge_slopes[0] * forward and abs(up) <= self.edge_slopes[1] * forward

    def admissible(self, joint_pos: Pair, velocity: Pair) -> Pair:
        """Clamp a velocity so that one step stays within the speed and joint limits."""
        return self._admissible(0, joint_pos[0], velocity[0]), self._admissible(1, joint_pos[1], velocity[1])

    def _admissible(self, joint: int, angle: float, velocity: float) -> float:
        slowest = max(-self.speed_rad_s, (self.lower[joint] - angle) / self.dt)
        return min(max(velocity, slowest), self.speed_rad_s, (self.upper[joint] - angle) / self.dt)

    def advance(self, joint_pos: Pair, velocity: Pair) -> Pair:
        return joint_pos[0] + velocity[0] * self.dt, joint_pos[1] + velocity[1] * self.dt
