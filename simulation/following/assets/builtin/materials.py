"""Flat textures for walls, floors and ceilings: sRGB uint8 pictures of a given height and width."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import props
from ocelot.simulation.following.assets.builtin.paint import dye, fabric, ramp

Colour = tuple[float, ...]
ORNAMENTS = 24


def srgb(colour: np.ndarray) -> Colour:
    return tuple((255 * colour.ravel() ** (1 / 2.2)).tolist())


def paint(rng: Generator, low: float = 0.2, high: float = 1.0) -> Colour:
    return srgb(dye(rng, low, high))


def pale(rng: Generator) -> Colour:
    return tuple(0.36 * channel + 145 for channel in paint(rng, 0.6))


def off_white(rng: Generator) -> Colour:
    warmth = rng.uniform(-0.02, 0.1)
    return shaded((1, 1 - warmth + rng.normal(0, 0.01), 1 - 2.2 * warmth), rng.uniform(195, 240))


@cache
def ornament(number: int) -> np.ndarray:
    """One of `ORNAMENTS` small things, premultiplied. They are drawn once, as many pictures show them."""
    picture = props.draw(("plant", "lamp", "vase", "globe")[number % 4], np.random.default_rng([2, number]))
    left, top, width, height = cv2.boundingRect(picture[..., 3])
    return picture[top : top + height, left : left + width]


def timber(rng: Generator) -> Colour:
    return srgb(ramp(props.WOOD, rng.random())) if rng.random() < 0.7 else pale(rng)


def shaded(colour: Colour, gain: float) -> Colour:
    return tuple(channel * gain for channel in colour)


def clouds(rng: Generator, height: int, width: int, cell: tuple[int, int]) -> np.ndarray:
    """Noise of about unit variance with detail at every scale below `cell` (height, width)."""
    field: np.ndarray = np.zeros((1, 1), np.float32)
    for octave in range(4):
        rows, columns = (
            min(size, size * 2**octave // c + 2) for size, c in zip((height, width), cell, strict=True)
        )
        field = cv2.resize(field, (columns, rows), interpolation=cv2.INTER_CUBIC)
        field = field + 0.9 * 0.62**octave * rng.standard_normal(field.shape, np.float32)
    return cv2.resize(field, (width, height))


def relight(picture: np.ndarray, gain: np.ndarray) -> None:
    picture[:] = cv2.multiply(picture, cv2.merge([gain.astype(np.float32)] * 3), dtype=cv2.CV_8U)


def plain(height: int, width: int, colour: Colour) -> np.ndarray:
    return cv2.rectangle(np.empty((height, width, 3), np.uint8), (0, 0, width, height), colour, -1)


def courses(
    rng: Generator, height: int, width: int, block: tuple[int, int], colour: Colour, joint: Colour
) -> np.ndarray:
    """Bricks, boards or tiles; oblong blocks are staggered."""
    picture, (tall, long), spread = plain(height, width, joint), block, rng.uniform(0.03, 0.11)
    for y in range(0, height, tall):
        start = 0 if tall >= long else -int(rng.integers(long))
        for x in range(start, width, long):
            cv2.rectangle(picture, (x, y, long - 1, tall - 1), shaded(colour, rng.normal(1, spread)), -1)
    return picture


def cloth(rng: Generator, height: int, width: int, plain_share: float = 0.4) -> np.ndarray:
    y, x = (np.arange(size, dtype=np.float32) for size in (height, width))
    woven = np.broadcast_to(fabric(rng, x[None], y[:, None], plain_share), (3, height, width))
    return cv2.convertScaleAbs(cv2.merge(list(woven.clip(1e-4) ** 0.4)), alpha=255)


def outdoors(rng: Generator, height: int, width: int) -> np.ndarray:
    """Sky, buildings and sunlit leaves."""
    picture = plain(height, width, tuple(rng.uniform((150, 195, 235), (235, 240, 255))))
    for x in rng.integers(width, size=rng.integers(4)).tolist():
        cv2.rectangle(
            picture, (x, *rng.integers((0, 20), (height, 60)).tolist(), height), paint(rng, 0.5), -1
        )
    trees = clouds(rng, height, width, (40, 40)) + np.linspace(-1.5, 2.5, height)[:, None] > rng.normal(
        0, 0.7
    )
    leaves = plain(height, width, tuple(rng.uniform((60, 100, 40), (130, 145, 80))))
    relight(leaves, np.exp(0.45 * clouds(rng, height, width, (12, 12))))
    return cv2.copyTo(leaves, trees.view(np.uint8), picture)


def artwork(rng: Generator, height: int, width: int) -> np.ndarray:
    if rng.random() < 0.3:
        return outdoors(rng, height, width)
    palette = np.array([paint(rng, 0.15) for _ in range(5)], np.uint8)
    field = clouds(rng, height, width, (int(rng.integers(15, 60)), int(rng.integers(15, 60))))
    return cv2.blur(palette[(field + 2.5).clip(0, 4).astype(int)], (2, 2))


def wall(rng: Generator, height: int, width: int) -> np.ndarray:
    match rng.integers(7):
        case 0:
            return courses(rng, height, width, (11, 30), tuple(rng.normal((190, 125, 100), 9)), pale(rng))
        case 1:
            size = int(rng.integers(16, 40))
            return courses(rng, height, width, (size, size * int(rng.integers(1, 3))), pale(rng), (165,) * 3)
        case 2:
            return courses(rng, height, width, (height, int(rng.integers(14, 40))), timber(rng), (90, 70, 55))
        case 3 | 4:
            paper = np.tile(cloth(rng, 64, 64, 0), (height // 64, width // 64, 1))
            return cv2.addWeighted(paper, 0.3, plain(height, width, pale(rng)), 0.75, 0)
    return plain(height, width, pale(rng))


def weather(picture: np.ndarray, rng: Generator) -> np.ndarray:
    """Uneven light, stains and a lens's softness."""
    height, width = picture.shape[:2]
    relight(
        picture,
        1 + 0.07 * clouds(rng, height, width, (260, 200)) + 0.025 * clouds(rng, height, width, (24, 24)),
    )
    return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.5, 1.0))


def floor(rng: Generator, size: int = 512) -> np.ndarray:
    if rng.random() < 0.55:
        wood = srgb(ramp(props.WOOD, rng.uniform(0, 0.7)))
        picture = courses(rng, size, size, (int(rng.integers(7, 14)), 90), wood, shaded(wood, 0.6))
        relight(picture, 1 + 0.06 * clouds(rng, size, size, (5, 70)))
    else:
        tile = int(rng.integers(18, 42))
        picture = courses(rng, size, size, (tile, tile), shaded(pale(rng), 0.85), paint(rng, 0.3, 0.6))
    for _ in range(rng.integers(1, 5)):
        height, width = rng.integers(60, 170, 2)
        y, x = rng.integers(size - 170, size=2)
        picture[y : y + height, x : x + width] = cloth(rng, height, width, 0)
        for inset in range(10, min(height, width) // 2, 14):
            cv2.rectangle(
                picture, (x + inset, y + inset, width - 2 * inset, height - 2 * inset), paint(rng, 0.5), 2
            )
        cv2.rectangle(picture, (x, y, width, height), paint(rng), 4)
    return weather(picture, rng)


def ceiling(rng: Generator, size: int = 512) -> np.ndarray:
    block = (38, 38) if rng.random() < 0.5 else (12, 170)
    picture = courses(rng, size, size, block, shaded(pale(rng), 0.95), (160, 158, 152))
    beam, gap = timber(rng), int(rng.integers(70, 130))
    for x in range(gap // 2, size, gap):
        cv2.rectangle(picture, (x, 0, 12, size), shaded(beam, 0.7), -1)
        cv2.rectangle(picture, (x, 0, 8, size), beam, -1)
        for y in range(gap // 2, size, gap):
            cv2.circle(picture, (x + gap // 2, y), 9, (140, 140, 140), -1, cv2.LINE_AA)
            cv2.circle(picture, (x + gap // 2, y), 7, (255, 252, 240), -1, cv2.LINE_AA)
    return weather(picture, rng)
