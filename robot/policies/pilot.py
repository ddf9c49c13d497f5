"""Runs a policy with the robot's safety checks: stale frames, invalid actions and the speed limit."""

import math
import time
from collections.abc import Callable

import numpy as np

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.joint_log import MAX_AGE_S
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.player import Player
from ocelot.robot.policies.policy import load_policy
from ocelot.robot.policies.tracker import FaceTracker
from ocelot.robot.rig import JOINT_NAMES, STILL, Pair, Rig

_GAP_FRAMES = 2.5
"""A longer gap between frames discards the action chunk. One late or dropped frame does not."""


class Pilot:
    def __init__(self, settings: TrackerSettings, rig: Rig, clock: Callable[[], float] = time.time) -> None:
        """`clock` must be the clock that timestamps the frames' arrival."""
        self.settings, self._rig, self._clock = settings, rig, clock
        self._player = Player(load_policy(settings.spec, self._rig))
        self._player.reset(settings.command)
        self._last_frame_s = -math.inf
        self.configure(settings)

    @property
    def face(self) -> Detection | None:
        """The face followed in the last view. Always None unless the policy is a `FaceTracker`."""
        return self._player.policy.face if isinstance(self._player.policy, FaceTracker) else None

    @property
    def takes_joint_pos(self) -> bool:
        return self._player.takes_joint_pos

    def configure(self, settings: TrackerSettings) -> None:
        """Take new settings. If the policy cannot be loaded or refuses the command, nothing changes."""
        settings.require_fit(self._rig)
        old = self.settings
        player = self._player if settings.spec == old.spec else Player(load_policy(settings.spec, self._rig))
        if (settings.spec, settings.command, settings.enabled) != (old.spec, old.command, old.enabled):
            player.reset(settings.command)
        if isinstance(player.policy, FaceTracker):
            player.policy.settings = settings
        self._player, self.settings = player, settings

    def drop_plan(self) -> None:
        """Discard the queued actions.

        Call this on stopping, because they assume that the head kept moving.
        """
        self._player.drop_plan()

    def steer(self, view: np.ndarray, received_s: float | None = None, joint_pos: Pair | None = None) -> Pair:
        """Return the velocity for a view received at `received_s` (default now).

        Stop the robot if it raises.
        """
        if not self.settings.enabled:
            return STILL
        arrival_s = self._clock() if received_s is None else received_s
        if abs(arrival_s - self._last_frame_s) > _GAP_FRAMES * self._rig.dt:
            self.drop_plan()
        self._last_frame_s = arrival_s
        try:
            action = self._act(view, joint_pos)
            if received_s is not None and self._clock() - received_s > self.settings.max_frame_age:
                raise RobotError(
                    "the frame was stale when the policy finished; use a faster one or raise max_frame_age"
                )
        except RobotError:
            self.drop_plan()
            raise
        most = min(self.settings.max_velocity, self._rig.speed_rad_s)
        pan, tilt = np.clip(action, -most, most).tolist()
        return pan, tilt

    def _act(self, view: np.ndarray, joint_pos: Pair | None) -> Pair:
        name = self.settings.policy
        if joint_pos is None and self.takes_joint_pos:
            raise RobotError(
                f"the policy {name} takes the joint angles, and /joint_states has given no "
                f"{' and '.join(JOINT_NAMES)} for {MAX_AGE_S:g} s; check that servo_node runs"
            )
        try:
            pan, tilt = self._player.act(view, joint_pos or STILL)
        except Exception as error:  # A user's policy can raise anything.
            raise RobotError(f"the policy {name} failed: {error}") from error
        if not (math.isfinite(pan) and math.isfinite(tilt)):
            raise RobotError(f"the policy {name} gave ({pan}, {tilt}); check the model")
        return pan, tilt
