"""The built-in engine. The camera only turns, so each plane reaches the frame by one exact homography."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from robot import rig
from robot.camera import Camera
from robot.rig import Pair
from simulation.engines import textures
from simulation.engines.base import Observation
from simulation.engines.blind import BlindEngine
from simulation.scene import Card, Light, Scene, Surface, card_points, corners

_NEAR = 0.01
_GAIN_STEPS = 128
"""A card is lit again when its light has changed by one part in this many of full strength."""
_UNIT_SQUARE = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])


def _basis(quad_world: np.ndarray) -> np.ndarray:
    """The matrix that takes (u, v, 1) on the unit square to a ray from the camera to that point of a quad."""
    top_left, top_right, _, bottom_left = quad_world
    return np.array([top_right - top_left, bottom_left - top_left, top_left - rig.CAMERA_POSITION]).T


@dataclass
class _Wall:
    """Any surface of the room. Its texture is made when it first comes into view."""

    surface: Surface
    light: Light
    _texture: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._corner = self.surface.origin - rig.CAMERA_POSITION
        self.basis = np.array([self.surface.across, self.surface.down, self._corner]).T

    def texture(self, camera: Camera) -> np.ndarray:
        if self._texture is None:
            surface, normal = self.surface, self.surface.normal
            across, down = (round(float(m), 4) for m in -self._corner @ self.basis[:, :2] / surface.size_m)
            distance = round(abs(float(self._corner @ normal)), 4)
            unlit = textures.surface(surface.texture, surface.size_m, (across, down), distance, camera)
            red, green, blue = (channel * self.light.gain(normal) for channel in surface.tint)
            self._texture = textures.lit(unlit, (red, green, blue))
        return self._texture


class _Cutout:
    """A card, with the texture for its present distance and light."""

    def __init__(self, card: Card, light: Light) -> None:
        self._card, self._light, self._offsets = card, light, corners(card.extent)
        self._position: list[float] = []
        self._levels: dict[int, np.ndarray] = {}
        self._made_for: tuple[int, float] | None = None

    def move(self, position: np.ndarray) -> None:
        if (place := position.tolist()) != self._position:
            self._position = place
            self.basis = _basis(card_points(position, self._offsets))
            x, y, _ = (position - rig.CAMERA_POSITION).tolist()
            self.range_m = math.hypot(x, y)
            gain = self._light.gain((-x / self.range_m, -y / self.range_m, 0.0))
            level = round(math.log2(self.range_m) * textures.LEVELS_PER_OCTAVE)
            self._wanted = level, round(gain * _GAIN_STEPS) / _GAIN_STEPS

    def texture(self, camera: Camera) -> np.ndarray:
        """Premultiplied RGBA."""
        if self._made_for != self._wanted:
            level, gain = self._made_for = self._wanted
            if level not in self._levels:
                self._levels[level] = textures.card_level(
                    self._card.texture, self._card.extent, camera, level
                )
            self._texture = cv2.cvtColor(textures.lit(self._levels[level], (gain,) * 3), cv2.COLOR_RGBA2mRGBA)
        return self._texture


class PlanarEngine(BlindEngine):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(size)
        self._camera = rig.CAMERA.resized(size)
        self._intrinsics = self._camera.intrinsics
        width, height = size
        self._canvas = np.zeros((height, width, 4), np.uint8)
        self._outline = corners((-1, -1, width, height)).astype(np.float32)
        # A homogeneous pixel is inside the outline where all four rows give a positive number.
        self._frustum = np.array([[1, 0, 1], [0, 1, 1], [-1, 0, width], [0, -1, height]], float)

    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        self._walls = [_Wall(surface, scene.light) for surface in scene.room]
        self._faces = [_Cutout(card, scene.light) for card in scene.faces]
        self._cutouts = list(self._faces)
        for card, position in scene.distractors:
            self._cutouts.append(_Cutout(card, scene.light))
            self._cutouts[-1].move(np.array(position))
        return super().load(scene, joint_pos, face_pos)

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        for face, position in zip(self._faces, face_pos, strict=True):
            face.move(position)
        planes: list[_Wall | _Cutout] = [*self._walls, *sorted(self._cutouts, key=lambda card: -card.range_m)]
        pixel_from_ray = self._intrinsics @ rig.world_from_camera(self._joint_pos)[:3, :3].T
        homographies = pixel_from_ray @ np.array([plane.basis for plane in planes]).reshape(-1, 3, 3)
        quads = homographies @ _UNIT_SQUARE
        self._canvas.fill(0)
        for n in np.flatnonzero((self._frustum @ quads).max(axis=2).min(axis=1) > 0).tolist():
            if window := self._window(quads[n].T.tolist()):
                self._paint(planes[n], homographies[n], window)
        return cv2.cvtColor(self._canvas, cv2.COLOR_RGBA2RGB)

    def _window(self, quad: list[list[float]]) -> tuple[int, int, int, int] | None:
        """The pixels x0, y0, x1, y1 that a quad of homogeneous pixels can touch."""
        points = []
        for (x0, y0, w0), (x1, y1, w1) in zip(quad, quad[1:] + quad[:1], strict=True):
            if w0 >= _NEAR:
                points.append((x0 / w0, y0 / w0))
            if (w0 >= _NEAR) != (w1 >= _NEAR):
                share = (_NEAR - w0) / (w1 - w0)
                points.append(((x0 + share * (x1 - x0)) / _NEAR, (y0 + share * (y1 - y0)) / _NEAR))
        inside = cv2.intersectConvexConvex(np.array(points, np.float32), self._outline)[1] if points else None
        if inside is None:
            return None
        x, y, width, height = cv2.boundingRect(inside)
        x0, y0, x1, y1 = (
            max(x, 0),
            max(y, 0),
            min(x + width + 1, self.size[0]),
            min(y + height + 1, self.size[1]),
        )
        return (x0, y0, x1, y1) if x0 < x1 and y0 < y1 else None

    def _paint(
        self, plane: _Wall | _Cutout, pixel_from_unit: np.ndarray, window: tuple[int, int, int, int]
    ) -> None:
        x0, y0, x1, y1 = window
        texture, patch = plane.texture(self._camera), self._canvas[y0:y1, x0:x1]
        rim = isinstance(plane, _Wall)
        width, height, edge = texture.shape[1] - 2 * rim, texture.shape[0] - 2 * rim, 0.5 - rim
        unit_from_texel = np.array([[1 / width, 0, edge / width], [0, 1 / height, edge / height], [0, 0, 1]])
        warp = np.array([[1.0, 0, -x0], [0, 1, -y0], [0, 0, 1]]) @ pixel_from_unit @ unit_from_texel
        if rim:
            cv2.warpPerspective(texture, warp, (x1 - x0, y1 - y0), patch, borderMode=cv2.BORDER_TRANSPARENT)
            return
        layer = cv2.warpPerspective(texture, warp, (x1 - x0, y1 - y0))
        clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2RGBA)
        cv2.add(layer, cv2.multiply(patch, clear, scale=1 / 255), patch)
