"""Draws the built-in library into the folder named on the command line.

Stored episodes name these pictures by their digests. So a series may be added, but none may change.
"""

import multiprocessing
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from ocelot.simulation.following.assets.builtin import (
    bodies,
    furniture,
    homes,
    materials,
    people,
    props,
    rooms,
)
from ocelot.simulation.following.assets.library import MANIFEST, Asset, Kind, Manifest, Split
from ocelot.simulation.following.assets.pictures import cut_out, store
from ocelot_data.parallel import cores

SEED = 0
_HELD_OUT: dict[int, Split] = {0: "val", 1: "test"}
Painter = Callable[[Path, Split, int, Generator], Asset]


def _card(premultiplied: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    rgba = cv2.cvtColor(premultiplied, cv2.COLOR_mRGBA2RGBA)
    # The faintest pixels have too few levels left to tell their colour.
    return cut_out(rgba[..., :3], np.where(rgba[..., 3] < 16, 0, rgba[..., 3]))


@cache
def _cast() -> list[people.PersonTraits]:
    rng = np.random.default_rng(SEED)
    return people.cast(rng) + people.cast(rng)


def _face(folder: Path, _: Split, index: int, rng: Generator) -> Asset:
    person = _cast()[index]
    picture, box, attributes = people.draw(person, rng)
    card, corner = _card(picture)
    notes = {"pose": person.pose, "skin_tone": round(person.tone, 3)}
    box = (box - corner * 2).round(2).tolist()
    return store(folder, "face", person.split, card, box=box, attributes=attributes, notes=notes)


def _body(folder: Path, split: Split, index: int, rng: Generator) -> Asset:
    posture, child = bodies.POSTURES[index % len(bodies.POSTURES)], index // 10 % 5 == 0
    picture, box, touching = bodies.draw(posture, child, rng)
    attributes = {"standing": posture == "standing", "child": child, "hand at the face": touching}
    return store(folder, "body", split, picture, box=box, attributes=attributes)


def _object(kind: Kind, names: list[str], draw: Callable[[str, Generator], np.ndarray]) -> Painter:
    def paint(folder: Path, split: Split, index: int, rng: Generator) -> Asset:
        name = names[index % len(names)]
        return store(folder, kind, split, _card(draw(name, rng))[0], notes={"object": name})

    return paint


def _surface(kind: Kind, draw: Callable[[Generator], np.ndarray]) -> Painter:
    return lambda folder, split, _, rng: store(folder, kind, split, draw(rng))


_SERIES: list[tuple[int, Painter]] = [
    (80, _surface("background", rooms.draw)),
    (660, _face),
    (120, _object("distractor", list(props.PROPS), props.draw)),
    (20, _surface("floor", materials.floor)),
    (10, _surface("ceiling", materials.ceiling)),
    (140, _body),
    (160, _object("furniture", [*furniture.PIECES, "sofa"], furniture.draw)),
    (160, _surface("background", homes.draw)),
    (20, _surface("floor", homes.carpet)),
    (30, _surface("ceiling", homes.ceiling)),
]


def draw(folder: Path, series: int, index: int) -> Asset:
    rng = np.random.default_rng([SEED, series, index])
    return _SERIES[series][1](folder, _HELD_OUT.get(index % 10, "train"), index, rng)


def main(folder: Path) -> None:
    jobs = [(series, index) for series, (count, _) in enumerate(_SERIES) for index in range(count)]
    cv2.setNumThreads(0)
    with multiprocessing.Pool(min(8, cores())) as pool:
        assets = pool.starmap(partial(draw, folder), jobs, chunksize=5)
    (folder / MANIFEST).write_text(Manifest(assets=tuple(assets)).model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
