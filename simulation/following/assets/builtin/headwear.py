"""What covers the skull: hair, a headscarf or a hat. Each is a shell of oval slices round the head."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin.head import CROWN, HAIRLINE, HeadShape
from ocelot.simulation.following.assets.builtin.paint import (
    Canvas,
    blob,
    curve,
    dye,
    fabric,
    linear,
    noise,
    ramp,
    step,
)

HATS = ("beanie", "cap", "fedora", "sun hat", "bucket", "top hat")
_HAIR = [(24, 20, 20), (40, 29, 24), (76, 52, 36), (128, 76, 42), (152, 118, 76), (206, 174, 122)]


@dataclass(frozen=True)
class ShellSides:
    """A shell's near side, which is drawn after the face, and its inside, which is drawn before."""

    at: tuple[np.ndarray, np.ndarray]
    outline: np.ndarray
    near: np.ndarray
    depth: np.ndarray
    albedo: np.ndarray
    gloss: np.ndarray | float = 0.0

    def draw_behind(self, canvas: Canvas) -> None:
        canvas.add(self.outline, -22.0, self.albedo * 0.6, at=self.at)

    def draw_in_front(self, canvas: Canvas) -> None:
        canvas.add(self.outline * self.near, self.depth, self.albedo, self.gloss, self.at)


def hair_colour(head: HeadShape, rng: Generator) -> np.ndarray:
    if head.age > rng.uniform(0.6, 1.1):
        return linear(200, 196, 192) * rng.uniform(0.25, 1)
    return ramp(_HAIR, rng.random() ** 1.3 * max(0.25, 1 - 1.2 * head.tone))


def _dome(y: np.ndarray, top: float, base: float, power: float = 2) -> np.ndarray:
    return np.sqrt((1 - ((base - y).clip(0) / (base - top)) ** power).clip(1e-4))


def _shell(
    head: HeadShape, x: np.ndarray, scale: np.ndarray, thickness: float, centre: np.ndarray | float = -3.0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pixels inside its edge, its depth, and the angle round it from the middle of the forehead."""
    wide, deep = head.width + thickness, 51 + thickness
    cos, sin = math.cos(head.yaw), math.sin(head.yaw)
    radius = math.hypot(wide * cos, deep * sin) * scale
    offset = x - centre * sin
    angle = np.arcsin((offset / radius).clip(-1, 1)) - math.atan2(deep * sin, wide * cos)
    depth = head.nearness(wide * scale * np.sin(angle), deep * scale * np.cos(angle) + centre)
    return np.where(scale > 0.011, radius - np.abs(offset), -9), np.asarray(depth), angle


def hair(canvas: Canvas, head: HeadShape, rng: Generator, colour: np.ndarray, under_hat: bool) -> ShellSides:
    long = rng.random() < (0.68 if head.feminine else 0.07)
    curly = rng.random() < 0.12 + 0.5 * head.tone
    thickness = rng.uniform(5, 11) if long else rng.uniform(1.5, 7)
    if curly and rng.random() < 0.4:
        thickness += rng.uniform(4, 15)
    thickness = min(thickness, 3 + 2 * long) if under_hat else thickness
    length = rng.uniform(35, 100) if long else 24.0
    x, y = at = canvas.window(-85, -46 if under_hat else CROWN - thickness - 8, 85, length + 14)
    if long:
        taper = curve(y, [-20, 25, length - 22, length + 12], [1, rng.uniform(0.95, 1.15), 1.05, 0.75], 6)
    else:
        taper = curve(y, [-28, 0, 28], [1, (head.width + 1) / (head.width + thickness * 0.7), 0.66], 5)
    scale = _dome(y, CROWN - thickness * 0.8, -22, rng.uniform(2, 2.6)) * taper
    inside, depth, angle = _shell(head, x, scale, thickness, curve(y, [0, 50], [-3, -14]))

    parting = rng.uniform(-0.5, 0.5)
    swept = np.abs(angle - parting) - 0.9 * np.tanh((y + 45) / 35) * blob(angle - parting, y * 0, 1.4, 1)
    swept += rng.uniform(0, 0.09) * np.sin(y / rng.uniform(4, 9) + 3 * angle)
    if curly:
        strands, locks = noise(rng, x / 2.4, y / 2.6), noise(rng, x / 7, y / 8)
    else:
        strands, locks = noise(rng, swept * 24, y / 26), noise(rng, swept * 6, y / 45)
    fray = (0.9 * strands + locks) * min(1.8, 0.25 + thickness / 9)

    # The face's opening: for each angle round the head, the height down to which hair grows.
    round_from_front = np.abs(angle)
    edge = math.asin(head.width * rng.uniform(0.82, 0.95) / (head.width + thickness))
    edge = max(edge, 0.9 * math.sin(head.yaw))
    brow = HAIRLINE + (rng.uniform(10, 27) if rng.random() < 0.2 and not curly else 0)
    if long:
        edge += 0.5 * math.sin(head.yaw)  # swept back, so that it never hides a turned face
        reach = (
            brow
            + 45 * (np.abs(angle - parting * 0.3) / edge) ** 2.6
            + 700 * (round_from_front - edge).clip(0)
        )
    else:
        knots = [0, edge * 0.7, edge, edge + 0.2, 1.5, 1.58, 1.9, 2.2, 3.2]
        lows = [brow, brow + 3, -26, -8, 0, -12, -10, 18, 26]
        reach = np.interp(round_from_front, knots, lows).astype(np.float32)
    near = step(reach - y + 1.6 * fray, 5)
    if not head.feminine and not long and thickness < 5 and rng.random() < 0.15 + 0.6 * head.age:
        near *= step(y + 22 + 14 * (round_from_front - 1.2), 14)  # bald on top
        inside = np.where(y < -25, inside - (thickness + 3) * step(-25 - y, 20), inside) - 20 * step(-55 - y)
    outline = step(inside + fray, 2.2) * step(length - y + 4 * fray, 7)
    albedo = colour * np.exp(0.3 * strands + 0.26 * locks)
    gloss = rng.uniform(0.015, 0.06) * (0.4 if curly else 1) * (1 + 0.7 * strands).clip(0)
    return ShellSides(at, outline, near, depth + 1.1 * locks, albedo, gloss)


def headscarf(canvas: Canvas, head: HeadShape, rng: Generator) -> ShellSides:
    """Wound round the face and down to the shoulders, or tied above the brow."""
    tied = rng.random() < 0.35
    x, y = at = canvas.window(-90, -100, 90, -10 if tied else 112)
    flare = curve(y, [-10, 35, 55, 85, 110], [1, 0.94, 0.92, 1.25, 0.8], 7)
    inside, depth, angle = _shell(
        head, x, _dome(y, CROWN - (22 if tied else 6), -25) * flare, 8 if tied else 6
    )
    if tied:
        opening = (y + 44 - 15 * angle.clip(-1.4, 1.4) ** 2) / 40
        folds = noise(rng, x / 60, (y + 0.6 * np.abs(x - 8)) / 8)
        outline = step(inside + folds) * step(-14 - y, 2)
    else:
        opening = 1 - (
            np.abs(angle / (0.93 + 0.3 * math.sin(head.yaw))) ** 2.3 + np.abs((y - 2) / 49) ** 2.3
        ) ** (1 / 2.3)
        folds = noise(rng, opening * 6, x / 70)
        outline = step(inside + 0.6 * folds) * step(104 - 0.008 * x**2 - y, 2)
    cloth = fabric(rng, x, y + 2 * folds) * (1 + 0.12 * folds)
    return ShellSides(at, outline, step(-opening, 0.04), depth + 1.6 * folds, cloth)


def draw_hat(canvas: Canvas, head: HeadShape, rng: Generator, kind: str) -> None:
    top, squareness, brim, droop = {
        "beanie": (-86.0, 2.2, 0, 0),
        "cap": (-79, 2.6, 0, 0),
        "fedora": (-90, 6, 20, 0),
        "sun hat": (-82, 3.5, 38, 5),
        "bucket": (-80, 7, 14, 10),
        "top hat": (-106, 40, 17, -3),
    }[kind]
    x, y = at = canvas.window(-110, -112, 110, 0)
    base, top = rng.uniform(-43, -38) - 3 * bool(brim), top + rng.uniform(-4, 2)
    cloth = fabric(rng, x, y, 0.8)
    if kind == "sun hat" and rng.random() < 0.6:
        cloth = linear(214, 186, 132) * (1 + 0.12 * noise(rng, x / 3, y / 1.5))
    if kind == "beanie":  # with a bobble and a bright yarn, so that it is never taken for hair
        cloth = dye(rng, 0.45) * (1 + 0.1 * noise(rng, x / 2, y / 2))
        ball = 121 - x**2 - (y - top + 7) ** 2 + 12 * noise(rng, x / 3, y / 3)
        canvas.add(step(ball, 30), np.sqrt(ball.clip(0)), cloth, at=at)
    inside, depth, angle = _shell(head, x, _dome(y, top, base + 6, squareness), 5)
    rise = base + (2 if brim else 9) * (1 - np.cos(angle)) - y
    band = step(11 - rise)
    if kind == "beanie":
        crown, depth = cloth * (1 + 0.2 * np.sin(angle * 34)), depth + 3 * band
    elif kind == "cap":
        crown = cloth + (dye(rng) - cloth) * step(blob(angle, rise - 19, 0.3, 8) - 0.5, 0.2)
    else:
        crown = cloth + (dye(rng) - cloth) * band
    if brim:
        u = x / (math.hypot(head.width * math.cos(head.yaw), 51 * math.sin(head.yaw)) + 5 + brim)
        v = (y - base - 2 - droop * u**2) / rng.uniform(8, 11)
        disc = step(1 - u**2 - v**2, 0.12)
        canvas.add(disc, 46 + 12 * v - 25 * u**2, cloth, at=at)
    canvas.add(step(inside, 1.5) * step(rise), depth + 0.7 * noise(rng, x / 14, y / 14), crown, at=at)
    if kind == "cap":
        u = (x - head.across(0, 52)) / (head.width + 3)
        v = (y - base - 1 - 7 * u**2 * math.cos(head.yaw) - 4 * u * math.sin(head.yaw)) / 7.5
        canvas.add(step(1 - u**2 - v**2, 0.15), 64 + 7 * v - 14 * u**2, cloth * 0.8, at=at)
