"""A typical home's wall, 8 m by 3 m: plain paint, uneven light, and a few large objects."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import furniture, materials
from ocelot.simulation.following.assets.builtin.furniture import homely
from ocelot.simulation.following.assets.builtin.materials import clouds, off_white, plain, relight, shaded
from ocelot.simulation.following.assets.builtin.rooms import HEIGHT, WIDTH, Wall


@cache
def _piece(number: int) -> np.ndarray:
    names = list(furniture.PIECES)
    return furniture.draw(names[number % len(names)], np.random.default_rng([1, number]))


def _blotches(rng: Generator, height: int, width: int) -> np.ndarray:
    """Overlapping shapes of every size, which have the statistics of a photograph but show nothing."""
    palette = [homely(rng) for _ in range(4)]
    picture = plain(height, width, palette[0])
    for size in np.geomspace(max(height, width) / 3, 2, int(rng.integers(8, 60))):
        x, y, wide, tall = (rng.random(4) * (width, height, size, size) + 1).astype(int).tolist()
        colour = shaded(palette[rng.integers(4)], rng.uniform(0.4, 1.15))
        if rng.random() < 0.5:
            cv2.ellipse(picture, (x, y), (wide, tall), rng.uniform(0, 180), 0, 360, colour, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(picture, (x - wide, y - tall, 2 * wide, 2 * tall), colour, -1)
    relight(picture, 1 + 0.15 * clouds(rng, height, width, (20, 20)))
    return picture


class _Home(Wall):
    def __init__(self, rng: Generator) -> None:
        colour = off_white(rng) if rng.random() < 0.65 else homely(rng)
        super().__init__(rng, plain(HEIGHT, WIDTH, tuple(0.75 * c + 45 for c in colour)))
        self.ornaments = [materials.ornament(n) for n in rng.integers(materials.ORNAMENTS, size=2).tolist()]
        self.trim = off_white(rng) if rng.random() < 0.7 else homely(rng)

    def framed(self, x: int, top: int, picture: np.ndarray, colour: tuple[float, ...]) -> None:
        rim = self.between(2, 10)
        self.put(x, top, cv2.copyMakeBorder(picture, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=colour))

    def prints(self, x: int, width: int) -> None:
        count, top = self.between(1, 4), self.between(70, 150)
        for left in range(x, x + width - width // count + 1, width // count):
            size = self.between(30, 100), max(14, width // count - self.between(20, 50))
            self.framed(left, top + self.between(0, 20), _blotches(self.rng, *size), homely(self.rng))

    def daylight(self, x: int, width: int) -> None:
        """A window so bright that little shows of what lies outside."""
        top, height, glare = self.between(50, 110), self.between(120, 260), self.rng.uniform(0.3, 0.95)
        view = cv2.convertScaleAbs(
            materials.outdoors(self.rng, height, width), alpha=1 - glare, beta=270 * glare
        )
        bars = shaded(self.trim, self.rng.uniform(0.3, 0.9))
        view[:, :: width // self.between(1, 4)] = view[:: self.rng.choice([5, height // 2, height // 3])] = (
            bars
        )
        self.framed(x, top, cv2.erode(view, np.ones((2, 3))), self.trim)
        if self.rng.random() < 0.6:
            curtain = plain(
                long := self.between(height + 30, HEIGHT - top + 30), self.between(25, 70), homely(self.rng)
            )
            relight(curtain, 0.9 + 0.17 * clouds(self.rng, long, curtain.shape[1], (900, 8)))
            for left in x - 15, x + width - curtain.shape[1] + 25:
                self.put(left, top - 14, curtain)

    def doorway(self, x: int, width: int) -> None:
        wide = min(width, 120)
        if self.rng.random() < 0.5:
            door = self.panels(wide, 270, self.between(1, 3), self.between(1, 4), self.trim)
        else:  # open, to a dimmer room
            door = cv2.convertScaleAbs(_blotches(self.rng, 270, wide), alpha=self.rng.uniform(0.2, 0.8))
        self.framed(x, HEIGHT - 274, door, self.trim)

    def kitchen(self, x: int, width: int) -> None:
        wood, columns, tile = homely(self.rng), max(1, width // 55), self.between(8, 24)
        self.put(x, 190, materials.courses(self.rng, 80, width, (tile, tile), homely(self.rng), self.trim))
        self.put(x, 90, self.panels(width, self.between(85, 110), columns, 1, wood))
        self.put(x, 270, self.panels(width, 114, columns, self.between(1, 4), wood))
        self.put(
            x + self.between(0, width - 70),
            280,
            self.panels(70, 95, 1, 1, shaded(self.trim, self.rng.random())),
        )
        self.put(x - 3, 265, plain(6, width + 6, homely(self.rng)))
        self.clutter(x, 265, width, 45)

    def furnished(self, x: int, width: int) -> None:
        if self.rng.random() < 0.6:
            self.prints(x, width)
        piece = _piece(self.between(0, 48))
        self.stand(x, HEIGHT + 8, min(300, round(len(piece) * self.rng.uniform(0.8, 1.2))), piece[:, :240])

    def board(self, x: int, width: int) -> None:
        """A screen, a mirror or a notice board."""
        picture = _blotches(self.rng, self.between(60, 140), width - 20)
        faint = cv2.convertScaleAbs(picture, alpha=self.rng.uniform(0.1, 0.6), beta=self.rng.choice([5, 110]))
        self.framed(x, self.between(90, 170), faint, homely(self.rng))


def draw(rng: Generator) -> np.ndarray:
    wall = _Home(rng)
    wall.put(0, HEIGHT - 12, plain(12, WIDTH, wall.trim))
    pieces = [wall.prints, wall.daylight, wall.daylight, wall.doorway, wall.board, wall.kitchen, wall.corner]
    pieces += [wall.furnished] * 4 + [wall.bookcase]
    x, gap = -wall.between(0, 60), wall.between(10, 130)
    while x < WIDTH - 40:
        pieces[rng.integers(len(pieces))](x, width := wall.between(100, 215))
        x += width + wall.between(0, gap)
    picture = wall.part(0, 0, WIDTH, HEIGHT).copy()
    light = np.exp(rng.uniform(0.04, 0.16) * clouds(rng, HEIGHT // 8, WIDTH // 8, (40, 30)))
    relight(picture, cv2.resize(light, (WIDTH, HEIGHT)))
    return picture


def ceiling(rng: Generator, size: int = 256) -> np.ndarray:
    picture = plain(size, size, off_white(rng))
    for x, y, radius in rng.integers(
        (30, 30, 2), (size - 30, size - 30, 9), (rng.integers(2, 9), 3)
    ).tolist():
        cv2.circle(picture, (x, y), radius + 1, homely(rng), -1, cv2.LINE_AA)
        cv2.circle(picture, (x, y), radius, (255, 250, 235), -1, cv2.LINE_AA)
    return materials.weather(picture, rng)


def carpet(rng: Generator, size: int = 256) -> np.ndarray:
    picture = plain(size, size, shaded(homely(rng), 0.85))
    relight(picture, 1 + 0.06 * clouds(rng, size, size, (6, 6)))
    return materials.weather(picture, rng)
