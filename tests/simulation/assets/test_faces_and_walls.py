"""A target must be a face, and a wall must show none."""

import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from ocelot.simulation.following.assets.importer.finding import find_faces
from ocelot.simulation.following.assets.importer.importing import add_photos
from tests.support.outside import outside
from tests.support.photos import room, with_person

LIFE_SIZE = 0.2 / 3
"""A face's share of a wall's height."""


def clouds(seed):
    spectrum = np.fft.rfft2(np.random.default_rng(seed).normal(size=(200, 200)))
    frequency = np.hypot(*np.meshgrid(np.fft.rfftfreq(200), np.fft.fftfreq(200))).clip(1 / 200)
    noise = np.fft.irfft2(spectrum / frequency**1.7)
    grey = (128 + 50 * (noise - noise.mean()) / noise.std()).clip(0, 255).astype(np.uint8)
    return np.dstack([grey] * 3)


# Of the first seeds, those whose clouds two cascades take for a face.
@pytest.mark.parametrize("seed", [157, 337, 342])
@pytest.mark.parametrize("tint", [(1, 1, 1), (1, 0.95, 0.85)], ids=["grey", "tan"])
def test_clouds_that_fool_the_cascades_are_no_target(tmp_path, seed, tint):
    assert find_faces(clouds(seed))
    (tmp_path / "in").mkdir()
    Image.fromarray((clouds(seed) * tint).astype(np.uint8)).save(tmp_path / "in/clouds.png")
    assert "no face" in add_photos(tmp_path / "in", tmp_path / "lib").skipped["clouds.png"]


@pytest.mark.parametrize(
    ("size", "scale", "pose", "tilt_deg", "mode"),
    [
        ((1280, 960), 1, "frontal", 0, "RGB"),
        ((2048, 768), 1, "frontal", 0, "RGB"),
        ((512, 384), 1, "frontal", 0, "L"),
        ((1024, 768), 0.65, "frontal", 0, "RGB"),
        ((1024, 768), 1, "frontal", 30, "RGB"),
        ((1024, 768), 1, "three-quarter", 0, "RGB"),
    ],
    ids=["life size", "panorama", "small and grey", "further off", "tilted", "turned"],
)
def test_a_room_with_a_person_is_no_wall(tmp_path, size, scale, pose, tilt_deg, mode):
    (tmp_path / "in").mkdir()
    photo = with_person(
        room(3, size), 0, scale * LIFE_SIZE * size[1], (size[0] // 3, size[1] // 3), pose, tilt_deg
    )
    photo.convert(mode).save(tmp_path / "in/room.jpg")
    assert "a face" in add_photos(tmp_path / "in", tmp_path / "lib", "background").skipped["room.jpg"]


def test_some_people_in_profile_are_noticed_too(tmp_path):
    """The cascades miss most of them, as docs/assets.md says."""
    (tmp_path / "in").mkdir()
    for number in 2, 5:
        photo = with_person(room(3, (1024, 768)), number, LIFE_SIZE * 768, (341, 256), "profile")
        photo.save(tmp_path / f"in/{number}.png")
    skipped = add_photos(tmp_path / "in", tmp_path / "lib", "background").skipped
    assert any("a face" in reason for reason in skipped.values())


@pytest.mark.parametrize("size", [(1024, 768), (2048, 768)])
def test_the_same_room_with_nobody_is_a_wall(tmp_path, size):
    (tmp_path / "in").mkdir()
    room(3, size).save(tmp_path / "in/room.jpg")
    assert len(add_photos(tmp_path / "in", tmp_path / "lib", "background").added) == 1


@pytest.mark.real
def test_no_face_is_taken_from_photos_of_empty_rooms(tmp_path):
    (tmp_path / "rooms").mkdir()
    for number, photo in enumerate(sorted(outside("real/rooms").rglob("*.jpg"))[::4]):
        shutil.copy(photo, tmp_path / f"rooms/{number}.jpg")
    outcome = add_photos(tmp_path / "rooms", tmp_path / "lib")
    assert len(outcome.skipped) > 60 and outcome.added == []


def shows_a_frontal_face(path):
    """By YuNet's landmarks: the tip of the nose lies between the eyes."""
    photo = cv2.imread(str(path))
    faces = cv2.FaceDetectorYN.create(str(outside("real/yunet.onnx")), "", photo.shape[1::-1], 0.6).detect(
        photo
    )[1]
    return faces is not None and any(face[4] < face[8] < face[6] for face in faces)


@pytest.mark.real
def test_no_picture_with_a_frontal_face_becomes_a_wall(tmp_path):
    pictures = outside("real/pictures")
    labelled = [
        entry["file"] for entry in json.loads((pictures / "faces.json").read_text()) if entry["faces"]
    ]
    names = [name for name in labelled if shows_a_frontal_face(pictures / name)]
    (tmp_path / "in").mkdir()
    for name in names:
        shutil.copy(pictures / name, tmp_path / "in")
    outcome = add_photos(tmp_path / "in", tmp_path / "lib", "background")
    assert [wall.notes["photo"] for wall in outcome.added] == []
    assert len(names) > 30 and all("a face" in why for why in outcome.skipped.values())


@pytest.mark.real
def test_most_empty_rooms_become_walls(tmp_path):
    (tmp_path / "in").mkdir()
    for path in sorted(outside("real/rooms").iterdir())[::14]:
        shutil.copy(path, tmp_path / "in")
    outcome = add_photos(tmp_path / "in", tmp_path / "lib", "background")
    assert len(outcome.added) > len(outcome.skipped)
