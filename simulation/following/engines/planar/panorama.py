"""The planar engine's room. The camera only rotates, so one panorama contains every view.

A frame then takes one remap, a third of the cost of warping each surface. Tiles are rendered when they first
come into view, with lookup tables that are shared by all rooms of the same shape.
"""

import math
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from ocelot.robot.camera import Camera
from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.assets.pictures import lay_over
from ocelot.simulation.following.assets.rooms.sphere import look_up
from ocelot.simulation.following.engines.planar import textures
from ocelot.simulation.following.engines.planar.cutout import UNIT_SQUARE, Cutout
from ocelot.simulation.following.world.scene import Scene, Vector

_TILE = 128
_DENSITY = 1.5
"""Texels per pixel at the picture's centre."""
_GRID = 8
"""Lookup coordinates are computed every this many pixels and interpolated between, to within 0.05 px."""
_MOST_PER_RAD = 2400
"""The cap on texels per radian. It exceeds any wall texture, and keeps 360° within `cv2.remap`'s limit."""
_STEEP_RAD = math.radians(70)
"""Above this elevation, up or down, the bearing changes too fast to interpolate on the grid."""
_SPARE_RAD = 0.2, 0.075
"""The margin in bearing and elevation beyond what the view's corners can reach."""


@cache
def _per_rad(camera: Camera) -> tuple[float, float]:
    return min(_DENSITY * camera.fx, _MOST_PER_RAD), min(_DENSITY * camera.fy, _MOST_PER_RAD)


def _reach_rad(camera: Camera, rig: Rig) -> tuple[float, float]:
    """The greatest bearing and elevation that the panorama must hold."""
    pan, tilt = (max(-joint.lower, joint.upper) for joint in rig.joints)
    across, down = (angle / 2 for angle in camera.fov_rad)
    corner = math.atan2(math.tan(across), math.cos(tilt) - math.tan(down) * math.sin(tilt))
    return pan + corner + _SPARE_RAD[0], min(tilt + down, math.pi / 2) + _SPARE_RAD[1]


@cache
def _slopes(camera: Camera, grid: int) -> tuple[np.ndarray, np.ndarray]:
    """Leftward and upward slopes of a grid's columns and rows, with one more of each on every side."""
    u, v = ((np.arange(-1, -(-side // grid) + 1) + 0.5) * grid - 0.5 for side in camera.size)
    (cx, cy), single = camera.centre, np.float32
    return ((cx - u) / camera.fx).astype(single), ((cy - v[:, None]) / camera.fy).astype(single)


def _rays(camera: Camera, columns: np.ndarray, rows: np.ndarray, yaw: float = 0) -> tuple[np.ndarray, ...]:
    """The x, y and z of the rays through texels, where texel (0, 0) is level and points along `yaw`."""
    across, down = _per_rad(camera)
    # Rows beyond a pole repeat the last one before it.
    bearing, elevation = yaw - columns / across, np.clip(-rows[:, None] / down, -1.5707, 1.5707)
    return np.cos(bearing), np.sin(bearing), np.tan(elevation)


def _hits(basis: np.ndarray, *rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Intersect rays with a quad's plane, in its (u, v) coordinates. Rays pointing away land far outside."""
    x, y, z = rays
    u, v, w = (
        (a * x + b * y).astype(np.float32) + (c * z).astype(np.float32) for a, b, c in np.linalg.inv(basis)
    )
    w = np.maximum(w, 1e-9)
    return u / w, v / w


def _tiles(texels: np.ndarray) -> range:
    """The tiles that bilinear lookups at these columns, or rows, read from."""
    low, high, _, _ = cv2.minMaxLoc(texels)
    return range(int(low) // _TILE, int(high + 1) // _TILE + 1)


class _Piece(NamedTuple):
    """The part of a tile that shows one plane."""

    plane: int
    box: tuple[slice, slice]
    inside: np.ndarray
    tables: tuple[np.ndarray, np.ndarray]
    """For `cv2.remap`, from the box into the plane's texture."""


@lru_cache(maxsize=700)
def _pieces(planes: tuple[textures.Plane, ...], camera: Camera, column: int, row: int) -> list[_Piece]:
    rays = _rays(camera, column * _TILE + np.arange(_TILE), row * _TILE + np.arange(_TILE))
    found = []
    for number, plane in enumerate(planes):
        u, v = _hits(plane.basis, *rays)
        inside = (np.maximum(np.abs(u - 0.5), np.abs(v - 0.5)) <= 0.5001).astype(np.uint8)
        left, top, width, height = cv2.boundingRect(inside)
        if width:
            box = np.s_[top : top + height, left : left + width]
            x, y = (
                unit[box].clip(0, 1) * n + 0.5 for unit, n in zip((u, v), plane.texels(camera), strict=True)
            )
            found.append(_Piece(number, box, inside[box], cv2.convertMaps(x, y, cv2.CV_16SC2)))
    return found


class Panorama:
    def __init__(self, camera: Camera, rig: Rig) -> None:
        self._camera, self._position, self._per_rad = camera, rig.position, _per_rad(camera)
        self._half = [
            math.ceil(reach * n / _TILE) + 1
            for reach, n in zip(_reach_rad(camera, rig), self._per_rad, strict=True)
        ]
        self._texels = np.zeros((2 * self._half[1] * _TILE, 2 * self._half[0] * _TILE, 4), np.uint8)

    def load(self, scene: Scene, cards: list[Cutout]) -> None:
        """Start a new scene. `cards` are the static cards, ordered from far to near."""
        self._backdrop, room = scene.backdrop, () if scene.backdrop else scene.room
        self._room, self._light = room, scene.light
        # Work relative to the first wall, so that rotated rooms of the same shape share lookup tables.
        self._yaw = math.atan2(room[0].across[0], -room[0].across[1]) if room else 0.0
        self._planes = tuple(textures.Plane.of(surface, self._position, self._yaw) for surface in room)
        self._first = round(self._yaw * self._per_rad[0] / _TILE) - self._half[0], -self._half[1]
        self._painted: set[tuple[int, int]] = set()
        self._surfaces: dict[int, tuple[np.ndarray, Vector]] = {}
        self._cards = [(card, self._bounds(card)) for card in cards]

    def _texel_of(self, bearing: np.ndarray, elevation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = (self._yaw - bearing) * self._per_rad[0] - self._first[0] * _TILE
        return x, elevation * -self._per_rad[1] - self._first[1] * _TILE

    def _bounds(self, card: Cutout) -> list[int]:
        """A card's texel bounds x0, y0, x1, y1, allowing for its top and bottom edges curving outwards."""
        x, y, z = card.basis @ UNIT_SQUARE
        columns, rows = self._texel_of(np.arctan2(y, x), np.arctan2(z, [np.hypot(x, y), [card.range_m] * 4]))
        return [int(columns.min()), int(rows.min()), int(columns.max()) + 2, int(rows.max()) + 2]

    def view(self, joint_pos: Pair) -> np.ndarray:
        """The room as the camera sees it. The fourth channel is unused."""
        pan, tilt = joint_pos
        steep = abs(tilt) + self._camera.fov_rad[1] / 2 > _STEEP_RAD
        grid = 1 if steep else _GRID
        left, up = _slopes(self._camera, grid)
        forward, rise = math.cos(tilt) + up * math.sin(tilt), up * math.cos(tilt) - math.sin(tilt)
        bearing, level = pan + np.arctan2(left, forward), np.maximum(np.hypot(left, forward), 1e-9)
        if steep:  # Past a pole the view faces backwards. Wrap to ±π, where the cards are painted.
            bearing = (bearing + math.pi) % math.tau - math.pi
        x, y = self._texel_of(bearing, np.arctan(rise / level))
        for tile in set(product(_tiles(x), _tiles(y))) - self._painted:
            self._paint(*tile)
        return cv2.remap(
            self._texels, self._for_each_pixel(x, grid), self._for_each_pixel(y, grid), cv2.INTER_LINEAR
        )

    def _for_each_pixel(self, values: np.ndarray, grid: int) -> np.ndarray:
        fine = cv2.resize(np.asarray(values, np.float32), None, fx=grid, fy=grid)
        return fine[grid : grid + self._camera.height, grid : grid + self._camera.width]

    def _paint(self, column: int, row: int) -> None:
        self._painted.add((column, row))
        tile = self._texels[row * _TILE :, column * _TILE :][:_TILE, :_TILE]
        tile.fill(0)
        if backdrop := self._backdrop:
            x, y = (
                np.arange(_TILE) + (n + first) * _TILE
                for n, first in zip((column, row), self._first, strict=True)
            )
            rays = _rays(self._camera, x, y, -backdrop.yaw_rad)
            tile[:] = textures.lit(
                look_up(textures.backdrop(backdrop.texture, self._camera), rays), backdrop.tint
            )
        for piece in _pieces(self._planes, self._camera, column + self._first[0], row + self._first[1]):
            # Lit after the lookup, as an episode sees only a small part of each surface.
            unlit, gain = self._surface(piece.plane)
            shown = textures.lit(cv2.remap(unlit, *piece.tables, cv2.INTER_LINEAR), gain)
            cv2.copyTo(shown, piece.inside, tile[piece.box])
        for card, (x0, y0, x1, y1) in self._cards:
            columns = range(max(x0, column * _TILE), min(x1, (column + 1) * _TILE))
            rows = range(max(y0, row * _TILE), min(y1, (row + 1) * _TILE))
            if columns and rows:
                self._paint_card(card, columns, rows)

    def _surface(self, number: int) -> tuple[np.ndarray, Vector]:
        """A plane's unlit picture, and its gain for each channel."""
        if number not in self._surfaces:
            surface, plane, camera = self._room[number], self._planes[number], self._camera
            red, green, blue = np.multiply(surface.tint, self._light.gain(surface.normal)).tolist()
            unlit = textures.surface(surface.texture, plane.seen_squarely, plane.texels(camera), camera.fx)
            self._surfaces[number] = unlit, (red, green, blue)
        return self._surfaces[number]

    def _paint_card(self, card: Cutout, columns: range, rows: range) -> None:
        texture = card.texture()
        rays = _rays(
            self._camera,
            np.add(columns, self._first[0] * _TILE),
            np.add(rows, self._first[1] * _TILE),
            self._yaw,
        )
        u, v = _hits(np.array(card.basis), *rays)
        x, y = u * texture.shape[1] - 0.5, v * texture.shape[0] - 0.5
        patch = self._texels[rows.start : rows.stop, columns.start : columns.stop]
        lay_over(cv2.remap(texture, x, y, cv2.INTER_LINEAR), patch)
