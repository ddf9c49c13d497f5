"""The interface that every engine implements."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.world.scene import Scene


class EngineError(RuntimeError):
    """The engine crashed or lost a frame. Discard the current episode; the next `load` restarts it."""


@dataclass(frozen=True)
class Observation:
    """One instant of the simulation."""

    frame: np.ndarray
    """(height, width, 3) uint8 RGB, contiguous, before sensor noise. The caller may change it."""
    joint_pos: Pair
    face_pos: np.ndarray
    """(F, 3) aim points in the world."""


class Engine(ABC):
    """Draws the camera's whole view at `size` (width, height). A step lasts `rig.dt`."""

    def __init__(self, size: tuple[int, int], rig: Rig) -> None:
        self.size, self.rig = size, rig

    @abstractmethod
    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        """Show a scene at rest. Nothing that was shown earlier affects it."""

    @abstractmethod
    def step(self, velocity: Pair, face_pos: np.ndarray) -> Observation:
        """Hold the joint velocities for one step, during which the faces move to `face_pos`."""

    def close(self) -> None:  # noqa: B027
        """Release what the engine holds."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
