"""A scene and its command, described without MuJoCo.

The world's origin is the robot's base, on the table: x forward, y left, z up, in metres.
"""

import hashlib
import math
from typing import Literal

import numpy as np

from ocelot.robot.config.model import Model
from ocelot.simulation.picking.arm import poses
from ocelot.simulation.picking.recipe import Shape
from ocelot_data.episode.features import Size
from ocelot_data.episode.signals import Signals

Triple = tuple[float, float, float]
PlaceKind = Literal["plate", "mat"]
Pattern = Literal["wood", "stone", "tiles"]
PLACE_RADIUS_M = 0.055
PLACE_HEIGHT_M = 0.004
HANDLE_M = 0.022
"""How far a mug's handle sticks out, along the mug's x axis."""


class Item(Model):
    """An object to pick. Its frame is at the middle of its body."""

    shape: Shape
    colour: str
    rgb: Triple
    width_m: float
    """The width at which the fingers grasp it."""
    height_m: float
    mass_kg: float
    friction: float
    xy: tuple[float, float]
    yaw: float

    @property
    def name(self) -> str:
        return f"{self.colour} {self.shape}"

    @property
    def reach_m(self) -> float:
        """The largest horizontal distance from its centre to its outline."""
        if self.shape == "cube":
            return self.width_m / math.sqrt(2)
        return self.width_m / 2 + (HANDLE_M if self.shape == "mug" else 0)


class Place(Model):
    kind: PlaceKind
    colour: str
    rgb: Triple
    xy: tuple[float, float]
    yaw: float

    @property
    def name(self) -> str:
        return f"{self.colour} {self.kind}"

    def rest_pos(self, item: Item) -> np.ndarray:
        """Where an object is when it stands in the middle of this place."""
        return np.array([*self.xy, PLACE_HEIGHT_M + item.height_m / 2])


class Surface(Model):
    pattern: Pattern
    rgb: Triple
    seed: int


class Sunlight(Model):
    direction: Triple
    sun: Triple
    ambient: Triple


class CameraPlacement(Model):
    """A camera's placement, in the frame of its parent: the world or the hand."""

    position: Triple
    aim: Triple
    up: Triple
    fov_deg: float
    """Across the picture's shorter side."""

    @property
    def pose(self) -> np.ndarray:
        """(4, 4): the transform from the camera, in OpenCV axes, to its parent."""
        forward = np.subtract(self.aim, self.position)
        right = np.cross(forward, self.up)
        axes = np.array([right, np.cross(forward, right), forward]).T
        return poses(np.array(self.position), axes / np.linalg.norm(axes, axis=0))

    def intrinsics(self, size: Size) -> np.ndarray:
        focal = min(size) / 2 / math.tan(math.radians(self.fov_deg) / 2)
        return np.array([[focal, 0, (size[0] - 1) / 2], [0, focal, (size[1] - 1) / 2], [0, 0, 1]])


class Scene(Model):
    items: tuple[Item, ...]
    places: tuple[Place, ...]
    start_rad: tuple[float, ...]
    table: Surface
    floor: Surface
    light: Sunlight
    high: CameraPlacement
    wrist: CameraPlacement

    @property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]


class Assignment(Model):
    """A scene, and which object to put on which place. Twins are two assignments in the same scene."""

    scene: Scene
    target: int
    place: int
    command: str
    miss_m: Triple | None
    """The offset of a deliberately missed first grasp: across the fingers' line, along it, and up."""

    @classmethod
    def of(cls, episode: Signals) -> "Assignment":
        return cls.model_validate(episode.metadata["scenario"])

    @property
    def item(self) -> Item:
        return self.scene.items[self.target]

    @property
    def goal(self) -> np.ndarray:
        return self.scene.places[self.place].rest_pos(self.item)


def project(points: np.ndarray, intrinsics: np.ndarray, world_from_camera: np.ndarray) -> np.ndarray:
    """Pixels (..., 2) of points (..., 3) in front of a camera, whose pose is (4, 4) or (..., 4, 4)."""
    offsets = (points - world_from_camera[..., :3, 3])[..., None, :]
    rays = (offsets @ world_from_camera[..., :3, :3])[..., 0, :] @ intrinsics.T
    return rays[..., :2] / rays[..., 2:]
