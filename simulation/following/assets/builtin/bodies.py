"""Headless bodies of adults and children: standing, on a seat or on the floor.

Lengths are pixels, 50 to a face's height. The neck is at x = 0, and the middle of the face near y = 0.
"""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin.paint import (
    Canvas,
    blob,
    curve,
    dye,
    fabric,
    linear,
    mix,
    noise,
    ramp,
    step,
)
from ocelot.simulation.following.assets.builtin.props import WOOD

FACE_PX = 50
_SHRUG_PX = 3
POSTURES = ("standing", "seated", "standing", "seated", "standing", "on the floor", "seated")
_SKIN = linear(190, 190, 190)
"""Grey, as each scene tints it to match the face."""
_ARMS = {
    "hanging": ((8, 108), (6, 172), (-0.1, 1), 6),
    "on the hip": ((34, 98), (-4, 146), (-1, 0.6), 1),
    "across": ((6, 108), (-58, 112), (-1, -0.2), 2),
    "at the waist": ((10, 108), (-14, 132), (-1, 0.2), 2),
    "gesturing": ((14, 108), (-8, 80), (-0.3, -1), 2),
    "at the chin": ((-6, 104), (-34, 66), (-0.25, -1), 1),
    "at the cheek": ((10, 98), (-12, 40), (-0.15, -1), 1),
    "waving": ((36, 84), (34, 26), (0.1, -1), 1),
    "reaching": ((26, 100), (56, 120), (1, 0.2), 0.5),
}
"""Arm poses: elbow and wrist offsets from the shoulder (out, down), hand direction, and frequency."""
_BEFORE_THE_HEAD = ("at the chin", "at the cheek")


@dataclass(frozen=True)
class Build:
    tall: float
    """The scale of the trunk and limbs: 1 is an adult of 1.7 m."""
    wide: float
    turn: float
    """From 0, facing the camera, to 1, side on."""

    @property
    def shoulder(self) -> float:
        return 43 * self.wide * (1 - 0.4 * self.turn)

    def level(self, y: float) -> float:
        """Where an adult's height `y` falls on this body."""
        return 40 + (y - 40) * self.tall


class _Body:
    def __init__(self, rng: Generator, build: Build, floor: int) -> None:
        self.rng, self.build, self.floor = rng, build, floor
        self.canvas = canvas = Canvas(rng, -150, -24, 150, floor + 2)
        self.masks = np.zeros((2, *canvas.shape), np.float32)
        """Masks of the skin, and of the parts drawn in front of the head."""
        self.top = int(rng.integers(2**31)), 0.72
        self.bottoms = int(rng.integers(2**31)), 0.9

    def add(
        self,
        at: tuple[np.ndarray, np.ndarray],
        alpha: np.ndarray,
        depth: np.ndarray,
        albedo: np.ndarray,
        before_the_head: bool = False,
    ) -> None:
        self.canvas.add(alpha, depth, albedo, at=at)
        left, top = int(at[0][0, 0] - 0.5) - self.canvas.left, int(at[1][0, 0] - 0.5) - self.canvas.top
        masks = self.masks[:, top : top + alpha.shape[0], left : left + alpha.shape[1]]
        masks += (np.array([albedo is _SKIN, before_the_head], "f4")[:, None, None] - masks) * alpha

    def cloth(self, garment: tuple[int, float], x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Return a garment's fabric. Repeated calls for one garment give the same pattern."""
        seed, plain = garment
        woven = fabric(np.random.default_rng(seed), 2 * x, 2 * y, plain)
        return mix(woven, woven.mean(axis=0), 0.5 * (seed % 2))

    def limb(
        self,
        points: np.ndarray,
        radii: list[float],
        depth: float,
        wear: np.ndarray | tuple[int, float],
        before_the_head: bool = False,
    ) -> None:
        """A chain of rounded cones, in a colour or a garment."""
        points, reach = np.asarray(points, np.float32), max(radii) + 3
        x, y = at = self.canvas.window(*points.min(axis=0) - reach, *points.max(axis=0) + reach)
        if not x.size or not y.size:
            return
        inside = np.full((y.size, x.size), -99, np.float32)
        for (a, b), (thick, thin) in zip(pairwise(points), pairwise(radii), strict=True):
            dx, dy = b - a
            along = (((x - a[0]) * dx + (y - a[1]) * dy) / (dx * dx + dy * dy + 1e-3)).clip(0, 1)
            off = np.hypot(x - a[0] - along * dx, y - a[1] - along * dy)
            inside = np.maximum(inside, np.float32(thick) + np.float32(thin - thick) * along - off)
        if isinstance(wear, tuple):
            folds = noise(self.rng, (x + y) / 22, (y - 0.5 * x) / 8)
            inside, wear = inside + 0.6 * folds, self.cloth(wear, x + folds, y)
        round_ = np.sqrt((inside * (2 * reach - inside)).clip(0))
        self.add(at, step(inside), depth + 0.7 * round_, wear, before_the_head)

    def trunk(self) -> None:
        rng, build = self.rng, self.build
        hem = build.level(rng.uniform(160, 190))
        x, y = at = self.canvas.window(-85, 20, 85, hem + 8)
        girth, span = rng.uniform(0.8, 1.12), build.shoulder
        heights = [25, 31, 38, 46, *map(build.level, (85, 135, 175))]
        widths = [12, 21, span * 0.92, span * 1.08, span * 0.92, span * 0.86 * girth, span * 0.98 * girth]
        half = curve(y, heights, widths, 1.6)
        folds = noise(rng, (x + 0.003 * x * y) / 13, y / 36) + 0.6 * noise(rng, (x + y) / 30, (y - x) / 9)
        shape = step(half - np.abs(x) + 0.4 * folds) * step(y - 25) * step(hem - y - 0.003 * x**2 + folds)
        depth = 16 * np.sqrt((1 - (x / half) ** 2).clip(0)) + 9 * np.tanh((y - 34 - 0.004 * x**2) / 16)
        depth += rng.uniform(0, 7) * blob(np.abs(x) - 17, y - build.level(84), 17, 15)
        self.limb(np.array([[0, 12], [0, 40]]), [13, 14], 4, _SKIN)
        self.add(at, shape * step(70 - y), depth, _SKIN)
        front = np.abs(x - 16 * build.turn)
        neckline = y - 27 - rng.uniform(10, 24) * (1 - (front / 18) ** rng.uniform(1, 3)).clip(0)
        cloth = self.cloth(self.top, x + folds, y + 0.004 * x**2)
        if rng.random() < 0.2:  # a print on the chest
            patch = step(blob(front, y - build.level(85), 20, 16) + 0.3 * noise(rng, x / 4, y / 4) - 0.6, 0.1)
            cloth = mix(cloth, dye(rng), patch)
        if rng.random() < 0.35:  # an open jacket, over a shirt
            lapel = front - rng.uniform(5, 15) + (y - 40) * rng.uniform(0, 0.12)
            cloth = mix(dye(rng, 0.5), cloth * (1 - 0.5 * blob(lapel - 8, y * 0, 0.9, 1)), step(lapel))
            depth += 3 * step(lapel, 2)
        self.add(at, shape * step(neckline), depth + 1 + rng.uniform(0.5, 1.5) * folds, cloth)

    def arm(self, side: int, pose: str, sleeve: float) -> None:
        """`sleeve` is the share of the arm that is clothed."""
        rng, build, before = self.rng, self.build, pose in _BEFORE_THE_HEAD
        root = build.shoulder - 3
        joints = np.array([(0, 52), *_ARMS[pose][:2]], float)
        joints[1:] += rng.normal(0, 2 if before else 6, (2, 2))
        joints[:, 0] = side * (root + joints[:, 0] * root / 40)
        joints[:, 1] = [min(build.level(y), self.floor - 25) for y in joints[:, 1]]
        radii = (np.array([10.5, 9.5, 6.3]) * build.wide).tolist()
        if sleeve < 1:
            self.limb(joints, radii, 14, _SKIN)
        if sleeve:
            cuff = (
                joints if sleeve == 1 else np.array([joints[0], joints[0] + (joints[1] - joints[0]) * 0.55])
            )
            self.limb(cuff, [radius + 1.5 for radius in radii[: len(cuff)]], 16, self.top)
        ahead = np.multiply(_ARMS[pose][2], (side, 1)) + rng.normal(0, 0.12, 2)
        ahead *= build.wide / np.linalg.norm(ahead)
        aside, wrist = ahead[::-1] * (side, -side), joints[2]
        spread, length = rng.uniform(1, 2.2), rng.uniform(24, 38)
        # One zigzag from the palm to each fingertip and back.
        hand = [wrist + 6 * ahead, wrist + 19 * ahead + 15 * aside, wrist + 6 * ahead]
        for finger in 1.5, 0.5, -0.5, -1.5:
            knuckle = wrist + 18 * ahead + 4 * finger * aside
            hand += [
                knuckle,
                wrist + (length - 2 * abs(finger)) * ahead + 4 * spread * finger * aside,
                knuckle,
            ]
        self.limb(np.array(hand), [2.4 * build.wide] * len(hand), 26, _SKIN, before)
        self.limb(wrist + np.outer((3, 14), ahead), [6 * build.wide, 8.5 * build.wide], 25, _SKIN, before)

    def legs(self, posture: str) -> None:
        rng, build = self.rng, self.build
        hip, ankle = build.level(172), self.floor - 11.0
        bare, shoe, thick = rng.random() < 0.25, dye(rng, 0.08, 0.8), np.array([20, 13.5, 8.5]) * build.wide
        for side in 1, -1:
            out = side * build.shoulder * 0.46
            if posture == "standing":
                stride = side * rng.uniform(-4, 10 + 30 * build.turn)
                joints = [(out, hip), (out + 0.6 * stride, (hip + ankle) / 2), (out + stride, ankle)]
            elif posture == "seated":
                knee = out + (side * rng.uniform(0, 16) + 85 * build.turn) * build.tall
                joints = [(out, hip), (knee, hip + 8), (knee + rng.normal(0, 8), ankle)]
            else:
                joints = [(out, hip - 4), (side * 72 * build.tall, ankle - 12), (-0.6 * out, ankle)]
            points = np.array(joints)
            self.limb(points[2] + [[0, 2], [side * 5 + 20 * build.turn, 4]], [8, 7], 4, shoe)
            if bare:
                self.limb(points, (thick - 2).tolist(), 2, _SKIN)
            self.limb(points[: 3 - bare], thick[: 3 - bare].tolist(), 4, self.bottoms)
        self.limb(
            np.array([[-0.4, 0], [0.4, 0]]) * build.shoulder + (0, hip - 2), [thick[0]] * 2, 4, self.bottoms
        )
        if bare and posture == "standing" and rng.random() < 0.6:  # a skirt
            x, y = at = self.canvas.window(-75, hip - 20, 75, hip + 100 * build.tall)
            half = build.shoulder * 0.9 + 0.16 * (y - hip + 20)
            self.add(
                at, step(half - np.abs(x)), 20 + 3 * noise(rng, x / 9, y / 90), self.cloth(self.bottoms, x, y)
            )

    def seat(self) -> None:
        rng, seat = self.rng, self.build.level(172) + 20
        back, half = rng.uniform(45, 100), rng.uniform(48, 62)
        if rng.random() < 0.5:  # an armchair
            cover = int(rng.integers(2**31)), 0.8
            for x in -30.0, 30.0:
                self.limb(np.array([[x, back + 30], [x, self.floor - 40]]), [40, 40], -50, cover)
            for x in -half - 16, half + 16:
                self.limb(np.array([[x, seat - 35], [x, self.floor - 20]]), [19, 19], -25, cover)
            return
        wood = ramp(WOOD, rng.random()) if rng.random() < 0.6 else dye(rng, 0.08, 0.4)
        frame = [(-half, self.floor - 4), (-half, back), (half, back), (half, self.floor - 4)]
        self.limb(np.array(frame), [4, 5, 5, 4], -30, wood)
        self.limb(np.array([[-half, seat], [half, seat]]), [7, 7], -20, wood)


def draw(posture: str, child: bool, rng: Generator) -> tuple[np.ndarray, tuple[float, ...], bool]:
    """Return the picture (see `world.figure`), the face's box, and whether a hand is at the face."""
    tall = rng.uniform(0.55, 0.78) if child else rng.uniform(0.9, 1.1)
    wide = 0.35 + 0.65 * tall if child else rng.uniform(0.9, 1.2)
    build = Build(tall, wide, rng.uniform(0, 0.9) * (rng.random() < 0.5))
    floor = round(build.level({"standing": 395, "seated": 296, "on the floor": 200}[posture]))
    body = _Body(rng, build, floor)
    if posture == "seated":
        body.seat()
    body.legs(posture)
    body.trunk()
    sleeve, odds = rng.choice([0, 0.3, 1], p=[0.08, 0.32, 0.6]), np.array([arm[3] for arm in _ARMS.values()])
    for side in 1, -1:
        body.arm(side, str(rng.choice(list(_ARMS), p=odds / odds.sum())), sleeve)

    canvas = body.canvas
    colours = canvas.finish(rng)
    skin, before = (cv2.convertScaleAbs(mask, alpha=255) for mask in body.masks)
    masks = cv2.merge([skin, before, np.zeros_like(skin), np.full_like(skin, 255)])
    left, _, width, _ = cv2.boundingRect(colours[..., 3])
    columns = np.s_[:, max(0, left - 2) : left + width + 2]
    x, y, half = -canvas.left - columns[1].start, _SHRUG_PX - canvas.top, FACE_PX / 2
    picture = np.hstack([cv2.cvtColor(colours[columns], cv2.COLOR_mRGBA2RGBA), masks[columns]])
    return picture, (x - 0.8 * half, y - half, x + 0.8 * half, y + half), bool(before.any())
