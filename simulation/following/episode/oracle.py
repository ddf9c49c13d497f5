"""The privileged controller whose commands are the labels."""

import numpy as np

from ocelot.robot import control
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.simulation.following.recipe import Gains


class Oracle:
    """Follows one point from its true position. Make a new one for each episode."""

    def __init__(self, gains: Gains, rig: Rig) -> None:
        self._gains, self._rig = gains, rig
        self._last_aim: Pair | None = None
        self.feedforward = STILL
        """The target's angular rate over the last step, rad/s."""

    def command(self, target_world: np.ndarray, joint_pos: Pair, dt: float | None = None) -> Pair:
        """Velocities for this state, which follows the last one by `dt`: by default, one frame."""
        dt = dt or self._rig.dt
        pan, tilt = aim = self._rig.aim(target_world)
        if self._last_aim is not None:
            self.feedforward = (pan - self._last_aim[0]) / dt, (tilt - self._last_aim[1]) / dt
        self._last_aim = aim
        kp, deadband, cap = self._gains.kp, self._gains.deadband, self._gains.cap
        return (
            control.velocity(pan - joint_pos[0], kp, deadband, cap, self.feedforward[0]),
            control.velocity(tilt - joint_pos[1], kp, deadband, cap, self.feedforward[1]),
        )
