"""Times the built-in library and the import of photos: python benchmarks/assets.py [PHOTOS]"""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from simulation.assets import builtin_folder, open_library
from simulation.assets.importing import add_photos
from simulation.assets.library import Library


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    yield
    print(f"{what}: {time.perf_counter() - wall:.2f} s, {sum(os.times()[:4]) - cpu:.2f} s of CPU")


def write_photos(library: Library, folder: Path, count: int, size: tuple[int, int]) -> None:
    """Built-in people before built-in rooms."""
    folder.mkdir()
    faces = [face for face in library.pool("face", "train") if face.notes["pose"] == "frontal"]
    rooms = library.pool("background", "train")
    for index in range(count):
        photo = Image.open(library.path(rooms[index % len(rooms)].id)).crop((300, 0, 588, 384))
        card = Image.open(library.path(faces[index % len(faces)].id))
        photo.paste(card, (30, 150), card)
        photo.resize(size).save(folder / f"{index}.jpg", quality=92)


def main(count: int) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["OCELOT_CACHE"] = scratch
        with timed("make the built-in library"):
            builtin_folder()
        with timed("open it"):
            library = open_library(["builtin"])
        for size in (216, 288), (3024, 4032):
            photos, target = Path(scratch, f"photos-{size[0]}"), Path(scratch, f"library-{size[0]}")
            write_photos(library, photos, count, size)
            with timed(f"import {count} photos of {size[0]}x{size[1]}"):
                kept = len(add_photos(photos, target).added)
            with timed(f"repeat that import ({kept} kept)"):
                add_photos(photos, target)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20)
