"""The planar engine's room. The camera never travels, so one panorama about it holds every view.

A frame is then one lookup, where a warp for each surface would cost three times as much. Tiles are painted
when they first come into view, from lookup tables that serve every room of the same shape.
"""

import math
from functools import cache, lru_cache
from itertools import product

import cv2
import numpy as np

from robot import rig
from robot.camera import Camera
from robot.rig import Pair
from simulation.engines import textures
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


@lru_cache(maxsize=700)
def _lookups(planes: tuple[textures.Plane, ...], camera: Camera, column: int, row: int) -> list[tuple]:
    """For each plane that a tile shows: its number and `cv2.remap` tables into its texture."""
    bearing = -(column * _TILE + np.arange(_TILE)) / (_DENSITY * camera.fx)
    elevation = -(row * _TILE + np.arange(_TILE)[:, None]) / (_DENSITY * camera.fy)
    rays = np.stack(np.broadcast_arrays(np.cos(bearing), np.sin(bearing), np.tan(elevation)), axis=-1)
    found = []
    for number, plane in enumerate(planes):
        hits = rays @ np.linalg.inv(plane.basis).T
        unit = hits[..., :2] / np.maximum(hits[..., 2:], 1e-9)
        if (inside := (np.abs(unit - 0.5) <= 0.5001).all(axis=-1)).any():
            texels = np.where(inside[..., None], unit * plane.texels(camera) + 0.5, -9).astype(np.float32)
            found.append((number, *cv2.convertMaps(texels, np.empty(0), cv2.CV_16SC2)))
    return found


class Panorama:
    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._per_rad = _DENSITY * camera.fx, _DENSITY * camera.fy
        self._half = [
            math.ceil(reach * n / _TILE) + 1 for reach, n in zip(_REACH_RAD, self._per_rad, strict=True)
        ]
        self._texels = np.zeros((2 * self._half[1] * _TILE, 2 * self._half[0] * _TILE, 4), np.uint8)

    def load(self, room: tuple[Surface, ...], light: Light) -> None:
        self._room, self._light = room, light
        # Measured from the first wall, a room's shape is the same however it is turned.
        self._yaw = math.atan2(room[0].across[0], -room[0].across[1]) if room else 0.0
        self._planes = tuple(textures.Plane.of(surface, self._yaw) for surface in room)
        self._first = round(self._yaw * self._per_rad[0] / _TILE) - self._half[0], -self._half[1]
        self._painted: set[tuple[int, int]] = set()
        self._lit: dict[int, np.ndarray] = {}

    def view(self, joint_pos: Pair) -> np.ndarray:
        """The room as the camera sees it, with a fourth channel that means nothing."""
        pan, tilt = joint_pos
        left, up = _grid_rays(self._camera)
        forward, rise = math.cos(tilt) + up * math.sin(tilt), up * math.cos(tilt) - math.sin(tilt)
        x = (self._yaw - pan - np.arctan2(left, forward)) * self._per_rad[0] - self._first[0] * _TILE
        y = np.arctan(rise / np.hypot(left, forward)) * -self._per_rad[1] - self._first[1] * _TILE
        spans = (
            range(int(low) // _TILE, int(high + 1) // _TILE + 1)
            for low, high, *_ in map(cv2.minMaxLoc, (x, y))
        )
        for tile in set(product(*spans)) - self._painted:
            self._paint(*tile)
        width, height = self._camera.size
        fine = (cv2.resize(grid.astype(np.float32), None, fx=_GRID, fy=_GRID) for grid in (x, y))
        x, y = (lookups[_GRID:, _GRID:][:height, :width] for lookups in fine)
        return cv2.remap(self._texels, x, y, cv2.INTER_LINEAR)

    def _paint(self, column: int, row: int) -> None:
        self._painted.add((column, row))
        tile = self._texels[row * _TILE :, column * _TILE :][:_TILE, :_TILE]
        tile.fill(0)
        for number, *tables in _lookups(
            self._planes, self._camera, column + self._first[0], row + self._first[1]
        ):
            if number not in self._lit:
                surface = self._room[number]
                red, green, blue = np.multiply(surface.tint, self._light.gain(surface.normal)).tolist()
                plane, camera = self._planes[number], self._camera
                unlit = textures.surface(
                    surface.texture, plane.seen_squarely, plane.texels(camera), camera.fx
                )
                self._lit[number] = textures.lit(unlit, (red, green, blue))
            cv2.remap(self._lit[number], tables[0], tables[1], cv2.INTER_LINEAR, tile, cv2.BORDER_TRANSPARENT)
