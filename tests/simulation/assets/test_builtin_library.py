import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from ocelot.simulation.following.assets import builtin_folder, open_library
from ocelot.simulation.following.assets.builtin.__main__ import draw
from ocelot.simulation.following.world.scene import card_image
from ocelot_data.errors import InputError

SPLITS = ("train", "val", "test")


@pytest.fixture(scope="module")
def library():
    return open_library(["builtin"])


def test_every_kind_is_split_eight_one_one(library):
    totals = {"face": 660, "body": 140, "background": 240, "floor": 40, "ceiling": 40}
    for kind, total in (totals | {"distractor": 120, "furniture": 160}).items():
        assert [len(library.pool(kind, split)) * 10 for split in SPLITS] == [8 * total, total, total]


@pytest.mark.parametrize("split", SPLITS)
def test_each_third_of_the_skin_tones_has_every_pose_and_the_same_share_of_attributes(library, split):
    for third in range(3):
        faces = [face for face in library.pool("face", split) if int(face.notes["skin_tone"] * 3) == third]
        assert {face.notes["pose"] for face in faces} == {"frontal", "three-quarter", "profile"}
        for key in "hat", "glasses", "beard":
            counts = Counter(face.attributes.get(key) for face in faces)
            assert counts[True] / len(faces) == pytest.approx(3 / 11) and counts[False] > counts[True]


def test_cards_have_a_clear_border_and_a_solid_face_in_the_box(library):
    for asset in library.assets.values():
        if asset.kind not in ("face", "distractor"):
            continue
        alpha = card_image(library.path(asset.id))[..., 3]
        assert alpha.shape[::-1] == asset.size and max(asset.size) <= (276 if asset.box else 256)
        assert alpha[2:-2, 2:-2].sum() == alpha.sum() > 0
        if asset.box:
            x0, y0, x1, y1 = np.round(asset.box).astype(int)
            assert y1 - y0 == 100 and alpha[y0:y1, x0:x1].mean() > 0.8 * 255


def test_the_noted_skin_tone_is_the_one_at_the_aim_point(library):
    faces = library.pool("face", "train")
    lightness = []
    for face in faces:
        x, y = np.round(np.add(face.box[:2], face.box[2:]) / 2).astype(int)
        lightness.append(np.median(card_image(library.path(face.id))[y + 4 : y + 12, x - 12 : x + 12, 0]))
    assert np.corrcoef(lightness, [face.notes["skin_tone"] for face in faces])[0, 1] < -0.7


@pytest.mark.parametrize("series", range(10))
def test_drawing_an_asset_again_gives_the_same_bytes(library, tmp_path, series):
    asset = draw(tmp_path, series, 7)
    assert asset == library.assets[asset.id]
    assert (tmp_path / asset.file).read_bytes() == library.path(asset.id).read_bytes()


def test_opening_the_cached_library_loads_no_drawing_code(library):
    code = (
        "import sys; from ocelot.simulation.following.assets import open_library; open_library(['builtin']);"
        "sys.exit('ocelot.simulation.following.assets.builtin' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path / "file"))
    with pytest.raises(InputError, match="OCELOT_CACHE"):
        builtin_folder()


@pytest.mark.real
def test_processes_that_start_together_over_a_killed_draft_get_one_whole_library(
    library, tmp_path, monkeypatch
):
    name = builtin_folder().name
    (tmp_path / f"{name}.partial").mkdir()
    (tmp_path / f"{name}.partial/leftover").touch()
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path))
    code = (
        "from ocelot.simulation.following.assets import open_library; print(open_library(['builtin']).digest)"
    )
    racers = [
        subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(3)
    ]
    assert {racer.communicate()[0].strip() for racer in racers} == {library.digest}
    assert {path.name for path in tmp_path.iterdir()} == {name, "builtin.lock"}
    assert not (tmp_path / name / "leftover").exists()


@pytest.mark.parametrize("victim", ["library.json", "faces/*.png"])
def test_a_cut_file_in_the_cache_is_drawn_again(library, tmp_path, monkeypatch, victim):
    """Drawing is tested above, and takes seconds, so a copy stands in for it."""
    whole = builtin_folder()
    cut = next(shutil.copytree(whole, tmp_path / whole.name).glob(victim))
    content = cut.read_bytes()
    cut.write_bytes(content[:1000])
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path))
    monkeypatch.setattr("subprocess.run", lambda command, **_: shutil.copytree(whole, command[-1]))
    assert open_library(["builtin"]).digest == library.digest and cut.read_bytes() == content
