"""What an engine draws: textured planes and a light. It knows no renderer.

Every plane is matt and casts no shadow. In linear space its colour is
`texture * tint * Light.gain(normal)`; the frame is that colour in sRGB.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from operator import mul
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.camera import Camera
from ocelot.robot.rig import Pair, camera_from_world
from ocelot.simulation.following.assets.pictures import read_surface
from ocelot.simulation.following.assets.rooms.sphere import camera_rays, look_up
from ocelot.simulation.following.world.figure import Figure, draw, stored_card

Vector = tuple[float, float, float]
Extent = tuple[float, float, float, float]
"""Left, top, right and bottom edges in metres from a card's anchor, as seen: x right, y down."""
_CUBE_M = 20.0


@dataclass(frozen=True)
class Light:
    to_sun: Vector
    """A unit vector."""
    sun: float
    ambient: float

    def gain(self, normal: Vector) -> float:
        return self.ambient + self.sun * max(0.0, sum(map(mul, normal, self.to_sun)))


@dataclass(frozen=True)
class Outlook:
    """One cube map face: a 90° by 90° view of an equirectangular picture."""

    panorama: Path
    joint_pos: Pair
    """The joint angles that look at its centre."""


@dataclass(frozen=True)
class Surface:
    """A wall, the floor or the ceiling. `surface_image` fills it from corner to corner."""

    texture: Path | Outlook
    origin: Vector
    """The corner that holds the picture's top left."""
    across: Vector
    """From there to the picture's top right."""
    down: Vector
    """From there to the picture's bottom left."""
    tint: Vector

    @property
    def size_m(self) -> tuple[float, float]:
        return round(math.hypot(*self.across), 6), round(math.hypot(*self.down), 6)

    @property
    def normal(self) -> Vector:
        """Into the room."""
        x, y, z = np.cross(self.down, self.across) / math.prod(self.size_m)
        return x, y, z


@dataclass(frozen=True)
class Backdrop:
    """An equirectangular photo of the camera's surroundings. The scene's light does not affect it."""

    texture: Path
    yaw_rad: float
    """The bearing of its middle."""
    tint: Vector

    def cube(self, centre: np.ndarray, light: Light) -> Iterator[Surface]:
        """The backdrop as a cube map: six planes around `centre`, further away than every card."""
        turns = [(turn * math.pi / 2, 0.0) for turn in range(4)] + [(0, math.pi / 2), (0, -math.pi / 2)]
        for pan, tilt in turns:
            right, down, ahead = _CUBE_M * camera_from_world((pan + self.yaw_rad, tilt))
            tint = np.divide(self.tint, light.gain(tuple(-ahead / _CUBE_M)))
            vectors = centre + ahead - right - down, 2 * right, 2 * down, tint
            yield Surface(Outlook(self.texture, (pan, tilt)), *(tuple(each.tolist()) for each in vectors))


@dataclass(frozen=True)
class Card:
    """An upright cut-out that turns about its anchor to face the camera. A face's anchor is its aim point."""

    texture: Path | Figure
    extent: Extent


@dataclass(frozen=True)
class Scene:
    light: Light
    room: tuple[Surface, ...]
    faces: tuple[Card, ...]
    """The engine is given their positions at every step."""
    distractors: tuple[tuple[Card, Vector], ...]
    """Each with its fixed position."""
    backdrop: Backdrop | None = None
    """Drawn in place of `room`, which then gives only the depth."""


def card_points(anchor: np.ndarray, offsets_m: np.ndarray) -> np.ndarray:
    """World points (..., P, 3) on cards anchored at (..., 3), for offsets (..., P, 2): x right, y down."""
    away = anchor[..., :2].astype(float)  # The camera stands over the origin.
    away = away / np.linalg.norm(away, axis=-1, keepdims=True)
    right, down = offsets_m[..., 0], offsets_m[..., 1]
    shift = np.broadcast_arrays(right * away[..., 1:], -right * away[..., :1], -down)
    return anchor[..., None, :] + np.stack(shift, axis=-1)


def corners(extent: Extent) -> np.ndarray:
    """(4, 2) offsets, clockwise from the top left."""
    left, top, right, bottom = extent
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])


def card_image(texture: Path | Figure) -> np.ndarray:
    """A card's picture: sRGB with premultiplied alpha, RGBA uint8. It is shared, and must not be changed."""
    return draw(texture).premultiplied if isinstance(texture, Figure) else stored_card(texture)


@lru_cache(maxsize=2)
def panorama_image(texture: Path) -> np.ndarray:
    """sRGB uint8. It is shared, and must not be changed."""
    return read_surface(texture)


def surface_image(texture: Path | Outlook, size_m: tuple[float, float]) -> np.ndarray:
    """A surface's picture, sRGB uint8: the texture at full height, cut or mirrored to the width."""
    if isinstance(texture, Outlook):
        panorama = panorama_image(texture.panorama)
        side = round(panorama.shape[1] / math.pi)
        camera = Camera(side, side, side / 2, side / 2)
        return look_up(panorama, camera_rays(camera, camera_from_world(texture.joint_pos).T))
    picture = read_surface(texture)
    width = round(picture.shape[0] * size_m[0] / size_m[1])
    return cv2.copyMakeBorder(
        picture[:, :width], 0, 0, 0, max(0, width - picture.shape[1]), cv2.BORDER_REFLECT
    )
