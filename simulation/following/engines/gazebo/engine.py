"""The engine: it starts servers, swaps scenes in them and steps them."""

from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree.ElementTree import Element

import numpy as np

from ocelot.robot.rig import JOINT_NAMES, STILL, Pair, Rig
from ocelot.simulation.following.engines.base import Engine, EngineError, Observation
from ocelot.simulation.following.engines.gazebo import world
from ocelot.simulation.following.engines.gazebo.installation import require, require_material
from ocelot.simulation.following.engines.gazebo.models import boom_positions, model
from ocelot.simulation.following.engines.gazebo.sandbox import Sandbox
from ocelot.simulation.following.engines.gazebo.server import Server
from ocelot.simulation.following.engines.gazebo.textures import TextureStore
from ocelot.simulation.following.world.scene import Scene

SCENES_A_SERVER, TEXTURE_BYTES_A_SERVER = 150, 200e6
"""Gazebo leaks every texture and a little of each removed model, so it is restarted at either limit."""


def _named(joint_pos: Pair) -> dict[str, float]:
    return {name: float(angle) for name, angle in zip(JOINT_NAMES, joint_pos, strict=True)}


class GazeboEngine(Engine):
    """Raises `InputError` if Gazebo is not installed. The server starts with the first `load`."""

    def __init__(self, size: tuple[int, int], rig: Rig) -> None:
        super().__init__(size, rig)
        self._prefix = require()
        require_material(self._prefix)
        self.server: Server | None = None
        self._joint_pos = STILL

    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        if self.server and (
            self._scenes >= SCENES_A_SERVER or self._textures.size_bytes > TEXTURE_BYTES_A_SERVER
        ):
            self.close()
        with self._closing_on_error():
            server = self.server or self._start()
            self._scenes += 1
            self._model = f"scene_{self._scenes}"
            server.replace_model(model(scene, self._textures, self._model, self.rig.position))
            # The faces can only be moved from the next step. Point the rig elsewhere for this one: Gazebo
            # does not redraw a link that has moved by under 1e-6, so the previous scene could show.
            server.step(STILL, {world.RIG: _named((joint_pos[0] + 1, 0))})
        return self._step(STILL, face_pos, _named(joint_pos))

    def step(self, velocity: Pair, face_pos: np.ndarray) -> Observation:
        return self._step(self.rig.admissible(self._joint_pos, velocity), face_pos, {})

    def close(self) -> None:
        server, self.server = self.server, None
        if server:
            server.close()

    def _description(self) -> tuple[Element, Element]:
        """The world's SDF and the robot's URDF."""
        return world.empty(self.rig), world.robot(self.rig, self.size)

    def _picture(self, pixels: bytes) -> np.ndarray:
        return np.frombuffer(bytearray(pixels), np.uint8).reshape(self.size[1], self.size[0], 3)

    def _start(self) -> Server:
        sandbox = Sandbox(self._prefix)
        world.write(sandbox.folder, *self._description())
        self.server = Server(sandbox)
        self._textures = TextureStore(sandbox.folder, self.rig.view.resized(self.size), self.rig.position)
        self._scenes = 0
        self.server.step(STILL, {})
        return self.server

    def _step(self, velocity: Pair, face_pos: np.ndarray, rig_reset: dict[str, float]) -> Observation:
        if not self.server:
            raise EngineError("Gazebo has no scene; load one first")
        resets = {world.RIG: rig_reset, self._model: boom_positions(face_pos - self.rig.position)}
        with self._closing_on_error():
            self._joint_pos, pixels = self.server.step(velocity, resets)
        return Observation(self._picture(pixels), self._joint_pos, face_pos)

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        """Close the server on any exception, since an interrupted exchange leaves it out of step."""
        try:
            yield
        except BaseException:
            self.close()
            raise
