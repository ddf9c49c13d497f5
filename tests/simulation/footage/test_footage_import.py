import json
import shutil

import numpy as np
import pytest
from PIL import ExifTags, Image

from ocelot.robot.errors import RobotError
from ocelot.simulation.following.footage.importer.importing import add_footage
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot_data.errors import InputError
from tests.support import bags
from tests.support.footage import DULL_RED, drawn, red_boxes, save_stills, save_video, square, still_library

BOX = square(100, 60, 40)


def opened(library):
    held = FootageLibrary.open(library)
    return held, {item.name: item for item in held.items}


@pytest.mark.parametrize("name", ["a.jpg", "a.heic"])
def test_boxes_follow_a_large_photo_that_was_saved_on_its_side(tmp_path, name):
    box, exif = square(600, 2200, 200), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    save_stills(tmp_path / "in", {})
    sideways = Image.fromarray(np.rot90(drawn([box], (800, 2560))))
    sideways.save(tmp_path / "in" / name, exif=exif.tobytes(), enc_params={"preset": "ultrafast"})
    (tmp_path / "in/faces.json").write_text(json.dumps([{"file": name, "faces": [box]}]))
    add_footage(tmp_path / "in" / name, tmp_path / "library")
    held, items = opened(tmp_path / "library")
    assert items[name].size == (640, 2048)
    assert items[name].faces == ((400, 1680, 560, 1840),)
    assert red_boxes(next(held.pictures(items[name], [0])))[0] == pytest.approx([400, 1680, 560, 1840], abs=2)


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
def test_a_rotated_video_of_varying_rate_comes_out_upright_and_on_time(tmp_path, red_finder, codec):
    times_ms = [*range(0, 1000, 25), *range(1000, 2001, 200)]
    upright = [drawn([square(30 + ms // 20, 60, 20)], (160, 240)) for ms in times_ms]
    sideways = [np.ascontiguousarray(np.rot90(picture)) for picture in upright]
    add_footage(save_video(tmp_path / "a.MOV", sideways, times_ms, -90, codec), tmp_path / "library")
    held, items = opened(tmp_path / "library")
    assert (items["a.MOV"].size, items["a.MOV"].rate_hz) == ((160, 240), 15)
    # Frames 7 and 22 are centred on 0.5 s and 1.5 s, when a player shows those of 0.5 s and 1.4 s.
    early, late = (red_boxes(picture)[0] for picture in held.pictures(items["a.MOV"], [7, 22]))
    assert early == pytest.approx(square(55, 60, 20), abs=2)
    assert late == pytest.approx(square(100, 60, 20), abs=2)


def test_an_hdr_video_is_converted_to_srgb(tmp_path, red_finder):
    grey = np.full((48, 64, 3), 128, np.uint8)
    grey[:, 32:] = 191
    add_footage(save_video(tmp_path / "hlg.mp4", [grey] * 3, transfer=18), tmp_path / "library")
    held, items = opened(tmp_path / "library")
    # HLG shows half its range as 51 nits, and three quarters as the paper white of 203.
    picture = next(held.pictures(items["hlg.mp4"], [0]))
    assert picture[24, [8, 56], 1].tolist() == pytest.approx([137, 255], abs=5)


def test_the_detector_labels_what_no_list_does_and_its_doubts_are_left_out(tmp_path, red_finder):
    folder = save_stills(tmp_path / "in", {"listed.png": [BOX]})
    Image.fromarray(drawn([square(400, 400, 200), square(900, 100, 80)], (1280, 960))).save(folder / "b.png")
    Image.fromarray(drawn([BOX], colour=DULL_RED)).save(folder / "doubt.png")
    imported = add_footage(folder, tmp_path / "library")
    _, items = opened(tmp_path / "library")
    assert {name: (item.labelled_by, item.faces) for name, item in items.items()} == {
        "listed.png": ("faces.json", (tuple(BOX),)),
        "b.png": ("yunet", ((300, 300, 500, 500),)),
    }
    assert "unsure" in imported.skipped["doubt.png"]
    assert json.loads((tmp_path / "library/footage.json").read_text())["labels"] == "model-labelled"


def test_damaged_files_are_named_and_the_rest_go_on(tmp_path, red_finder):
    folder = save_stills(tmp_path / "in", {"good.png": [BOX], "outside.png": [square(700, 60)]})
    whole = save_video(folder / "whole.mp4", [drawn([], (64, 48))] * 5).read_bytes()
    (folder / "cut.mp4").write_bytes(whole[: len(whole) // 2])
    (folder / "text.mov").write_text("not a video")
    (folder / "cut.png").write_bytes((folder / "good.png").read_bytes()[:200])
    (folder / "._good.png").write_bytes(b"a Mac's sidecar")
    shutil.copy(folder / "good.png", folder / "again.png")
    imported = add_footage(folder, tmp_path / "library")
    assert imported.added == ["good.png", "whole.mp4"]
    assert {name: reason.split(" (")[0].split(";")[0] for name, reason in imported.skipped.items()} == {
        "again.png": "a copy of good.png",
        "cut.mp4": "it holds no pictures",
        "text.mov": "a damaged or unfinished video",
        "cut.png": "cannot be read",
        "outside.png": "faces.json puts a face outside it",
    }
    assert imported.remarks == [
        "whole.mp4 shows no face, so it gives no episode; if nobody is in it, add it with --nobody"
    ]
    assert len(list((tmp_path / "library/media").iterdir())) == 3


def test_adding_again_restores_lost_files_and_takes_corrected_boxes(tmp_path):
    library = still_library(tmp_path, {"a.png": [BOX], "b.png": []})
    held, items = opened(library)
    held.paths(items["b.png"])[0].unlink()
    with pytest.raises(InputError, match=r"add b\.png again"):
        next(held.pictures(items["b.png"], [0]))
    corrected = [{"file": "a.png", "faces": [[1, 2, 30, 40]]}, {"file": "b.png", "faces": []}]
    (tmp_path / "pictures/faces.json").write_text(json.dumps([*corrected, {"file": "c.png", "faces": []}]))
    imported = add_footage(tmp_path / "pictures", library)
    assert (imported.added, imported.known) == (["b.png"], ["a.png"])
    assert imported.remarks == ["faces.json names c.png, which is not among the photos"]
    assert [item.faces for item in opened(library)[0].items] == [((1, 2, 30, 40),), ()]


def test_a_detector_that_cannot_be_loaded_loses_nothing(tmp_path):
    library = still_library(tmp_path, {"old.png": []})
    folder = save_stills(tmp_path / "more", {"new.png": [BOX]})
    save_video(folder / "clip.mp4", [drawn([], (64, 48))] * 5)
    (tmp_path / "model.onnx").write_text("not a model")
    with pytest.raises(RobotError, match="not a YuNet model"):
        add_footage(folder, library, tmp_path / "model.onnx")
    assert list(opened(library)[1]) == ["new.png", "old.png"]
    assert len(list((library / "media").iterdir())) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[{"file": "a.png", "faces": [[1, 2, 3]]}]', "entry 1, `faces`"),
        ('[{"file": "a.png", "faces": [[80, 40, 40, 40]]}]', "not a width and a height"),
        ('[{"file": "a.png", "faces": []}, {"file": "./a.png", "faces": [[1, 1, 9, 9]]}]', "twice"),
        ('{"a.png": []}', "the whole file"),
        ('[{"file": "a.png",', "not JSON"),
    ],
)
def test_a_bad_list_of_faces_is_refused_before_anything_is_written(tmp_path, text, cause):
    folder = save_stills(tmp_path / "in", {"a.png": [BOX]})
    (folder / "faces.json").write_text(text)
    with pytest.raises(InputError, match=cause):
        add_footage(folder, tmp_path / "library")
    assert not (tmp_path / "library").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_list_that_windows_saved_is_read(tmp_path, encoding):
    (tmp_path / "in").mkdir()
    (save_stills(tmp_path / "in/hall", {"Zoe\u0308.png": [BOX]}) / "faces.json").unlink()
    listed = json.dumps([{"file": "hall\\Zo\u00eb.png", "faces": [BOX]}], ensure_ascii=False)
    (tmp_path / "in/faces.json").write_text(listed, encoding)
    add_footage(tmp_path / "in", tmp_path / "library", tmp_path / "in/faces.json")
    assert opened(tmp_path / "library")[0].items[0].faces == (tuple(BOX),)


def test_other_folders_and_newer_libraries_are_left_alone(tmp_path):
    library, pictures = still_library(tmp_path, {"a.png": []}), tmp_path / "pictures"
    with pytest.raises(InputError, match="the order is PICTURES LIBRARY"):
        add_footage(library, pictures)
    with pytest.raises(InputError, match="holds other things"):
        add_footage(pictures, tmp_path)
    (library / "footage.json").write_text(newer := '{"version": 3, "shelves": []}')
    with pytest.raises(InputError, match="version 3"):
        add_footage(pictures, library)
    assert (library / "footage.json").read_text() == newer


def test_a_file_keeps_its_split_as_the_library_grows_unless_the_user_moves_it(tmp_path):
    stills = {f"{n:02}.png": [square(30 + n, 30, 20)] for n in range(10)}
    library = still_library(tmp_path, stills, (64, 64))
    still_library(tmp_path, {"0.png": [square(20, 20, 20)]} | stills, (64, 64))

    def held_out():
        return {name: item.split for name, item in opened(library)[1].items() if item.split != "train"}

    assert held_out() == {"04.png": "val", "09.png": "test"}
    add_footage(tmp_path / "pictures/04.png", library, split="train")
    add_footage(tmp_path / "pictures", library)
    assert held_out() == {"09.png": "test"}


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_bag_becomes_a_clip(tmp_path, red_finder, storage):
    (tmp_path / "in").mkdir()
    bags.record(tmp_path / "in/walk", storage)
    bags.record(tmp_path / "in/other", storage, topics={"/rear": (bags.raw, 3)})
    imported = add_footage(tmp_path / "in", tmp_path / "library", nobody=True)
    assert ["its image topics, for --topic: /rear" in why for why in imported.skipped.values()] == [True]
    held, (clip,) = opened(tmp_path / "library")[0], opened(tmp_path / "library")[0].items
    assert (clip.size, clip.rate_hz, clip.frames) == ((320, 240), 10, 5)
    assert [frame.mean() for frame in held.pictures(clip, [0, 4])] == pytest.approx([4.5, 84.5], abs=2.5)
    assert len(add_footage(tmp_path / "in/other", tmp_path / "library", topic="/rear").added) == 1
