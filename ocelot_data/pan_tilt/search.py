"""The search pattern used while the target is out of sight. Its velocity depends only on the joint angles.

The joints follow a loop shaped like a running track: they pan one way while looking up, and back while
looking down. The tilt therefore determines the pan direction, so a policy can learn it without memory.
"""

import math

from ocelot_data.pan_tilt.mount import Mount, Pair, clamp

_LOOP_GAIN = 3.0
"""The gain that pulls the joints onto the loop, in 1/s."""


class Sweep:
    def __init__(self, mount: Mount, cap_rad_s: float) -> None:
        (pan_low, tilt_low), (pan_high, tilt_high), (across, down) = mount.lower, mount.upper, mount.fov_rad
        self._radius = radius = min(0.3 * down, 0.45 * (tilt_high - tilt_low), 0.45 * (pan_high - pan_low))
        # Centre the loop above the horizon, because most faces are higher than the camera.
        self._tilt = clamp(-radius / 2, tilt_low + radius, tilt_high - radius)
        inset = min(radius + across / 4, (pan_high - pan_low) / 2)
        self._ends = pan_low + inset, pan_high - inset
        self._speed = min(0.6 * cap_rad_s, 1.1 * across)

    def velocity(self, joint_pos: Pair) -> Pair:
        """Return a velocity along the loop, plus a correction towards it."""
        x, y = joint_pos[0] - clamp(joint_pos[0], *self._ends), joint_pos[1] - self._tilt
        distance, speed = math.hypot(x, y), self._speed
        x, y = (x / distance, y / distance) if distance else (0.0, -1.0)
        outwards = clamp(_LOOP_GAIN * (self._radius - distance), -speed, speed)
        return outwards * x - speed * y, outwards * y + speed * x
