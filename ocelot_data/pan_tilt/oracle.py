"""The privileged controller whose commands are the labels."""

from dataclasses import dataclass

from ocelot_data.pan_tilt.mount import STILL, Mount, Pair, Point, clamp
from ocelot_data.pan_tilt.search import Sweep


@dataclass(frozen=True, slots=True)
class Orders:
    """All that sets one episode's oracle apart from another's."""

    kp: float
    cap: float
    deadband: float
    searching: bool = False
    """While it cannot see the target it searches, and does not wait."""
    screened_rad: Pair | None = None
    """The bearings between which the target is behind something."""
    within_limits: bool = True
    """It asks for no more than the joints can do."""


class Oracle:
    """Follows a point from its true position, while the camera shows it. Make one for each episode."""

    def __init__(self, orders: Orders, mount: Mount) -> None:
        self._orders, self._mount = orders, mount
        self._sweep = Sweep(mount, orders.cap) if orders.searching else None
        self._aim: Pair | None = None
        self.feedforward = STILL
        """The target's angular rate over the last step, rad/s."""
        self.visible = False
        """Whether the target's centre was in the frame and uncovered at the last decision."""

    def decide(self, target_world: Point, joint_pos: Pair, commanded_pos: Pair) -> Pair:
        """The label for a frame. Call it for each in order."""
        velocity, screened = self.command(target_world, joint_pos), self._orders.screened_rad
        assert self._aim
        covered = screened is not None and screened[0] < self._aim[0] < screened[1]
        self.visible = not covered and self._mount.sees(self._aim, joint_pos)
        if not self.visible:
            velocity = self._sweep.velocity(commanded_pos) if self._sweep else STILL
        return self._mount.admissible(commanded_pos, velocity) if self._orders.within_limits else velocity

    def command(self, target_world: Point, joint_pos: Pair, dt: float | None = None) -> Pair:
        """`clamp(kp * error + feedforward)`, seen or not. `dt` is the time since the last call: a frame."""
        orders, dt, last = self._orders, dt or self._mount.dt, self._aim
        aim = self._aim = self._mount.aim(target_world)
        if last is not None:
            self.feedforward = (aim[0] - last[0]) / dt, (aim[1] - last[1]) / dt
        pan, tilt = (
            clamp(orders.kp * error * (abs(error) > orders.deadband) + rate, -orders.cap, orders.cap)
            for error, rate in zip(
                (aim[0] - joint_pos[0], aim[1] - joint_pos[1]), self.feedforward, strict=True
            )
        )
        return pan, tilt
