"""The joint angles that go with a frame, from `JointState` messages."""

import math
from bisect import bisect_right
from collections import deque
from typing import Any

from ocelot.robot.rig import JOINT_NAMES, Pair

MAX_AGE_S = 0.25
"""Equal to the command timeout. The slowest simulator publishes every 0.2 s."""


class JointLog:
    def __init__(self, keep: int | None = None) -> None:
        """Keep only the newest `keep` readings, or all of them if None."""
        self._readings: deque[tuple[float, Pair]] = deque(maxlen=keep)

    def add(self, time_s: float, message: Any) -> None:
        """Record a message if it has both joints. Other robots may publish on the same topic."""
        angles = dict(zip(message.name, message.position, strict=False))
        pan, tilt = (float(angles.get(name, math.nan)) for name in JOINT_NAMES)
        if math.isfinite(pan) and math.isfinite(tilt):
            self._readings.append((time_s, (pan, tilt)))

    def at(self, time_s: float) -> Pair | None:
        """The reading nearest to a time, or None if there is none within `MAX_AGE_S`."""
        after = bisect_right(self._readings, time_s, key=lambda reading: reading[0])
        around = (self._readings[n] for n in (after - 1, after) if 0 <= n < len(self._readings))
        gap_s, angles = min(
            ((abs(at_s - time_s), angles) for at_s, angles in around), default=(math.inf, None)
        )
        return angles if gap_s <= MAX_AGE_S else None
