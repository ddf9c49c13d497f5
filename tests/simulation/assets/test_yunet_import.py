"""`assets add --detector`."""

import numpy as np
import pytest
from typer.testing import CliRunner

from ocelot.flows.cli.assets import app
from ocelot.robot.errors import RobotError
from ocelot.simulation.following.assets.importer.importing import add_photos
from ocelot.simulation.following.assets.importer.yunet_finding import YuNetFinder
from tests.support.outside import outside
from tests.support.photos import portrait, room, save_portraits, with_person


def test_a_bad_detector_stops_the_import_before_a_library_is_made(tmp_path):
    arguments = [
        "assets",
        "add",
        save_portraits(tmp_path / "in", [0]),
        tmp_path / "lib",
        "--detector",
        "no.onnx",
    ]
    with pytest.raises(RobotError, match="cannot read the detector"):
        CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert not (tmp_path / "lib").exists()


@pytest.mark.real
@pytest.mark.parametrize("scale", [1, 12])
def test_the_box_is_the_one_that_the_person_was_drawn_with(scale):
    finder = YuNetFinder(outside("real/yunet.onnx"))
    for number in range(5):
        photo, box = portrait(number)
        photo = photo.convert("RGB").resize((photo.width * scale, photo.height * scale))
        ((found, sure),) = finder.faces(np.array(photo)).items()
        assert sure
        assert np.divide(found, scale) == pytest.approx(box, abs=8)


@pytest.mark.real
def test_a_target_is_one_face_towards_the_camera_and_a_wall_has_none(tmp_path):
    empty, detector = room().convert("RGB"), str(outside("real/yunet.onnx"))
    one = with_person(empty, 0, 90, (150, 180))
    photos = {
        "empty": empty,
        "one": one,
        "two": with_person(one, 1, 60, (380, 180)),
        "profile": with_person(empty, 1, 90, (250, 180), "profile"),
    }
    (tmp_path / "in").mkdir()
    for name, photo in photos.items():
        photo.save(tmp_path / f"in/{name}.png")
    faces = add_photos(tmp_path / "in", tmp_path / "lib", detector=detector)
    assert [asset.notes["photo"] for asset in faces.added] == ["one.png"]
    assert faces.skipped["two.png"].startswith("2 faces")
    walls = add_photos(tmp_path / "in", tmp_path / "lib", "background", detector=detector)
    assert [asset.notes["photo"] for asset in walls.added] == ["empty.png"]
