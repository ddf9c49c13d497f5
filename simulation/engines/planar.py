"""The built-in engine. The camera only turns, so each card reaches the frame by one exact homography."""

import math

import cv2
import numpy as np

from robot import rig
from robot.camera import Camera
from robot.rig import Pair
from simulation.engines import textures
from simulation.engines.base import Observation
from simulation.engines.blind import BlindEngine
from simulation.engines.panorama import Panorama
from simulation.scene import Card, Light, Scene

_GAIN_STEPS = 128
"""A card is lit again when its light has changed by one part in this many of full strength."""
_UNIT_SQUARE = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])


class _Cutout:
    """A card, with the texture for its present distance and light."""

    def __init__(self, card: Card, light: Light, camera: Camera) -> None:
        self._card, self._light, self._camera = card, light, camera
        self._levels: dict[int, np.ndarray] = {}
        self._made_for: tuple[int, float] | None = None

    def move(self, x: float, y: float, z: float) -> None:
        """To a position measured from the camera."""
        self.range_m = math.hypot(x, y)
        self._normal = -x / self.range_m, -y / self.range_m, 0.0
        right_x, right_y = y / self.range_m, -x / self.range_m
        left, top, right, bottom = self._card.extent
        self.basis = (
            (right_x * (right - left), 0.0, x + right_x * left),
            (right_y * (right - left), 0.0, y + right_y * left),
            (0.0, top - bottom, z - top),
        )
        """Takes (u, v, 1) on the unit square to the ray from the camera to that point of the card."""

    def texture(self) -> np.ndarray:
        """Premultiplied RGBA."""
        level = round(math.log2(self.range_m) * textures.LEVELS_PER_OCTAVE)
        gain = round(self._light.gain(self._normal) * _GAIN_STEPS) / _GAIN_STEPS
        if self._made_for != (level, gain):
            self._made_for = level, gain
            if level not in self._levels:
                self._levels[level] = textures.card_level(
                    self._card.texture, self._card.extent, self._camera, level
                )
            self._texture = cv2.cvtColor(textures.lit(self._levels[level], (gain,) * 3), cv2.COLOR_RGBA2mRGBA)
        return self._texture


class PlanarEngine(BlindEngine):
    def __init__(self, size: tuple[int, int]) -> None:
        super().__init__(size)
        self._camera = rig.CAMERA.resized(size)
        self._intrinsics = self._camera.intrinsics
        self._room = Panorama(self._camera)
        # A homogeneous pixel is in the frame where all four rows give a positive number.
        self._frustum = np.array([[1, 0, 1], [0, 1, 1], [-1, 0, size[0]], [0, -1, size[1]]], float)

    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        self._room.load(scene.room, scene.light)
        self._faces = [_Cutout(card, scene.light, self._camera) for card in scene.faces]
        self._cutouts = list(self._faces)
        for card, position in scene.distractors:
            self._cutouts.append(_Cutout(card, scene.light, self._camera))
            self._cutouts[-1].move(*(position - rig.CAMERA_POSITION).tolist())
        return super().load(scene, joint_pos, face_pos)

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        canvas = self._room.view(self._joint_pos)
        for face, position in zip(self._faces, (face_pos - rig.CAMERA_POSITION).tolist(), strict=True):
            face.move(*position)
        cards = sorted(self._cutouts, key=lambda card: -card.range_m)
        pixel_from_ray = self._intrinsics @ rig.world_from_camera(self._joint_pos)[:3, :3].T
        homographies = pixel_from_ray @ np.array([card.basis for card in cards]).reshape(-1, 3, 3)
        quads = homographies @ _UNIT_SQUARE
        in_view = ((self._frustum @ quads).max(axis=2).min(axis=1) > 0).tolist()
        for card, homography, quad, shown in zip(
            cards, homographies.tolist(), quads.tolist(), in_view, strict=True
        ):
            if shown:
                self._paint(canvas, card.texture(), homography, quad)
        return cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)

    def _paint(self, canvas: np.ndarray, texture: np.ndarray, homography: list, quad: list) -> None:
        """Blend a card over the part of the canvas that its corners, as homogeneous pixels, enclose."""
        x0, y0, (x1, y1) = 0, 0, self.size
        if min(quad[2]) > 0:
            xs, ys = ([value / w for value, w in zip(row, quad[2], strict=True)] for row in quad[:2])
            x0, y0, x1, y1 = max(int(min(xs)), 0), max(int(min(ys)), 0), int(max(xs)) + 2, int(max(ys)) + 2
        patch = canvas[y0:y1, x0:x1]
        if not patch.size:
            return
        du, dv = 1 / texture.shape[1], 1 / texture.shape[0]
        x, y, w = ((a * du, b * dv, c + (a * du + b * dv) / 2) for a, b, c in homography)
        patch_from_texel = np.array([x, y, w]) - np.multiply.outer((x0, y0, 0), w)
        layer = cv2.warpPerspective(texture, patch_from_texel, patch.shape[1::-1])
        clear = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2RGBA)
        cv2.add(layer, cv2.multiply(patch, clear, scale=1 / 255), patch)
