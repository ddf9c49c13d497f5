"""The planar engine's room. The camera never travels, so one panorama about it holds every view.

A frame is then one lookup, where a warp for each surface would cost three times as much. Tiles are painted
when they first come into view, from lookup tables that serve every room of the same shape.
"""

import math
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from robot import rig
from robot.camera import Camera
from robot.rig import Pair
from simulation.engines import textures
from simulation.engines.cutout import UNIT_SQUARE, Cutout, blend
from simulation.model import Vector
from simulation.scene import Light, Surface

_TILE = 128
_DENSITY = 1.5
"""Texels to a pixel at the picture's centre."""
_GRID = 8
"""A frame's lookups are exact every this many pixels, and within 0.05 px between."""
_REACH_RAD = rig.PAN.upper + 1.2, rig.TILT.upper + 0.5
"""Bearings and elevations that a corner of the view can reach."""


@cache
def _grid_rays(camera: Camera) -> tuple[np.ndarray, np.ndarray]:
    """Leftward and upward slopes of the grid's columns and rows, with one more of each on every side."""
    u, v = ((np.arange(-1, -(-side // _GRID) + 1) + 0.5) * _GRID - 0.5 for side in camera.size)
    (cx, cy), single = camera.centre, np.float32
    return ((cx - u) / camera.fx).astype(single), ((cy - v[:, None]) / camera.fy).astype(single)


def _rays(camera: Camera, columns: np.ndarray, rows: np.ndarray, yaw: float = 0) -> tuple[np.ndarray, ...]:
    """The x, y and z of rays through texels that are counted from straight along `yaw`."""
    bearing = yaw - columns / (_DENSITY * camera.fx)
    return np.cos(bearing), np.sin(bearing), np.tan(-rows[:, None] / (_DENSITY * camera.fy))


def _hits(basis: np.ndarray, *rays: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where rays meet a quad's plane, on its unit square. One that points away lands far outside."""
    x, y, z = rays
    u, v, w = (
        (a * x + b * y).astype(np.float32) + (c * z).astype(np.float32) for a, b, c in np.linalg.inv(basis)
    )
    w = np.maximum(w, 1e-9)
    return u / w, v / w


def _tiles(texels: np.ndarray) -> range:
    """Those that bilinear lookups at these columns, or rows, touch."""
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
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._per_rad = _DENSITY * camera.fx, _DENSITY * camera.fy
        self._half = [
            math.ceil(reach * n / _TILE) + 1 for reach, n in zip(_REACH_RAD, self._per_rad, strict=True)
        ]
        self._texels = np.zeros((2 * self._half[1] * _TILE, 2 * self._half[0] * _TILE, 4), np.uint8)

    def load(self, room: tuple[Surface, ...], light: Light, cards: list[Cutout]) -> None:
        """The cards stand still, and are in order from far to near."""
        self._room, self._light = room, light
        # Measured from the first wall, a room's shape is the same however it is turned.
        self._yaw = math.atan2(room[0].across[0], -room[0].across[1]) if room else 0.0
        self._planes = tuple(textures.Plane.of(surface, self._yaw) for surface in room)
        self._first = round(self._yaw * self._per_rad[0] / _TILE) - self._half[0], -self._half[1]
        self._painted: set[tuple[int, int]] = set()
        self._surfaces: dict[int, tuple[np.ndarray, Vector]] = {}
        self._cards = [(card, self._bounds(card)) for card in cards]

    def _texel_of(self, bearing: np.ndarray, elevation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x = (self._yaw - bearing) * self._per_rad[0] - self._first[0] * _TILE
        return x, elevation * -self._per_rad[1] - self._first[1] * _TILE

    def _bounds(self, card: Cutout) -> list[int]:
        """The texels x0, y0, x1, y1 that hold a card, whose top and bottom bulge where it is nearest."""
        x, y, z = card.basis @ UNIT_SQUARE
        columns, rows = self._texel_of(np.arctan2(y, x), np.arctan2(z, [np.hypot(x, y), [card.range_m] * 4]))
        return [int(columns.min()), int(rows.min()), int(columns.max()) + 2, int(rows.max()) + 2]

    def view(self, joint_pos: Pair) -> np.ndarray:
        """The room as the camera sees it, with a fourth channel that means nothing."""
        pan, tilt = joint_pos
        left, up = _grid_rays(self._camera)
        forward, rise = math.cos(tilt) + up * math.sin(tilt), up * math.cos(tilt) - math.sin(tilt)
        x, y = self._texel_of(pan + np.arctan2(left, forward), np.arctan(rise / np.hypot(left, forward)))
        for tile in set(product(_tiles(x), _tiles(y))) - self._painted:
            self._paint(*tile)
        return cv2.remap(self._texels, self._for_each_pixel(x), self._for_each_pixel(y), cv2.INTER_LINEAR)

    def _for_each_pixel(self, grid: np.ndarray) -> np.ndarray:
        fine = cv2.resize(np.asarray(grid, np.float32), None, fx=_GRID, fy=_GRID)
        return fine[_GRID : _GRID + self._camera.height, _GRID : _GRID + self._camera.width]

    def _paint(self, column: int, row: int) -> None:
        self._painted.add((column, row))
        tile = self._texels[row * _TILE :, column * _TILE :][:_TILE, :_TILE]
        tile.fill(0)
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
        blend(cv2.remap(texture, x, y, cv2.INTER_LINEAR), patch)
