"""The whole description of an episode, as stored in its metadata."""

import hashlib
import json
import math
from functools import cached_property

import numpy as np
from pydantic import Field

from ocelot.robot.config.model import Model
from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.assets.library import Library, Split
from ocelot.simulation.following.recipe import Gains
from ocelot.simulation.following.world.motion import Motion
from ocelot.simulation.following.world.scene import Card, Extent, Light, Scene, Surface, Vector
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError


class Face(Model):
    asset: str
    attributes: dict[str, bool]
    box_m: Extent
    card_m: Extent
    motion: Motion


class Distractor(Model):
    asset: str
    card_m: Extent
    position: Vector


class Finish(Model):
    asset: str
    tint: Vector


class Room(Model):
    """A square box about the camera."""

    wall_distance_m: float
    height_m: float
    yaw_rad: float
    walls: tuple[Finish, Finish, Finish, Finish]
    floor: Finish
    ceiling: Finish

    def surfaces(self, library: Library) -> tuple[Surface, ...]:
        def surface(finish: Finish, *vectors: np.ndarray) -> Surface:
            origin, across, down = (tuple(vector.tolist()) for vector in vectors)
            return Surface(library.path(finish.asset), origin, across, down, finish.tint)

        up = np.array([0, 0, self.height_m])
        angles = [self.yaw_rad + turn * math.pi / 2 for turn in range(4)]
        out = [self.wall_distance_m * np.array([math.cos(angle), math.sin(angle), 0]) for angle in angles]
        ahead, left = out[:2]
        return (
            *(
                surface(wall, out[n] + out[n - 3] + up, -2 * out[n - 3], -up)
                for n, wall in enumerate(self.walls)
            ),
            surface(self.floor, ahead + left, -2 * left, -2 * ahead),
            surface(self.ceiling, left - ahead + up, -2 * left, 2 * ahead),
        )


class Lighting(Model):
    azimuth_deg: float
    elevation_deg: float
    sun: float
    ambient: float

    def light(self) -> Light:
        azimuth, elevation = math.radians(self.azimuth_deg), math.radians(self.elevation_deg)
        level = math.cos(elevation)
        to_sun = (math.cos(azimuth) * level, math.sin(azimuth) * level, math.sin(elevation))
        return Light(to_sun, self.sun, self.ambient)


class Sensor(Model):
    noise: float
    """Standard deviation, as a share of full scale."""
    brightness: int
    seed: int


class Layout(Model):
    """All that twins share: everything that decides the first frame, and how the faces move."""

    faces: tuple[Face, ...]
    distractors: tuple[Distractor, ...]
    room: Room
    lighting: Lighting
    sensor: Sensor
    start_joint_pos: Pair
    vacancy: Vector | None = None
    """With nobody there, the point where a face would have been: kicks move about it as usual."""

    @cached_property
    def id(self) -> str:
        """Blind to the last bits of a number, so that twins made on two processors still share it."""
        rounded = json.loads(self.model_dump_json(), parse_float=lambda text: round(float(text), 6))
        return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:32]

    @property
    def background_ids(self) -> list[str]:
        return sorted({finish.asset for finish in (*self.room.walls, self.room.floor, self.room.ceiling)})

    def scene(self, library: Library) -> Scene:
        needed = {*self.background_ids, *(f.asset for f in self.faces), *(d.asset for d in self.distractors)}
        if missing := sorted(needed - library.assets.keys()):
            raise InputError(
                f"asset {missing[0]} is in none of the libraries; name its library with --assets"
            )
        return Scene(
            self.lighting.light(),
            self.room.surfaces(library),
            tuple(Card(library.path(face.asset), face.card_m) for face in self.faces),
            tuple((Card(library.path(item.asset), item.card_m), item.position) for item in self.distractors),
        )


class Kick(Model):
    """For `steps` frames from `start`, the camera is driven so that the target lands on a pixel."""

    start: int
    steps: int
    landing: Pair
    """From 0 to 1 across and down the picture."""


class Scenario(Model):
    seed: int
    index: int
    split: Split
    label: str
    cmd: str
    target: int
    attribute: str | None
    length: int
    gains: Gains
    normal_gains: Gains
    """What the oracle uses when it is not asked to be slow."""
    kicks: tuple[Kick, ...]
    layout: Layout
    rig: Rig = Field(default_factory=make_rig)

    @classmethod
    def of(cls, episode: Signals) -> "Scenario":
        """A stored episode's. One of schema 1 does not hold its rig, which its dataset then gives."""
        return cls.model_validate({"rig": episode.features.rig} | episode.metadata["scenario"])

    def face_positions(self) -> np.ndarray:
        """(length, F, 3)."""
        return paths([face.motion for face in self.layout.faces], self.length, self.rig.dt)


def paths(motions: list[Motion], length: int, dt: float) -> np.ndarray:
    positions = np.empty((length, len(motions), 3))
    for face, motion in enumerate(motions):
        positions[:, face] = motion.positions(length, dt)
    return positions
