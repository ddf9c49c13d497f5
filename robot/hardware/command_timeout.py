"""Expires old velocity commands. Used by both the servos and the simulator."""

import math

from ocelot.robot.rig import STILL, Pair

STALE_S = 0.25


class CommandTimeout:
    """Holds the last finite command for `STALE_S`. Times are in seconds, from any one monotonic clock."""

    def __init__(self) -> None:
        self._velocity, self._expiry = STILL, -math.inf

    def command(self, velocity: Pair, now: float) -> None:
        if all(map(math.isfinite, velocity)):
            self._velocity, self._expiry = velocity, now + STALE_S

    def velocity(self, now: float) -> Pair:
        return self._velocity if now < self._expiry else STILL
