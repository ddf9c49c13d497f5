"""A card as the planar engine draws it."""

import math

import cv2
import numpy as np

from ocelot.robot.camera import Camera
from ocelot.simulation.following.engines.planar import textures
from ocelot.simulation.following.world.scene import Card, Light

_GAIN_STEPS = 128
"""Light gain is quantised to this many steps per unit, and a card is relit only when the step changes."""
UNIT_SQUARE = np.array([[0.0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])


class Cutout:
    """A card, with the texture for its present distance and light."""

    def __init__(self, card: Card, light: Light, camera: Camera, finer: float = 1) -> None:
        """`finer` multiplies the texture's density."""
        self._card, self._light, self._camera = card, light, camera
        self._finer = finer
        self._levels: dict[int, np.ndarray] = {}
        self._made_for: tuple[int, float] | None = None

    def move(self, x: float, y: float, z: float) -> None:
        """Move the card to this position relative to the camera."""
        self.range_m = math.hypot(x, y)
        self._normal = -x / self.range_m, -y / self.range_m, 0.0
        right_x, right_y = y / self.range_m, -x / self.range_m
        left, top, right, bottom = self._card.extent
        bearing = math.atan2(y, x)
        self._span = bearing - math.atan(right / self.range_m), bearing - math.atan(left / self.range_m)
        self.basis = (
            (right_x * (right - left), 0.0, x + right_x * left),
            (right_y * (right - left), 0.0, y + right_y * left),
            (0.0, top - bottom, z - top),
        )
        """Takes (u, v, 1) on the unit square to the ray from the camera to that point of the card."""

    def overlaps(self, other: "Cutout") -> bool:
        """Whether the two cards overlap horizontally, as seen from the camera."""
        return self._span[0] < other._span[1] and other._span[0] < self._span[1]

    def texture(self) -> np.ndarray:
        """Premultiplied RGBA."""
        level = round(math.log2(self.range_m / self._finer) * textures.LEVELS_PER_OCTAVE)
        gain = round(self._light.gain(self._normal) * _GAIN_STEPS) / _GAIN_STEPS
        if self._made_for != (level, gain):
            self._made_for = level, gain
            if level not in self._levels:
                self._levels[level] = textures.card_level(
                    self._card.texture, self._card.extent, self._camera, level
                )
            self._texture = cv2.cvtColor(textures.lit(self._levels[level], (gain,) * 3), cv2.COLOR_RGBA2mRGBA)
        return self._texture
