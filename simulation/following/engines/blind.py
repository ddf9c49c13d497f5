"""An engine that moves the joints and draws nothing, for planning."""

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.engines.base import Engine, Observation
from ocelot.simulation.following.world.scene import Scene

_NOTHING = np.empty((0, 0, 3), np.uint8)


class BlindEngine(Engine):
    def __init__(self, size: tuple[int, int], rig: Rig) -> None:
        super().__init__(size, rig)
        self._joint_pos: Pair = (0.0, 0.0)

    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        self._joint_pos = joint_pos
        return Observation(self._draw(face_pos), joint_pos, face_pos)

    def step(self, velocity: Pair, face_pos: np.ndarray) -> Observation:
        self._joint_pos = self.rig.advance(self._joint_pos, velocity)
        return Observation(self._draw(face_pos), self._joint_pos, face_pos)

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        return _NOTHING
