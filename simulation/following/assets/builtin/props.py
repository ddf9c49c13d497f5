"""Distractor objects. Some resemble a head in shape, size and colour."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import headwear
from ocelot.simulation.following.assets.builtin.face import SKIN
from ocelot.simulation.following.assets.builtin.head import HeadShape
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

WOOD = [(214, 178, 130), (160, 110, 66), (84, 54, 36)]


def _glaze(rng: Generator) -> np.ndarray:
    return ramp(SKIN, rng.random()) if rng.random() < 0.55 else dye(rng, 0.3)


def _turned(
    canvas: Canvas, heights: list[float], radii: list[float], colour: np.ndarray, gloss: float = 0.1
) -> None:
    """Draw a solid of revolution."""
    radius = curve(canvas.y, heights, radii, 4)
    alpha = step(radius - np.abs(canvas.x)) * step(canvas.y - heights[0]) * step(heights[-1] - canvas.y)
    canvas.add(alpha, np.sqrt((radius**2 - canvas.x**2).clip(0)), colour, gloss)


def _ball(canvas: Canvas, y: float, radius: float, tall: float, colour: np.ndarray, gloss: float) -> None:
    inside = radius**2 - canvas.x**2 - ((canvas.y - y) / tall) ** 2
    canvas.add(step(inside, 3 * radius), np.sqrt(inside.clip(0)), colour, gloss)


def _plant(canvas: Canvas, rng: Generator) -> None:
    green, size, spread = (
        linear(*rng.uniform((50, 100, 35), (110, 150, 70))),
        rng.uniform(13, 27),
        rng.uniform(0.5, 1),
    )
    for index in range(26):
        angle, reach = rng.uniform(-1.4, 1.4) * spread, rng.uniform(15, 125 - size)
        cx, cy = 0.8 * reach * np.sin(angle), 35 - reach * np.cos(angle) * 1.15
        if index % 4 == 0:
            canvas.add(
                canvas.stroke(np.array([[0, 55], [cx / 3, cy / 2 + 20], [cx, cy]]), 1), -20.0, green / 2
            )
        x, y = at = canvas.window(cx - size, cy - size, cx + size, cy + size)
        sin, cos = np.sin(lean := float(angle + rng.normal(0, 0.6))), np.cos(lean)
        along, off = (x - cx) * sin - (y - cy) * cos, np.abs((x - cx) * cos + (y - cy) * sin)
        leaf = step(0.45 * size * (1 - (along / size) ** 2) - off)
        canvas.add(
            leaf, index - 15 + 0.4 * off + rng.normal(0, 0.3) * along, green * rng.uniform(0.5, 1.5), 0.04, at
        )
    _turned(canvas, [48, 60, 62, 120], [39, 39, 35, rng.uniform(22, 34)], _glaze(rng), 0.04)


def _lamp(canvas: Canvas, rng: Generator) -> None:
    _turned(canvas, [-30, 20, 60, 100, 108, 118], [4, 5, rng.uniform(5, 38), 8, 36, 38], dye(rng))
    if rng.random() < 0.4:
        _ball(canvas, -45, rng.uniform(42, 56), 1, ramp(SKIN, rng.uniform(0, 0.3)) * 1.4, 0.1)
    else:
        pleats = 1 + 0.08 * np.sin(canvas.x * 0.8)
        _turned(canvas, [-95, -8], [rng.uniform(22, 50), rng.uniform(52, 70)], _glaze(rng) * pleats, 0)


def _balloon(canvas: Canvas, rng: Generator) -> None:
    down = np.linspace(0, 120, 20)
    string = np.stack([rng.uniform(2, 7) * np.sin(down / rng.uniform(10, 25)), down], axis=1)
    canvas.add(canvas.stroke(string, 1), 0.0, dye(rng))
    _ball(canvas, -45, rng.uniform(42, 52), 1.22, _glaze(rng), 0.3)


def _clock(canvas: Canvas, rng: Generator) -> None:
    size, radius = rng.uniform(50, 75), np.hypot(canvas.x, canvas.y)
    canvas.add(step(size - radius), 7 * blob(radius - size + 6, radius * 0, 6, 1), _glaze(rng), 0.15)
    ticks = step(np.cos(12 * np.arctan2(canvas.y, canvas.x)) - 0.85, 0.1) * step(radius - size + 25)
    canvas.add(
        step(size - 12 - radius), 0.0, ramp([(240, 238, 230), SKIN[1]], rng.random()) * (1 - 0.9 * ticks)
    )
    for length, turn in zip((0.45, 0.68), rng.uniform(0, 7, 2), strict=True):
        hand = size * length * np.array([[0, 0], [np.sin(turn), np.cos(turn)]])
        canvas.add(canvas.stroke(hand, 2), 4.0, linear(25, 25, 25))


def _vase(canvas: Canvas, rng: Generator) -> None:
    radii = rng.uniform((18, 10, 35, 42, 30, 20), (34, 24, 55, 62, 50, 32)).tolist()
    colour = _glaze(rng) if rng.random() < 0.6 else fabric(rng, canvas.x, canvas.y, 0)
    _turned(
        canvas,
        [-90, -60, -25, 10, 50, 80],
        radii,
        colour * (1 + 0.05 * noise(rng, canvas.x / 20, canvas.y / 5)),
    )


def _coat(canvas: Canvas, rng: Generator) -> None:
    x, y = canvas.x, canvas.y
    canvas.add(
        canvas.stroke(np.array([[0, -85], [0, -104], [8, -112], [0, -120], [-7, -114]]), 2), 0.0, dye(rng)
    )
    half = curve(y, [-92, -80, -62, 20, 122], [16, 30, rng.uniform(58, 76), 80, rng.uniform(60, 84)])
    seams = blob(np.abs(x) - half + 22, y - 40, 2.5, 90) + blob(
        np.abs(x) - (-20 - y).clip(0) / 4, y * 0, 2, 1
    )
    depth = 0.35 * np.sqrt((half**2 - x**2).clip(0)) + 2.5 * noise(rng, x / 16, y / 90) - 6 * seams
    canvas.add(
        step(half - np.abs(x)) * step(y + 92) * step(122 - y), depth, fabric(rng, x, y) * (1 - 0.4 * seams)
    )


def _chair(canvas: Canvas, rng: Generator) -> None:
    wood = ramp(WOOD, rng.random()) * (1 + 0.12 * noise(rng, canvas.x / 3, canvas.y / 30))
    half = rng.uniform(42, 56)
    lines = [[[s * half, -112], [s * half * 0.9, 20], [s * half, 105]] for s in (-1, 1)]
    lines += [[[x, -105], [x * 0.9, 15]] for x in np.linspace(-half, half, rng.integers(4, 7))[1:-1]]
    lines += [[[-half, y], [0, y - 5], [half, y]] for y in (-107, -100, 75)]
    lines += [[[s * half * 1.1, 30], [s * half * 1.2, 120]] for s in (-1, 1)]
    canvas.add(np.max([canvas.stroke(np.array(line), 7) for line in lines], axis=0), 0.0, wood, 0.05)
    seat = 1 - (canvas.x / (half * 1.25)) ** 6 - ((canvas.y - 24) / 15) ** 4
    canvas.add(step(seat, 0.2), 14 * np.sqrt(seat.clip(0)), fabric(rng, canvas.x, canvas.y))


def _hat_on_stand(canvas: Canvas, rng: Generator) -> None:
    wood = ramp(WOOD, rng.random())
    _turned(canvas, [-40, 30, 45, 60, 95, 105, 115], [6, 6, 11, 6, 7, 38, 40], wood, 0.05)
    headwear.draw_hat(
        canvas, HeadShape.random(rng, rng.random(), 0, False), rng, str(rng.choice(headwear.HATS))
    )


def _globe(canvas: Canvas, rng: Generator) -> None:
    _turned(canvas, [30, 70, 85, 95], [8, 8, 34, 36], dye(rng))
    lumps = noise(rng, canvas.x / 30, canvas.y / 30) + 0.4 * noise(rng, canvas.x / 9, canvas.y / 9)
    _ball(canvas, -10, rng.uniform(44, 56), 1.05, _glaze(rng) * (1 - 0.55 * step(lumps - 0.5, 0.4)), 0.08)


PROPS: dict[str, Callable[[Canvas, Generator], None]] = {
    "plant": _plant,
    "lamp": _lamp,
    "balloon": _balloon,
    "clock": _clock,
    "vase": _vase,
    "coat": _coat,
    "chair": _chair,
    "hat on a stand": _hat_on_stand,
    "globe": _globe,
}


def draw(name: str, rng: Generator) -> np.ndarray:
    """A premultiplied picture."""
    canvas = Canvas(rng, -112, -125, 112, 125)
    PROPS[name](canvas, rng)
    return canvas.finish(rng)
