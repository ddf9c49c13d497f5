"""The full description of an episode on footage, as stored in its metadata. It contains no file names."""

import numpy as np

from ocelot.simulation.following.engines.footage.patchwork import Patchwork
from ocelot.simulation.following.engines.footage.plane import Plane
from ocelot.simulation.following.world.scenario import BaseFace, BaseLayout, BaseScenario
from ocelot.simulation.following.world.scene import Vector

ENGINE = "footage"


class FilmedFace(BaseFace):
    path: tuple[Vector, ...]
    """Its centre at each step. The direction is measured; the distance is a guess from the face's size."""


class FootageLayout(BaseLayout):
    faces: tuple[FilmedFace, ...]
    item: str
    """The id of the still or clip."""
    frames: tuple[int, ...]
    """The source frame that each step shows."""
    plane: Plane
    patchwork: Patchwork

    @property
    def background_ids(self) -> list[str]:
        return [self.item]


class FootageScenario(BaseScenario):
    layout: FootageLayout

    def face_positions(self) -> np.ndarray:
        paths = [face.path for face in self.layout.faces]
        return np.reshape(paths, (len(paths), self.length, 3)).swapaxes(0, 1)
