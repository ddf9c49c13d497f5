"""Any policy behind the robot's guards."""

import time

import numpy as np

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.policy import load_policy
from ocelot.robot.policies.tracker import FaceTracker
from ocelot.robot.rig import STILL, Pair, Rig


class Pilot:
    def __init__(self, settings: TrackerSettings, rig: Rig) -> None:
        self.settings, self._rig = settings, rig
        self._policy = load_policy(settings.spec, self._rig)
        self._policy.reset(settings.command)
        self.configure(settings)

    @property
    def face(self) -> Detection | None:
        """The face that was followed in the last view. Only the trackers tell."""
        return self._policy.face if isinstance(self._policy, FaceTracker) else None

    def configure(self, settings: TrackerSettings) -> None:
        """Take new settings. If the policy cannot be loaded or refuses the command, nothing changes."""
        settings.require_fit(self._rig)
        old = self.settings
        policy = self._policy if settings.spec == old.spec else load_policy(settings.spec, self._rig)
        if (settings.spec, settings.command, settings.enabled) != (old.spec, old.command, old.enabled):
            policy.reset(settings.command)
        if isinstance(policy, FaceTracker):
            policy.settings = settings
        self._policy, self.settings = policy, settings

    def steer(self, view: np.ndarray, received_s: float | None = None) -> Pair:
        """The command for a view that arrived at a `time.time()`. On a `RobotError`, the robot must stop."""
        if not self.settings.enabled:
            return STILL
        try:
            pan, tilt = action = np.asarray(self._policy.act(view), float)
        except Exception as error:  # a policy is the owner's code or model
            raise RobotError(f"the policy {self.settings.policy} failed: {error}") from error
        if not np.isfinite(action).all():
            raise RobotError(f"the policy {self.settings.policy} gave ({pan}, {tilt}); check the model")
        if received_s is not None and time.time() - received_s > self.settings.max_frame_age:
            raise RobotError(
                "the frame was stale when the policy finished; use a faster one or raise max_frame_age"
            )
        pan, tilt = action.clip(-self.settings.max_velocity, self.settings.max_velocity).tolist()
        return pan, tilt
