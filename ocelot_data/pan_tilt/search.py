"""Looking for somebody, by a velocity that depends on the joint angles alone.

The joints go round a loop shaped like a running track: one way while looking up, and back while looking
down. So the tilt tells which way to pan, and a policy needs no memory to learn it.
"""

import math

from ocelot_data.pan_tilt.mount import Mount, Pair, clamp

_PULL = 3.0
"""Towards the loop, in 1/s."""


class Sweep:
    def __init__(self, mount: Mount, cap_rad_s: float) -> None:
        (pan_low, tilt_low), (pan_high, tilt_high), (across, down) = mount.lower, mount.upper, mount.fov_rad
        self._radius = radius = min(0.3 * down, 0.45 * (tilt_high - tilt_low), 0.45 * (pan_high - pan_low))
        # More faces are above a camera than below it.
        self._tilt = clamp(-radius / 2, tilt_low + radius, tilt_high - radius)
        inset = min(radius + across / 4, (pan_high - pan_low) / 2)
        self._ends = pan_low + inset, pan_high - inset
        self._speed = min(0.6 * cap_rad_s, 1.1 * across)

    def velocity(self, joint_pos: Pair) -> Pair:
        """Along the loop, and towards it."""
        x, y = joint_pos[0] - clamp(joint_pos[0], *self._ends), joint_pos[1] - self._tilt
        distance, speed = math.hypot(x, y), self._speed
        x, y = (x / distance, y / distance) if distance else (0.0, -1.0)
        outwards = clamp(_PULL * (self._radius - distance), -speed, speed)
        return outwards * x - speed * y, outwards * y + speed * x
