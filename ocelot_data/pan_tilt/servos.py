"""How hobby servos answer a command: late, with play in their gears, and no faster than they can."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from ocelot_data.pan_tilt.mount import Mount, Pair, clamp


class ServoFigures(BaseModel):
    """Of both joints in one episode."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    delay_s: float
    backlash_rad: float
    """The whole play, from one flank to the other."""
    speed_rad_s: float


class Servos:
    """As on the robot, velocities add up to commanded angles, and those are all that the robot knows.

    Without figures, the shafts are always at the commanded angles.
    """

    def __init__(self, mount: Mount, figures: ServoFigures | None, commanded: Sequence[Pair]) -> None:
        """`commanded` holds the angles of each step so far. Before the first, the joints were at rest."""
        self._mount, self._figures, self._commanded = mount, figures, list(commanded)

    def commanded_pos(self, joint_pos: Pair) -> Pair:
        """The angles that the robot reports while its shafts are at `joint_pos`."""
        return self._commanded[-1] if self._figures else joint_pos

    def drive(self, velocity: Pair, joint_pos: Pair) -> Pair:
        """Take an admissible command for one step, and return the velocity at which the shafts turn."""
        if not (figures := self._figures):
            return velocity
        mount, history = self._mount, self._commanded
        history.append(mount.advance(history[-1], velocity))
        then = max(len(history) - 1 - figures.delay_s / mount.dt, 0)
        before, after, share = history[math.floor(then)], history[math.ceil(then)], then % 1
        play, speed = figures.backlash_rad / 2, min(figures.speed_rad_s, mount.speed_rad_s)
        gaps = (a + share * (b - a) - at for a, b, at in zip(before, after, joint_pos, strict=True))
        pan, tilt = (clamp((gap - clamp(gap, -play, play)) / mount.dt, -speed, speed) for gap in gaps)
        return pan, tilt
