"""What steers the camera from pictures alone, on the robot and in simulation alike."""

from typing import Protocol

import numpy as np

from robot.rig import Pair


class Policy(Protocol):
    def reset(self, command: str) -> None:
        """Forget what was seen and take a new language command."""

    def act(self, view: np.ndarray) -> Pair:
        """Pan and tilt velocities in rad/s for the camera's whole view: (480, 640, 3) uint8 RGB."""
