"""Draws the built-in library into the folder named on the command line."""

import multiprocessing
import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from ocelot.simulation.following.assets.builtin import materials, people, props, rooms
from ocelot.simulation.following.assets.library import MANIFEST, Asset, Kind, Manifest, Split
from ocelot.simulation.following.assets.pictures import cut_out, store
from ocelot_data.parallel import cores

SEED = 0
CAST = people.cast(np.random.default_rng(SEED))
COUNTS: dict[Kind, int] = {"background": 80, "face": len(CAST), "distractor": 60, "floor": 20, "ceiling": 10}
_HELD_OUT: dict[int, Split] = {0: "val", 1: "test"}


def _card(premultiplied: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    rgba = cv2.cvtColor(premultiplied, cv2.COLOR_mRGBA2RGBA)
    # The faintest pixels have too few levels left to tell their colour.
    return cut_out(rgba[..., :3], np.where(rgba[..., 3] < 16, 0, rgba[..., 3]))


def draw(folder: Path, kind: Kind, index: int) -> Asset:
    rng = np.random.default_rng([SEED, list(COUNTS).index(kind), index])
    split = _HELD_OUT.get(index % 10, "train")
    if kind == "face":
        person = CAST[index]
        picture, box, attributes = people.draw(person, rng)
        card, corner = _card(picture)
        notes = {"pose": person.pose, "skin_tone": round(person.tone, 3)}
        box = (box - corner * 2).round(2).tolist()
        return store(folder, kind, person.split, card, box=box, attributes=attributes, notes=notes)
    if kind == "distractor":
        name = list(props.PROPS)[index % len(props.PROPS)]
        return store(folder, kind, split, _card(props.draw(name, rng))[0], notes={"object": name})
    surface = {"background": rooms.draw, "floor": materials.floor, "ceiling": materials.ceiling}[kind]
    return store(folder, kind, split, surface(rng))


def main(folder: Path) -> None:
    jobs = [(kind, index) for kind, count in COUNTS.items() for index in range(count)]
    cv2.setNumThreads(0)
    with multiprocessing.Pool(min(8, cores())) as pool:
        assets = pool.starmap(partial(draw, folder), jobs, chunksize=5)
    (folder / MANIFEST).write_text(Manifest(assets=tuple(assets)).model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
