import json
import random
import shutil

import pytest
from PIL import ImageEnhance, ImageOps

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.library import read_manifest
from ocelot.simulation.following.assets.lookalikes import Lookalikes
from ocelot_data.errors import InputError
from tests.support.photos import room, with_person


def from_the_tripod(number):
    return with_person(room(3, (400, 300)), number, 60, (200, 130))


def altered(photo, seed):
    """Cropped by up to a tenth on each side, resized, brightened and perhaps mirrored."""
    rng = random.Random(seed)
    left, top, right, bottom = (rng.uniform(0.02, 0.1) * side for side in photo.size * 2)
    photo = photo.crop((left, top, photo.width - right, photo.height - bottom))
    photo = ImageEnhance.Brightness(ImageOps.scale(photo, rng.uniform(0.8, 1.2))).enhance(
        rng.uniform(0.8, 1.2)
    )
    return ImageOps.mirror(photo) if seed % 2 else photo


def add(library, photos, kind="face"):
    folder = library.with_name(f"{library.name}-{min(photos)}")
    folder.mkdir()
    for name, photo in photos.items():
        photo.save(folder / f"{name}.jpg", quality=80)
    return add_photos(folder, library, kind)


def edit(library, split=None, older=False):
    """With `older`, as the first release wrote it: with the whole photo's fingerprint and no thumbnail."""
    manifest = json.loads((library / "library.json").read_text())
    for asset in manifest["assets"]:
        asset["split"] = split or asset["split"]
        if older:
            asset["notes"].pop("thumbnail", None)
    (library / "library.json").write_text(json.dumps(manifest))
    return str(library)


def faces(*libraries):
    return [asset for asset in open_library(libraries).assets.values() if asset.kind == "face"]


def test_people_photographed_from_one_tripod_are_all_added(tmp_path):
    outcome = add(tmp_path / "lib", {number: from_the_tripod(number) for number in range(8)})
    assert (len(outcome.added), outcome.skipped) == (8, {})


def test_an_altered_copy_in_the_same_import_is_dropped(tmp_path):
    photos = {f"{number}": from_the_tripod(number) for number in range(3)}
    outcome = add(tmp_path / "lib", photos | {f"{n}-copy": altered(photos[n], int(n)) for n in photos})
    assert sorted(face.notes["photo"][0] for face in outcome.added) == ["0", "1", "2"]
    assert [why[:11] for why in outcome.skipped.values()] == [f"a copy of {n}" for n in photos]


@pytest.mark.parametrize("older", [False, True])
def test_a_later_import_adds_new_people_and_drops_copies_of_a_held_out_face(tmp_path, older):
    add(tmp_path / "lib", {"held-out": from_the_tripod(0)})
    (before,) = faces(edit(tmp_path / "lib", "test", older))
    copies = {f"copy-{seed}": altered(from_the_tripod(0), seed) for seed in range(3)}
    outcome = add(tmp_path / "lib", copies | {"new": from_the_tripod(1)})
    assert outcome.skipped == {f"{name}.jpg": "a copy of held-out.jpg" for name in copies}
    assert len(outcome.added) == 1 and before in faces(str(tmp_path / "lib"))


def test_a_crop_of_a_held_out_face_in_another_library_is_refused(tmp_path):
    add(tmp_path / "a", {0: from_the_tripod(0)})
    add(tmp_path / "b", {0: altered(from_the_tripod(0), 1)})
    with pytest.raises(InputError, match="same picture but differ in its split"):
        faces(edit(tmp_path / "a", "test"), str(tmp_path / "b"))
    assert len(faces(edit(tmp_path / "a", "train"), str(tmp_path / "b"))) == 1


@pytest.mark.parametrize("older", [False, True])
def test_libraries_of_different_people_from_one_tripod_mix(tmp_path, older):
    for number in range(3):
        add(tmp_path / f"lib{number}", {number: from_the_tripod(number)})
    assert len(faces(*(edit(tmp_path / f"lib{number}", older=older) for number in range(3)))) == 3


def test_a_resized_copy_of_a_face_in_an_older_library_counts_once(tmp_path):
    add(tmp_path / "a", {0: from_the_tripod(0)})
    add(tmp_path / "b", {0: ImageOps.mirror(from_the_tripod(0).resize((360, 270)))})
    libraries = [edit(tmp_path / "a", older=True), str(tmp_path / "b")]
    assert len(faces(*libraries)) == len(faces(*reversed(libraries))) == 1


def test_older_libraries_are_compared_by_their_stored_faces(tmp_path):
    far = room(3, (640, 480))
    photos = [with_person(far, number, 50, (320, 200)) for number in (0, 1)]
    held = []
    for number, photo in enumerate([*photos, altered(photos[0], 1)]):
        library = tmp_path / f"lib{number}"
        add(library, {number: photo})
        edit(library, older=True)
        held.append((read_manifest(library).assets[0], library))
    seen = Lookalikes()
    seen.add(*held[0])
    assert [seen.find(*other) for other in held[1:]] == [None, held[0][0].id]


def test_libraries_mix_without_reading_a_picture(tmp_path):
    for number in range(2):
        add(tmp_path / f"lib{number}", {number: from_the_tripod(number)})
        shutil.rmtree(tmp_path / f"lib{number}/faces")
    assert len(faces(str(tmp_path / "lib0"), str(tmp_path / "lib1"))) == 2


def test_a_crop_of_a_wall_is_a_copy(tmp_path):
    add(tmp_path / "lib", {"first": room(3)}, "background")
    outcome = add(tmp_path / "lib", {"crop": altered(room(3), 1), "other": room(2)}, "background")
    assert outcome.skipped == {"crop.jpg": "a copy of first.jpg"}
