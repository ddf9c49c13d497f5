"""The classical policy: Haar detection and proportional control."""

import math

import numpy as np

from robot import control, rig
from robot.detector import Face, FaceLock
from robot.settings import TrackerSettings


def error_rad(face: Face) -> rig.Pair:
    """How far a face is from the optical axis, in the joints' senses: to the left, and down."""
    forward, left, up = rig.CAMERA.ray(face.u, face.v)
    return math.atan2(left, forward), -math.atan2(up, math.hypot(forward, left))


class HaarTracker:
    """Follows one person and stands still without them. It cannot read the command."""

    def __init__(self, settings: TrackerSettings | None = None) -> None:
        self.settings = settings or TrackerSettings()
        self.face: Face | None = None
        """Where the person was in the last view, if they were found."""
        self._lock = FaceLock()

    def reset(self, command: str) -> None:
        self.face = None
        self._lock.release()

    def act(self, view: np.ndarray) -> rig.Pair:
        settings = self.settings
        self.face = self._lock.find(view, settings.min_face_size, settings.min_neighbors)
        if self.face is None:
            return 0.0, 0.0
        pan, tilt = error_rad(self.face)
        return (
            control.velocity(pan, settings.kp_pan, settings.deadband, settings.max_velocity),
            control.velocity(tilt, settings.kp_tilt, settings.deadband, settings.max_velocity),
        )
