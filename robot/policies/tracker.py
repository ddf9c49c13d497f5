"""The classical policies: face detection and proportional control."""

import math
from abc import ABC, abstractmethod

import numpy as np

from ocelot.robot import control
from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.policies.detector import Detection, FaceLock
from ocelot.robot.rig import Pair, Rig

_REACH_RAD_S = 2.26
"""How fast a face may cross the view: the camera's 2 rad/s, and a little for the person."""


def error_rad(face: Detection, rig: Rig) -> Pair:
    """Return a face's (pan, tilt) angle from the optical axis. Positive is left and down."""
    forward, left, up = rig.view.ray(face.u, face.v)
    return math.atan2(left, forward), -math.atan2(up, math.hypot(forward, left))


class FaceTracker(ABC):
    """Turns towards one person, and stands still without them."""

    def __init__(self, rig: Rig, settings: TrackerSettings | None = None) -> None:
        self._rig = rig
        self.settings = settings or TrackerSettings()
        self.face: Detection | None = None
        """Where the person was in the last view, if they were found."""

    @abstractmethod
    def reset(self, command: str) -> None: ...

    @abstractmethod
    def _find(self, view: np.ndarray) -> Detection | None: ...

    def act(self, view: np.ndarray) -> Pair:
        settings, self.face = self.settings, self._find(view)
        if self.face is None:
            return 0.0, 0.0
        pan, tilt = error_rad(self.face, self._rig)
        return (
            control.velocity(pan, settings.kp_pan, settings.deadband, settings.max_velocity),
            control.velocity(tilt, settings.kp_tilt, settings.deadband, settings.max_velocity),
        )


class HaarTracker(FaceTracker):
    """Follows the largest face. It cannot read the command."""

    def __init__(self, rig: Rig, settings: TrackerSettings | None = None) -> None:
        super().__init__(rig, settings)
        self._lock = FaceLock(round(_REACH_RAD_S * rig.dt * rig.view.fx))

    def reset(self, command: str) -> None:
        self.face = None
        self._lock.release()

    def _find(self, view: np.ndarray) -> Detection | None:
        return self._lock.find(view, self.settings.min_face_size, self.settings.min_neighbors)
