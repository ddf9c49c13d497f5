"""Photos that nothing was tuned on, and the time that their import takes."""

import os
from pathlib import Path

import cv2
import numpy as np

from benchmarks.timing import timed

PORTRAITS = Path(os.environ["OCELOT_TEST_DATA"], "portraits").absolute()
"""As `ocelot assets fetch` saves them."""


def write_backgrounds(folder: Path, count: int, seed: int) -> None:
    """Discs of every size laid over one another: the "dead leaves" model of a natural picture."""
    folder.mkdir()
    rng = np.random.default_rng(seed)
    for number in range(count):
        picture, base = np.empty((1200, 3200, 3), np.uint8), rng.uniform(80, 170, 3)
        picture[:] = base
        for radius in np.sort(4 + 20 * rng.pareto(1.5, 4000))[::-1].clip(max=500):
            colour = base + rng.normal(0, 45) + rng.normal(0, 15, 3)
            cv2.circle(picture, rng.integers((3200, 1200)).tolist(), int(radius), colour.tolist(), cv2.FILLED)
        cv2.imwrite(str(folder / f"{number}.jpg"), picture)


def write_phone_photos(folder: Path, count: int) -> None:
    """Portraits enlarged to 12 megapixels."""
    folder.mkdir()
    for number, path in enumerate(sorted(PORTRAITS.rglob("*.jpg"))[:count]):
        cv2.imwrite(str(folder / f"{number}.jpg"), cv2.resize(cv2.imread(str(path)), (3464, 3464)))


def import_library(work: Path, count: int, seed: int) -> Path:
    """A library of all the portraits and `count` backgrounds, beside the working folder."""
    home = work.parent
    write_backgrounds(home / "walls", count, seed)
    write_phone_photos(home / "phone", count)
    timed(f"env OCELOT_CACHE={home}/cold ocelot assets show --limit 1", home, "draw the built-in library")
    timed("ocelot assets add phone unused", home, f"import {count} faces of 12 MP")
    timed("ocelot assets add phone unused", home, "import them again")
    timed("ocelot assets add walls library --kind background", home, f"import {count} backgrounds")
    timed(f"ocelot assets add {PORTRAITS} library", home, "import the portraits")
    return home / "library"
