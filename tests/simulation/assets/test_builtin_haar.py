"""A detector trained on photographs takes the drawn faces for faces, whatever their skin tone."""

import cv2
import numpy as np
import pytest

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.world.scene import Card, Light, Scene, Surface
from tests.support.rigs import RIG

EVEN_LIGHT = Light(to_sun=(0.0, 0.0, 1.0), sun=0.0, ambient=1.0)
AT_REST = (0.0, 0.0)


def card_of(library, face):
    x0, y0, x1, y1 = face.box
    x, y, metres = (x0 + x1) / 2, (y0 + y1) / 2, 0.2 / (y1 - y0)
    width, height = face.size
    return Card(library.path(face.id), tuple(metres * edge for edge in (-x, -y, width - x, height - y)))


def search(library, distances=(1.0, 1.5, 2.0)):
    """Yields each frontal face, at each distance, and whether the cascade found it there."""
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    rooms = library.pool("background", "train")
    frontal = [asset for asset in library.assets.values() if asset.notes.get("pose") == "frontal"]
    with open_engine("planar", (640, 480)) as engine:
        for index, face in enumerate(frontal):
            texture = library.path(rooms[index % len(rooms)].id)
            wall = Surface(texture, (4.0, 4.0, 3.0), (0.0, -8.0, 0.0), (0.0, 0.0, -3.0), (0.6, 0.6, 0.6))
            scene = Scene(EVEN_LIGHT, (wall,), (card_of(library, face),), ())
            for distance in distances:
                position = RIG.position + np.array([[distance, 0, 0]])
                grey = cv2.cvtColor(engine.load(scene, AT_REST, position).frame, cv2.COLOR_RGB2GRAY)
                # Only the middle is searched, for speed: a box elsewhere would not count.
                tall = 530 * 0.2 / distance
                reach = round(tall * 0.9)
                boxes = cascade.detectMultiScale(
                    grey[240 - reach : 240 + reach, 320 - reach : 320 + reach], 1.1, 5
                )
                yield (
                    face,
                    any(
                        np.hypot(x + side / 2 - reach, y + side / 2 - reach) < 0.2 * tall
                        and side > 0.6 * tall
                        for x, y, side, _ in boxes
                    ),
                )


@pytest.mark.real
def test_the_cascade_finds_nine_in_ten_frontal_faces_in_each_third_of_the_skin_tones():
    thirds = [[], [], []]
    for face, found in search(open_library(["builtin"])):
        thirds[int(face.notes["skin_tone"] * 3)].append(found)
    print("found, light to dark:", *(f"{sum(third)}/{len(third)}" for third in thirds))
    assert all(len(third) >= 150 and np.mean(third) >= 0.9 for third in thirds)
