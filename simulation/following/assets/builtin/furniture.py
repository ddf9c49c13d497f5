"""Furniture in perspective, built of boxes, as a camera 1 m above the floor sees it from across a room.

A piece's x runs to the right, y up and z towards its front, in metres from the middle of its base.
"""

import math
from collections.abc import Callable
from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import materials, props
from ocelot.simulation.following.assets.builtin.face import SKIN
from ocelot.simulation.following.assets.builtin.materials import Colour, clouds, paint, shaded, srgb
from ocelot.simulation.following.assets.builtin.paint import ramp
from ocelot.simulation.following.assets.library import FURNITURE_PX_PER_M
from ocelot.simulation.following.assets.pictures import lay_over

_WIDTH, _HEIGHT, _HORIZON = 520, 460, 210
_DISTANCE_M = 3.0
_Span = tuple[float, float]


def homely(rng: Generator) -> Colour:
    """Most things in a home are white, grey, beige, brown or black."""
    match rng.integers(8):
        case 0 | 1:
            return materials.off_white(rng)
        case 2:
            return shaded(materials.off_white(rng), rng.uniform(0.1, 0.7))
        case 3 | 4:
            return srgb(ramp(props.WOOD, rng.random()))
        case 5:
            return srgb(ramp(SKIN, rng.random()))
    return paint(rng, 0.15, 0.85)


class _Furniture:
    """A piece of furniture being drawn. Add its parts from back to front."""

    def __init__(self, rng: Generator) -> None:
        self.rng, self.sheet = rng, np.zeros((_HEIGHT, _WIDTH, 4), np.uint8)
        cos, sin = math.cos(yaw := rng.uniform(0, 0.9)), math.sin(yaw)
        self.turn = np.array([[cos, 0, sin], [0, 1, 0], [-sin, 0, cos]])
        """The piece's left side comes towards the camera, so parts go from right to left."""
        self.shades = rng.uniform((0.55, 0.95, 0.7), (0.95, 1.1, 1.0))
        self.grain = 1 + 0.045 * clouds(rng, _HEIGHT // 2, _WIDTH // 2, (int(rng.integers(6, 60)), 14))

    def project(self, points: np.ndarray) -> np.ndarray:
        x, y, z = self.turn @ points.T
        scale = FURNITURE_PX_PER_M * _DISTANCE_M / (_DISTANCE_M - z)
        return np.stack([_WIDTH / 2 + x * scale, _HORIZON + (1 - y) * scale], axis=1)

    def box(
        self, x: _Span, y: _Span, z: _Span, colour: Colour, soft_m: float = 0, printed: bool = False
    ) -> None:
        """`soft_m` rounds its edges, as of a cushion."""
        corners = self.project(np.array(list(product(x, y, z))))
        left, top = np.maximum(corners.min(axis=0) - 8, 0).astype(int)
        patch = self.sheet[top : int(corners[:, 1].max()) + 12, left : int(corners[:, 0].max()) + 8]
        if not patch.size:
            return
        layer: np.ndarray = np.zeros_like(patch)
        sides = (4, 5, 7, 6), (0, 1, 3, 2), (2, 3, 7, 6), (1, 3, 7, 5)
        for side, shade in zip(sides, (self.shades[0], *self.shades), strict=True):
            if side != sides[2] or y[1] < 1:
                points = ((corners[list(side)] - (left, top)) * 16).astype(np.int32)
                cv2.fillConvexPoly(layer, points, (*shaded(colour, shade), 255), cv2.LINE_AA, 4)
        if soft_m:
            size = (round(soft_m * FURNITURE_PX_PER_M) | 1,) * 2
            cover = (layer := cv2.blur(layer, size))[..., 3] / np.float32(255)
            gain = (6 * cover - 3.6).clip(0, 1) / (cover + 1e-3)
            folds = (
                gain
                * (0.35 + 0.65 * cover)
                * (1 + 0.09 * clouds(self.rng, len(cover), cover.shape[1], (16, 30)))
            )
            layer = cv2.multiply(layer, cv2.merge([folds] * 3 + [gain]), dtype=cv2.CV_8U)
        if printed:
            pattern = cv2.cvtColor(
                materials.cloth(self.rng, len(layer), layer.shape[1], 0), cv2.COLOR_RGB2RGBA
            )
            layer = cv2.multiply(layer, cv2.convertScaleAbs(pattern, alpha=0.6, beta=102), scale=1 / 255)
        shadow = 255 - cv2.blur(np.roll(layer[..., 3], 3, axis=0), (9, 9)) // 3
        patch[:] = cv2.multiply(patch, cv2.merge([shadow] * 3 + [np.full_like(shadow, 255)]), scale=1 / 255)
        lay_over(layer, patch)

    def legs(self, x: float, z: float, height: float, colour: Colour) -> None:
        for back, side in product((-z, z), (x, -x)):
            self.box((side - 0.025, side + 0.025), (0, height), (back - 0.025, back + 0.025), colour)

    def doors(self, half: float, y: _Span, z: float, columns: int, rows: int, colour: Colour) -> None:
        wide, tall, knob = 2 * half / columns, (y[1] - y[0]) / rows, homely(self.rng)
        for column, row in product(range(columns), range(rows)):
            x, low = half - (column + 0.5) * wide, y[0] + row * tall
            self.box(
                (x - 0.46 * wide, x + 0.46 * wide), (low + 0.02, low + tall - 0.02), (z, z + 0.02), colour
            )
            self.box((x - 0.04, x + 0.04), (low + 0.7 * tall, low + 0.7 * tall + 0.02), (z, z + 0.04), knob)

    def things(self, half: float, y: float) -> None:
        """Draw small objects on a top surface."""
        for x in -np.sort(self.rng.uniform(-half, half, self.rng.integers(1, 5))) * 0.85:
            wide, tall, deep = self.rng.uniform((0.03, 0.04, 0.03), (0.14, 0.32, 0.1))
            if self.rng.random() < 0.7:
                soft_m = min(wide, tall) * (self.rng.random() < 0.5)
                self.box((x - wide, x + wide), (y, y + tall), (-deep, deep), homely(self.rng), soft_m)
                continue
            picture = materials.ornament(int(self.rng.integers(materials.ORNAMENTS)))
            picture = cv2.resize(picture, None, fx=tall + 0.1, fy=tall + 0.1, interpolation=cv2.INTER_AREA)
            u, v = (self.project(np.array([[x, y, 0]]))[0] - (picture.shape[1] / 2, len(picture))).astype(int)
            if min(u, v) >= 0 and u + picture.shape[1] < _WIDTH:
                lay_over(picture, self.sheet[v : v + len(picture), u : u + picture.shape[1]])

    def cushions(self, half: float, y: float, z: float) -> None:
        for x in -np.sort(self.rng.uniform(-half, half, self.rng.integers(1, 5))):
            wide, tall = self.rng.uniform((0.13, 0.24), (0.27, 0.42))
            printed = self.rng.random() < 0.4
            self.box((x - wide, x + wide), (y, y + tall), (z, z := z + 0.06), homely(self.rng), 0.13, printed)


def _sofa(piece: _Furniture, rng: Generator) -> None:
    seats, cover, arm = int(rng.integers(1, 4)), homely(rng), rng.uniform(0.55, 0.7)
    half = 0.29 * seats
    piece.box((-half, half), (0.05, rng.uniform(0.8, 1.0)), (-0.45, -0.2), cover, 0.12)
    piece.box((half, half + 0.18), (0.03, arm), (-0.4, 0.4), cover, 0.1)
    piece.box((-half, half), (0.03, 0.3), (-0.2, 0.4), cover, 0.04)
    for x in np.linspace(half, -half, seats + 1)[1:]:
        piece.box((x, x + 0.58), (0.45, 0.86), (-0.25, -0.1), cover, 0.12)
        piece.box((x, x + 0.58), (0.3, 0.46), (-0.15, 0.43), cover, 0.08)
    piece.cushions(half - 0.15, 0.45, -0.1)
    piece.box((-half - 0.18, -half), (0.03, arm), (-0.4, 0.4), cover, 0.1)


def _bed(piece: _Furniture, rng: Generator) -> None:
    half, frame, top = rng.uniform(0.45, 0.8), homely(rng), rng.uniform(0.5, 0.68)
    piece.box((-half, half), (0, rng.uniform(0.9, 1.45)), (-0.8, -0.74), frame, 0.12 * rng.integers(2))
    piece.box((-half, half), (0, 0.3), (-0.74, 0.6), frame)
    piece.box((-half, half), (0.15, top), (-0.7, 0.65), homely(rng), 0.1, rng.random() < 0.6)
    for _ in range(2):
        piece.cushions(half - 0.25, top - 0.03, -0.7)


def _table(piece: _Furniture, rng: Generator) -> None:
    half, deep, top, wood = (
        rng.uniform(0.25, 0.8),
        rng.uniform(0.22, 0.4),
        rng.uniform(0.42, 0.78),
        homely(rng),
    )
    piece.legs(half - 0.05, deep - 0.05, top, wood)
    piece.box((-half, half), (top - rng.uniform(0.03, 0.14), top), (-deep, deep), wood)
    piece.things(half, top)


def _chest(piece: _Furniture, rng: Generator) -> None:
    half, top, wood = rng.uniform(0.25, 0.9), rng.uniform(0.5, 1.25), homely(rng)
    piece.box((-half, half), (0, top), (-0.25, 0.25), wood)
    piece.doors(half, (0.08, top), 0.25, math.ceil(half / 0.3), int(rng.integers(1, 5)), wood)
    piece.box((-half - 0.02, half + 0.02), (top, top + 0.04), (-0.27, 0.29), homely(rng))
    if rng.random() < 0.3:  # a screen
        piece.box(
            (-0.8 * half, 0.8 * half), (top + 0.1, top + 0.1 + 0.9 * half), (-0.03, 0), paint(rng, 0.05, 0.2)
        )
    else:
        piece.things(half, top + 0.04)


def _cupboard(piece: _Furniture, rng: Generator) -> None:
    half, top, wood = rng.uniform(0.3, 0.65), rng.uniform(1.4, 2.0), homely(rng)
    piece.box((-half, half), (0, top), (-0.3, 0.3), wood)
    piece.doors(half, (0.06, top), 0.3, int(rng.integers(1, 3)), int(rng.integers(1, 4)), wood)


def _shelves(piece: _Furniture, rng: Generator) -> None:
    half, wood, levels = rng.uniform(0.3, 0.6), homely(rng), np.arange(0.05, rng.uniform(0.9, 1.7), 0.38)
    piece.legs(half, 0.16, levels[-1], wood)
    for y in levels:
        piece.box((-half, half), (y, y + 0.03), (-0.17, 0.17), wood)
        piece.things(half, y + 0.03)


def _chair(piece: _Furniture, rng: Generator) -> None:
    frame, cover, top = homely(rng), homely(rng), rng.uniform(0.85, 1.3)
    piece.legs(0.2, 0.2, 0.45, frame)
    piece.box((-0.24, 0.24), (rng.uniform(0.4, 0.6), top), (-0.26, -0.18), cover, rng.uniform(0.02, 0.16))
    piece.box((-0.24, 0.24), (0.42, 0.5), (-0.2, 0.25), cover, 0.05)
    if rng.random() < 0.5:  # a headrest, or clothes thrown over the back
        piece.box((-0.13, 0.13), (top - 0.04, top + 0.2), (-0.26, -0.16), homely(rng), 0.14)


def _lamp(piece: _Furniture, rng: Generator) -> None:
    metal, top, half = homely(rng), rng.uniform(1.2, 1.7), rng.uniform(0.08, 0.18)
    piece.box((-0.14, 0.14), (0, 0.04), (-0.14, 0.14), metal)
    piece.box((-0.015, 0.015), (0, top), (-0.015, 0.015), metal)
    piece.box((-half, half), (top, top + 0.27), (-half, half), srgb(1.3 * ramp(SKIN, rng.random() / 2)), half)


PIECES: dict[str, Callable[[_Furniture, Generator], None]] = {
    "sofa": _sofa,
    "bed": _bed,
    "table": _table,
    "chest": _chest,
    "cupboard": _cupboard,
    "shelves": _shelves,
    "chair": _chair,
    "lamp": _lamp,
}


def draw(name: str, rng: Generator) -> np.ndarray:
    """A premultiplied picture, cut to the piece."""
    piece = _Furniture(rng)
    PIECES[name](piece, rng)
    left, top, width, height = cv2.boundingRect(piece.sheet[..., 3])
    picture: np.ndarray = piece.sheet[top : top + height, left : left + width]
    light = cv2.resize(piece.grain, (width, height)) * np.linspace(1, 0.8, height, dtype=np.float32)[:, None]
    picture = cv2.multiply(picture, cv2.merge([light] * 3 + [np.ones_like(light)]), dtype=cv2.CV_8U)
    picture = cv2.min(picture, cv2.merge([picture[..., 3]] * 4))
    return cv2.flip(picture, 1) if rng.random() < 0.5 else picture
