"""A model of hobby servos, with delay, backlash and a speed limit."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from ocelot_data.pan_tilt.mount import Mount, Pair, clamp


class ServoFigures(BaseModel):
    """The servo parameters of one episode, shared by both joints."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    delay_s: float
    backlash_rad: float
    """The total backlash, from one gear flank to the other."""
    speed_rad_s: float


class Servos:
    """Simulated servos. As on the real robot, commanded angles are integrated velocities, with no feedback.

    If `figures` is None the servos are ideal: the shafts are always at the commanded angles.
    """

    def __init__(self, mount: Mount, figures: ServoFigures | None, commanded: Sequence[Pair]) -> None:
        """`commanded` holds the commanded angles of each step so far. The joints start at rest."""
        self._mount, self._figures, self._commanded = mount, figures, list(commanded)

    def commanded_pos(self, joint_pos: Pair) -> Pair:
        """The angles that the robot reports while its shafts are at `joint_pos`."""
        return self._commanded[-1] if self._figures else joint_pos

    def drive(self, velocity: Pair, joint_pos: Pair) -> Pair:
        """Apply a command that is within limits for one step, and return the shafts' actual velocity."""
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
