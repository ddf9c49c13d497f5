import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from typer.testing import CliRunner

from ocelot.flows.cli.assets import app
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.assets.importer import importing, photos
from ocelot.simulation.following.assets.importer.finding import find_faces
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.importer.photos import flatten, read_photo
from ocelot.simulation.following.assets.library import read_manifest
from ocelot.simulation.following.world.scene import card_image
from ocelot_data.errors import InputError
from tests.support.outside import outside
from tests.support.photos import portrait, save_portraits


def by_photo(library):
    return {asset.notes["photo"]: asset for asset in read_manifest(library).assets}


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("number", range(4))
def test_the_found_box_is_the_drawn_one(number):
    photo, drawn = portrait(number)
    (found,) = find_faces(flatten(np.asarray(photo)))
    assert np.abs(found - drawn).max() < 0.12 * 70


def test_every_way_of_saving_a_photo_reads_as_the_same_upright_picture(tmp_path):
    photo = portrait(0)[0].convert("RGB")
    turned = Image.Exif()
    turned[0x0112] = 6
    for ending in "JPG", "webp", "png":
        photo.rotate(90, expand=True).save(tmp_path / f"sideways.{ending}", exif=turned, quality=95)
    photo.convert("L").save(tmp_path / "grey.jpeg", quality=95)
    photo.convert("CMYK").save(tmp_path / "print.jpg", quality=95)
    photo.quantize().save(tmp_path / "palette.png")
    photo.save(tmp_path / "misnamed.jpg", "PNG")
    Image.fromarray(np.asarray(photo.convert("L")).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    for path in tmp_path.iterdir():
        grey = Image.fromarray(read_photo(path)).convert("L")
        assert np.abs(np.asarray(grey, float) - photo.convert("L")).mean() < 2, path.name


def test_a_card_shows_the_face_in_its_box_and_none_of_the_backdrop(tmp_path):
    (tmp_path / "in").mkdir()
    portrait(0)[0].convert("RGB").resize((2550, 3000)).save(tmp_path / "in/huge.jpg")
    portrait(1, backdrop=(0, 0, 0, 0))[0].save(tmp_path / "in/clear.png")
    add_photos(tmp_path / "in", tmp_path / "lib")
    assert len(by_photo(tmp_path / "lib")) == 2
    for asset in by_photo(tmp_path / "lib").values():
        card = card_image(tmp_path / "lib" / asset.file)
        alpha = card[..., 3]
        assert card.shape[1::-1] == asset.size and alpha[2:-2, 2:-2].sum() == alpha.sum()
        assert asset.box[3] - asset.box[1] == pytest.approx(100)
        assert np.abs(np.subtract(find_faces(flatten(card)), asset.box)).max() < 8
        backdrop = np.abs(card[..., :3] - np.array([70, 110, 160])).max(axis=2) < 8
        assert (backdrop & (alpha > 128)).sum() < 0.02 * (alpha > 128).sum()


def test_each_file_that_is_left_out_has_its_reason(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "MAX_MEGAPIXELS", 1)
    folder = save_portraits(tmp_path / "in", [0])
    photo, pair = Image.open(folder / "0.jpg"), Image.new("RGB", (340, 200))
    pair.paste(photo)
    pair.paste(portrait(1)[0], (170, 0))
    pair.save(folder / "pair.jpg")
    photo.resize((136, 160)).save(folder / "0 small.jpg", quality=50)
    ImageOps.mirror(photo.resize((153, 180))).save(folder / "mirrored.webp")
    photo.resize((88, 104)).save(folder / "tiny.png")
    shutil.copy(folder / "0.jpg", folder / "again.jpg")
    Image.new("RGB", (90, 90), "tan").save(folder / "wall.png")
    Image.new("1", (1100, 1000)).save(folder / "vast.png")
    (folder / "cut.jpg").write_bytes((folder / "0.jpg").read_bytes()[:3000])
    (folder / "phone.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    (folder / "gone.jpg").symlink_to("nowhere")
    (folder / ".DS_Store").touch()
    outcome = add_photos(folder, folder / "library")
    reasons = dict.fromkeys(["0 small.jpg", "mirrored.webp", "again.jpg"], "a copy of 0.jpg") | {
        "pair.jpg": "2 faces",
        "tiny.png": "under 40 pixels",
        "wall.png": "no face",
        "vast.png": "megapixels",
        "cut.jpg": "truncated",
        "phone.HEIC": "export it as JPEG",
        "gone.jpg": "not a plain file",
    }
    assert outcome.skipped.keys() == reasons.keys()
    assert not {name: said for name, said in outcome.skipped.items() if reasons[name] not in said}
    assert len(contents(folder / "library")) == 2


def test_later_imports_move_no_split_and_a_repeat_changes_nothing(tmp_path):
    folder, library = save_portraits(tmp_path / "in", range(6)), tmp_path / "lib"
    add_photos(folder, library)
    first = by_photo(library)
    save_portraits(folder, range(6, 10))
    Image.open(folder / "3.jpg").resize((204, 240)).save(folder / "larger.png")
    outcome = add_photos(folder, library)
    assert (len(outcome.added), len(outcome.known), list(outcome.skipped)) == (4, 6, ["larger.png"])
    assert first.items() <= by_photo(library).items()
    assert Counter(asset.split for asset in outcome.assets) == {"train": 8, "val": 1, "test": 1}
    before = contents(library)
    (library / first["0.jpg"].file).unlink()
    assert add_photos(folder, library).added == [] and contents(library) == before


def test_a_later_sheet_corrects_attributes_and_restores_a_hat_that_was_cut_away(tmp_path):
    folder, library = tmp_path / "in", tmp_path / "lib"
    folder.mkdir()
    portrait(0, hat=True)[0].save(folder / "ana.png")
    (folder / "attributes.csv").write_text("file,glasses,beard\nana,yes,no\n")
    (before,) = add_photos(folder, library).assets
    (tmp_path / "better.csv").write_text("file,hat,glasses\nana,yes,\n")
    (after,) = add_photos(folder, library, sheet_file=tmp_path / "better.csv").assets
    assert (before.attributes, after.attributes) == (
        {"glasses": True, "beard": False},
        {"hat": True, "beard": False},
    )
    above = [
        card_image(library / face.file)[: int(face.box[1]), :, 3].sum(dtype=int) for face in (before, after)
    ]
    assert above[1] > above[0]


def test_an_import_that_fails_late_leaves_the_library_as_it_was(tmp_path, monkeypatch):
    add_photos(save_portraits(tmp_path / "a", [0]), tmp_path / "lib")
    before = contents(tmp_path / "lib")

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(importing, "place", interrupted)
    with pytest.raises(KeyboardInterrupt):
        add_photos(save_portraits(tmp_path / "b", [1]), tmp_path / "lib")
    assert contents(tmp_path / "lib") == before


def test_two_imports_at_once_both_land(tmp_path):
    folders = [save_portraits(tmp_path / str(number), [number]) for number in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda folder: add_photos(folder, tmp_path / "lib"), folders))
    assert by_photo(tmp_path / "lib").keys() == {"0.jpg", "1.jpg"}


def test_swapped_or_missing_folders_are_refused(tmp_path):
    folder = save_portraits(tmp_path / "in", [0])
    add_photos(folder, tmp_path / "lib")
    for source, library, message in [
        (tmp_path / "lib", folder, "the order is PHOTOS LIBRARY"),
        (tmp_path / "typo", tmp_path / "lib", "not a folder"),
        (save_portraits(tmp_path / "more", [1]), folder, "holds other files"),
    ]:
        with pytest.raises(InputError, match=message):
            add_photos(source, library)


def test_backgrounds_import_unless_they_are_blank_or_show_a_face(tmp_path):
    folder, builtin = save_portraits(tmp_path / "in", [0]), open_library(["builtin"])
    Image.open(builtin.path(builtin.pool("background", "val")[0].id)).crop((0, 0, 200, 300)).save(
        folder / "room.png"
    )
    Image.new("RGB", (200, 200), "white").save(folder / "white.png")
    outcome = add_photos(folder, tmp_path / "lib", "background")
    assert [(asset.kind, asset.size) for asset in outcome.added] == [("background", (256, 384))]
    assert "face" in outcome.skipped["0.jpg"] and "plain" in outcome.skipped["white.png"]


def test_the_commands_list_skips_and_wordings_and_draw_a_sheet(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_portraits(Path("in"), [0, 1])
    Path("in/notes.txt").touch()
    Path("sheet.csv").write_text("file;[b]in red[/b]\n0;yes\n1;no\n2;no\n")
    text = CliRunner().invoke(app, ["assets", "add", "in", "lib", "--attributes", "sheet.csv"]).output
    assert "skipped notes.txt: not a JPEG" in text and "name 2, which is not among" in text
    assert "2 added" in text and '"follow the person [b]in red[/b]": true of 1, false of 1' in text
    assert CliRunner().invoke(app, ["assets", "show", "lib"]).exit_code == 0
    yellow = (np.asarray(Image.open("assets.png")) == (255, 255, 0)).all(axis=2)
    assert [yellow[:, left : left + 160].any() for left in (0, 160, 320)] == [True, True, False]


@pytest.mark.real
def test_the_public_portraits_import(tmp_path):
    outcome = add_photos(outside("portraits"), tmp_path / "lib")
    assert len(outcome.added) >= 195
    assert not any("copy" in reason for reason in outcome.skipped.values())
    # Read off the photos: the centres of a frontal face, a tilted one and a turned one.
    for name, centre in {
        "male/256/0": (140, 112),
        "female/256/52": (122, 106),
        "female/256/42": (138, 106),
    }.items():
        photo = read_photo(outside(f"portraits/{name}.jpg"))
        ((x0, y0, x1, y1),) = find_faces(flatten(photo))
        assert np.hypot((x0 + x1) / 2 - centre[0], (y0 + y1) / 2 - centre[1]) < 10
