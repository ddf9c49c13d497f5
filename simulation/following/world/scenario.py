"""The whole description of an episode, as stored in its metadata."""

import hashlib
import json
import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field

from ocelot.robot.config.model import Model
from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.assets.library import Library, Split, unwritten
from ocelot.simulation.following.language.phrasebook import Wording
from ocelot.simulation.following.recipe import Gains
from ocelot.simulation.following.world.figure import Box, Figure, Pose, Trunk
from ocelot.simulation.following.world.motion import Motion, Walk
from ocelot.simulation.following.world.scene import Backdrop, Card, Extent, Light, Scene, Surface, Vector
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.oracle import Orders
from ocelot_data.pan_tilt.replanning import orders_of
from ocelot_data.pan_tilt.servos import ServoFigures


class Body(Model):
    asset: str
    mirrored: bool
    drop: float
    """From the aim point down to the floor, in heights of the face's box."""


def figure(library: Library, face: str, pose: Pose, body: Body | None) -> Figure:
    def stored(asset: str) -> tuple[Path, Box]:
        box = library.assets[asset].box
        assert box is not None
        return library.path(asset), box

    trunk = Trunk(*stored(body.asset), body.mirrored, body.drop) if body else None
    return Figure(*stored(face), pose, trunk)


class BaseFace(Model):
    """What the gates know of a person, who may be simulated or filmed."""

    asset: str
    attributes: dict[str, bool]
    box_m: Extent
    card_m: Extent


class Face(BaseFace):
    motion: Motion | Walk
    pose: Pose | None = None
    """If None, the card is the asset's unmodified picture."""
    body: Body | None = None
    outline_m: tuple[Extent, ...] = ()
    """Boxes that together cover the figure. If empty, the whole card counts."""
    name: str | None = unwritten(None)
    """As `Asset.name`, where a command names somebody."""

    def card(self, library: Library) -> Card:
        texture = figure(library, self.asset, self.pose, self.body) if self.pose else library.path(self.asset)
        return Card(texture, self.card_m)


class Distractor(Model):
    asset: str
    card_m: Extent
    position: Vector


class Finish(Model):
    asset: str
    tint: Vector


class BaseRoom(Model):
    """A square box about the camera."""

    wall_distance_m: float
    height_m: float
    yaw_rad: float

    @property
    @abstractmethod
    def finishes(self) -> tuple[Finish, ...]:
        """The finishes of the four walls, the floor and the ceiling."""

    @property
    def background_ids(self) -> list[str]:
        return sorted({finish.asset for finish in self.finishes})

    def backdrop(self, library: Library, light: Light) -> Backdrop | None:
        return None

    def surfaces(self, library: Library) -> tuple[Surface, ...]:
        def surface(finish: Finish, *vectors: np.ndarray) -> Surface:
            origin, across, down = (tuple(vector.tolist()) for vector in vectors)
            return Surface(library.path(finish.asset), origin, across, down, finish.tint)

        up = np.array([0, 0, self.height_m])
        angles = [self.yaw_rad + turn * math.pi / 2 for turn in range(4)]
        out = [self.wall_distance_m * np.array([math.cos(angle), math.sin(angle), 0]) for angle in angles]
        (ahead, left), (*walls, floor, ceiling) = out[:2], self.finishes
        return (
            *(surface(wall, out[n] + out[n - 3] + up, -2 * out[n - 3], -up) for n, wall in enumerate(walls)),
            surface(floor, ahead + left, -2 * left, -2 * ahead),
            surface(ceiling, left - ahead + up, -2 * left, 2 * ahead),
        )


class Room(BaseRoom):
    walls: tuple[Finish, Finish, Finish, Finish]
    floor: Finish
    ceiling: Finish

    @property
    def finishes(self) -> tuple[Finish, ...]:
        return *self.walls, self.floor, self.ceiling


class OwnRoom(BaseRoom):
    """A room shown as a panoramic photo. The box only bounds the people and approximates the depth."""

    panorama: Finish
    shared_with: str | None
    """The held-out split of this scene, if the user has asked for the room in every split."""

    @property
    def finishes(self) -> tuple[Finish, ...]:
        return (self.panorama,) * 6

    @property
    def background_ids(self) -> list[str]:
        """A shared room keeps its plain id in `train`, so a merge with a run that holds it out is a leak."""
        return [
            f"{self.panorama.asset} shared with {self.shared_with}"
            if self.shared_with
            else self.panorama.asset
        ]

    def backdrop(self, library: Library, light: Light) -> Backdrop:
        # Dim it like the people: by roughly the light on an upright card, averaged over all bearings.
        red, green, blue = np.multiply(self.panorama.tint, min(1, light.ambient + light.sun / 4)).tolist()
        return Backdrop(library.path(self.panorama.asset), self.yaw_rad, (red, green, blue))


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
    exposure_ev: float = 0
    white_balance: Pair = (0, 0)
    """Red and blue against green, in stops."""
    saturation: float = 1
    gamma: float = 1
    defocus_rad: float = 0
    """The standard deviation of the lens's blur."""
    shutter_s: float = 0
    jpeg_quality: int | None = None


class BaseLayout(Model):
    """What twins (two commands in one scene) share: all that decides the first frame and face motion."""

    faces: tuple[BaseFace, ...]
    distractors: tuple[Distractor, ...]
    sensor: Sensor
    start_joint_pos: Pair
    vacancy: Vector | None = None
    """In a scene without people, where a face would have been. Kicks are aimed relative to it."""
    screened_rad: Pair | None = None
    """The bearings between which the first distractor hides the target's centre."""

    @cached_property
    def id(self) -> str:
        """A hash of the layout. Floats are rounded, so that twins made on different CPUs get the same id."""
        rounded = json.loads(self.model_dump_json(), parse_float=lambda text: round(float(text), 6))
        return hashlib.sha256(json.dumps(rounded, sort_keys=True).encode()).hexdigest()[:32]

    @property
    @abstractmethod
    def background_ids(self) -> list[str]:
        """The backgrounds, which like the faces must not occur in two splits."""


class Layout(BaseLayout):
    """The layout of a simulated scene."""

    faces: tuple[Face, ...]
    room: Room | OwnRoom
    lighting: Lighting

    @property
    def background_ids(self) -> list[str]:
        return self.room.background_ids

    def scene(self, library: Library) -> Scene:
        library = library.whole
        needed = {each.asset for part in (self.room.finishes, self.faces, self.distractors) for each in part}
        needed |= {face.body.asset for face in self.faces if face.body}
        if missing := sorted(needed - library.assets.keys()):
            raise InputError(
                f"asset {missing[0]} is in none of the libraries; name its library with --assets"
            )
        return Scene(
            self.lighting.light(),
            self.room.surfaces(library),
            tuple(face.card(library) for face in self.faces),
            tuple((Card(library.path(item.asset), item.card_m), item.position) for item in self.distractors),
            self.room.backdrop(library, self.lighting.light()),
        )


class Kick(Model):
    """A perturbation: for `steps` frames from `start`, the camera moves to put the target at `landing`."""

    start: int
    steps: int
    landing: Pair
    """From 0 to 1 across and down the picture."""


class BaseScenario(Model):
    seed: int
    index: int
    split: Split
    label: str
    cmd: str
    target: int
    attribute: str | None
    """The attribute in the command, or the person's name if the label names one."""
    length: int
    gains: Gains
    normal_gains: Gains
    """What the oracle uses when it is not asked to be slow."""
    kicks: tuple[Kick, ...]
    layout: BaseLayout
    rig: Rig = Field(default_factory=make_rig)
    wording: Wording | None = None
    servo: ServoFigures | None = None
    searching: bool = False
    within_limits: bool = False
    """This and `searching` are passed to the oracle in its `Orders`."""

    @classmethod
    def of(cls, episode: Signals) -> Self:
        """A stored episode's scenario. Schema 1 episodes lack the rig, so it comes from their dataset."""
        return cls.model_validate({"rig": episode.features.rig} | episode.metadata["scenario"])

    @property
    def orders(self) -> Orders:
        fields = {"gains": True, "searching": True, "within_limits": True, "layout": {"screened_rad"}}
        return orders_of(self.model_dump(include=fields))  # type: ignore[arg-type]

    @abstractmethod
    def face_positions(self) -> np.ndarray:
        """(length, F, 3)."""


class Scenario(BaseScenario):
    """The scenario of a simulated scene."""

    layout: Layout

    def face_positions(self) -> np.ndarray:
        return paths([face.motion for face in self.layout.faces], self.length, self.rig.dt)


def paths(motions: Sequence[Motion | Walk], length: int, dt: float) -> np.ndarray:
    positions = np.empty((length, len(motions), 3))
    for face, motion in enumerate(motions):
        positions[:, face] = motion.positions(length, dt)
    return positions
