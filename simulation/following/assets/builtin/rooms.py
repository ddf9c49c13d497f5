"""A furnished wall, 8 m by 3 m, at 128 pixels a metre."""

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import materials, props
from ocelot.simulation.following.assets.builtin.materials import (
    Colour,
    clouds,
    paint,
    pale,
    plain,
    relight,
    shaded,
    timber,
)

WIDTH, HEIGHT = 1024, 384
_MARGIN = 256
"""Spare wall on every side, so that nothing needs clipping as it is placed."""


class Wall:
    """A wall being drawn. Positions are the left and top edges, in pixels."""

    def __init__(self, rng: Generator, bare: np.ndarray) -> None:
        self.rng = rng
        self.sheet = cv2.copyMakeBorder(bare, _MARGIN, _MARGIN, _MARGIN, _MARGIN, cv2.BORDER_REPLICATE)
        self.shadow_x = int(rng.integers(-7, 8))
        self.ornaments: list[np.ndarray] = []

    def part(self, x: int, y: int, width: int, height: int) -> np.ndarray:
        return self.sheet[y + _MARGIN : y + _MARGIN + height, x + _MARGIN : x + _MARGIN + width]

    def put(self, x: int, y: int, picture: np.ndarray) -> None:
        """Hangs a picture, opaque or premultiplied, over its own soft shadow."""
        height, width, channels = picture.shape
        cover = picture[..., 3] / np.float32(255) if channels == 4 else np.ones((height, width), np.float32)
        shadow = cv2.blur(cv2.copyMakeBorder(cover, 8, 8, 8, 8, cv2.BORDER_CONSTANT), (11, 11))
        relight(self.part(x - 8 + self.shadow_x, y - 3, width + 16, height + 16), 1 - 0.4 * shadow)
        place = self.part(x, y, width, height)
        if channels == 4:
            relight(place, 1 - cover)
            picture = cv2.add(place, cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB))
        place[:] = picture

    def between(self, low: int, high: int) -> int:
        return int(self.rng.integers(low, high))

    def stand(self, x: int, bottom: int, height: int, picture: np.ndarray) -> None:
        left, top, wide, tall = cv2.boundingRect(picture[..., 3])
        size = (max(1, wide * height // tall), height)
        self.put(x, bottom - height, cv2.resize(picture[top : top + tall, left : left + wide], size))

    def panels(self, width: int, height: int, columns: int, rows: int, colour: Colour) -> np.ndarray:
        picture = plain(height, width, colour)
        wide, tall = (width - 6) // columns, (height - 6) // rows
        for x in range(6, width - wide + 1, wide):
            for y in range(6, height - tall + 1, tall):
                cv2.rectangle(picture, (x + 1, y + 1, wide - 6, tall - 6), shaded(colour, 1.15))
                cv2.rectangle(picture, (x, y, wide - 6, tall - 6), shaded(colour, 0.55))
                cv2.circle(picture, (x + wide - 14, y + tall // 2), 2, (60, 55, 50), -1, cv2.LINE_AA)
        relight(picture, 1 + 0.05 * clouds(self.rng, height, width, (90, 9)))
        return picture

    def clutter(self, x: int, bottom: int, width: int, room: int) -> None:
        """Books, boxes and ornaments along a ledge with `room` above it."""
        end = x + width
        while x < end - 24:
            choice, height = self.rng.random(), self.between(room * 6 // 10, room)
            if choice < 0.5:
                for _ in range(min(self.between(3, 12), (end - x) // 7)):
                    thick, tall = self.between(3, 8), height - self.between(0, 8)
                    book = self.part(x, bottom - tall, thick, tall)
                    book[:] = paint(self.rng)
                    book[4 : self.between(4, 11), 1:] = (215, 205, 180)
                    book[:, 0] //= 2
                    x += thick
            elif choice < 0.7:
                self.put(x, bottom - height * 2 // 3, materials.artwork(self.rng, height * 2 // 3, 22))
                x += 24
            elif choice < 0.85:
                self.stand(x, bottom, height, self.ornaments[self.between(0, 2)])
                x += height * 2 // 3
            x += self.between(1, 14)

    def hangings(self, x: int, width: int, bottom: int) -> None:
        """Pictures and shelves from `bottom` up to the cornice."""
        while bottom > 62:
            height = self.between(36, min(100, bottom - 20))
            if self.rng.random() < 0.35:
                self.put(x + 4, bottom - 5, plain(5, width - 8, timber(self.rng)))
                self.clutter(x + 6, bottom - 5, width - 12, height := 38)
            else:
                count = self.between(1, max(2, width // 45))
                for left in range(x, x + width - width // count + 1, width // count):
                    art = materials.artwork(
                        self.rng, height - 12, min(110, width // count - self.between(20, 30))
                    )
                    for rim, colour in (
                        (self.between(0, 6), (240, 238, 230)),
                        (3, paint(self.rng, 0.1, 0.7)),
                    ):
                        art = cv2.copyMakeBorder(art, rim, rim, rim, rim, cv2.BORDER_CONSTANT, value=colour)
                    self.put(left + 4, bottom - height + self.between(-6, 6), art)
            bottom -= height + self.between(14, 40)

    def bookcase(self, x: int, width: int) -> None:
        wood, gap = timber(self.rng), self.between(38, 50)
        top = HEIGHT - gap * self.between(4, 8)
        self.put(x, top - 5, plain(HEIGHT - top + 5, width, wood))
        for y in range(top, HEIGHT, gap):
            back = np.linspace(0.35, 0.8, gap - 5)[:, None, None] * wood
            self.part(x + 5, y, width - 10, gap - 5)[:] = back
            self.clutter(x + 6, y + gap - 5, width - 12, gap - 7)
        self.hangings(x, width, top - 16)

    def door(self, x: int, width: int) -> None:
        self.put(x, 112, plain(272, 124, pale(self.rng)))
        self.put(x + 8, 120, self.panels(108, 264, self.between(1, 3), self.between(2, 4), timber(self.rng)))
        self.hangings(x, width, 96)

    def window(self, x: int, width: int) -> None:
        top, height, frame = self.between(45, 100), self.between(150, 240), pale(self.rng)
        view = materials.outdoors(self.rng, height, width)
        for left in np.linspace(0, width - 1, self.between(3, 5)).astype(int).tolist():
            cv2.line(view, (left, 0), (left, height), frame, 4)
        for y in np.linspace(0, height - 1, self.rng.choice([2, 3, 4, 22])).astype(int).tolist():
            cv2.line(view, (0, y), (width, y), frame, 3)
        self.put(x + 15, 325, self.panels(width - 30, 48, width // 14, 1, pale(self.rng)))
        self.put(x, top, view)
        wide, long = self.between(22, 44), self.between(height + 20, HEIGHT - top + 10)
        curtain = materials.cloth(self.rng, long, wide)
        relight(curtain, 1 + 0.18 * clouds(self.rng, long, wide, (900, 6)))
        self.put(x - 8, top - 10, curtain)
        self.put(x + width - wide + 8, top - 10, curtain[:, ::-1])

    def cabinet(self, x: int, width: int) -> None:
        height = self.between(70, 130)
        self.hangings(x, width, HEIGHT - height - 62)
        self.put(
            x, HEIGHT - height, self.panels(width, height, width // 55, self.between(1, 5), timber(self.rng))
        )
        self.put(x - 3, HEIGHT - height - 4, plain(5, width + 6, timber(self.rng)))
        self.clutter(x, HEIGHT - height - 4, width, 56)

    def sofa(self, x: int, width: int) -> None:
        self.hangings(x, width, 245)
        cover, seat = materials.cloth(self.rng, 70, width, 0.75), (width - 28) // 2
        pads = [(left, top, seat, tall) for top, tall in ((268, 66), (328, 44)) for left in (14, 14 + seat)]
        for left, top, wide, tall in [*pads, (0, 306, 22, 68), (width - 22, 306, 22, 68)]:
            self.put(x + left, top, _cushion(cover[:tall, left : left + wide]))
        self.put(x + self.between(22, width - 60), 294, _cushion(materials.cloth(self.rng, 38, 40)))

    def corner(self, x: int, width: int) -> None:
        self.hangings(x, width, 230)
        thing = str(self.rng.choice(["plant", "lamp", "chair", "coat"]))
        self.stand(x, HEIGHT - 90 * (thing == "coat"), self.between(120, 190), props.draw(thing, self.rng))


def _cushion(cloth: np.ndarray) -> np.ndarray:
    y, x = (np.linspace(-1, 1, size) for size in cloth.shape[:2])
    plump = 1 - x**8 - y[:, None] ** 8
    cover = (plump * 6).clip(0, 1)
    picture = cloth.copy()
    relight(picture, cover * (0.6 + 0.4 * plump - 0.18 * y[:, None]))
    return np.dstack([picture, (cover * 255).astype(np.uint8)])


def draw(rng: Generator) -> np.ndarray:
    room = Wall(rng, materials.wall(rng, HEIGHT, WIDTH))
    room.ornaments = [props.draw(name, rng) for name in ("plant", *rng.choice(["vase", "lamp", "globe"], 1))]
    if rng.random() < 0.35:
        room.put(0, 270, room.panels(WIDTH, 114, 16, 1, timber(rng)))
    room.put(0, HEIGHT - 13, plain(13, WIDTH, timber(rng)))
    room.put(0, 0, room.panels(WIDTH, room.between(16, 28), room.between(20, 50), 1, timber(rng)))
    pieces = [
        room.bookcase,
        room.bookcase,
        room.door,
        room.window,
        room.window,
        room.cabinet,
        room.sofa,
        room.corner,
    ]
    x = -room.between(0, 60)
    for index in rng.permutation(len(pieces)):
        if x < WIDTH:
            width = 124 if pieces[index] == room.door else room.between(120, 215)
            pieces[index](x, width)
            x += width + room.between(12, 40)
    return materials.weather(room.part(0, 0, WIDTH, HEIGHT).copy(), rng)
