"""The oracle: a controller that knows the target's true position. Its commands are the training labels."""

from dataclasses import dataclass

from ocelot_data.pan_tilt.mount import STILL, Mount, Pair, Point, clamp
from ocelot_data.pan_tilt.search import Sweep


@dataclass(frozen=True, slots=True)
class Orders:
    """The oracle's parameters for one episode."""

    kp: float
    cap: float
    deadband: float
    searching: bool = False
    """Whether to search for a target that is out of sight, instead of waiting for it."""
    screened_rad: Pair | None = None
    """The range of pan angles in which an obstacle hides the target."""
    within_limits: bool = True
    """Whether to clamp commands to the speed and joint limits."""


class Oracle:
    """Tracks the target's true position while it is visible. It has state, so create one per episode."""

    def __init__(self, orders: Orders, mount: Mount) -> None:
        self._orders, self._mount = orders, mount
        self._sweep = Sweep(mount, orders.cap) if orders.searching else None
        self._aim: Pair | None = None
        self.feedforward = STILL
        """The target's angular rate over the last step, rad/s."""
        self.visible = False
        """Whether the target's centre was in the frame and uncovered at the last decision."""

    def decide(self, target_world: Point, joint_pos: Pair, commanded_pos: Pair) -> Pair:
        """Return the action label for a frame. Call it once for every frame, in order."""
        velocity, screened = self.command(target_world, joint_pos), self._orders.screened_rad
        assert self._aim
        covered = screened is not None and screened[0] < self._aim[0] < screened[1]
        self.visible = not covered and self._mount.sees(self._aim, joint_pos)
        if not self.visible:
            velocity = self._sweep.velocity(commanded_pos) if self._sweep else STILL
        return self._mount.admissible(commanded_pos, velocity) if self._orders.within_limits else velocity

    def command(self, target_world: Point, joint_pos: Pair, dt: float | None = None) -> Pair:
        """Return `clamp(kp * error + feedforward)`, whether or not the target is visible.

        `dt` is the time since the last call, and defaults to one frame.
        """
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
