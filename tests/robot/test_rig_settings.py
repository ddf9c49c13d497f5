"""The `rig:` setting, as the collector and the robot both read it."""

import numpy as np
import pytest

from ocelot.robot.config.parameters import ServoSettings, TrackerSettings
from ocelot.robot.config.rig_settings import load_rig, make_rig
from ocelot.robot.config.urdf import SHIPPED
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware.servo import ServoDriver
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.policies.tracker import error_rad
from ocelot.robot.views import fit
from ocelot.simulation.settings import load_settings
from ocelot_data.errors import InputError
from tests.support.rigs import RIG, WIDE

CLEAN = """rig:
  camera: {fov_deg: 102, size: [1280, 720], rate_hz: 30, height_m: 0.9}
  frame: [448, 252]
  tilt_deg: [-30, 60]
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ROBOT_RIG", raising=False)
    return tmp_path


@pytest.mark.parametrize(
    "typed",
    [
        CLEAN,
        CLEAN.replace("[1280, 720]", "1280x720").replace("[448, 252]", "448 × 252"),
        CLEAN.replace("  tilt_deg: [-30, 60]", "rig.tilt_deg: −30, 60\nepisodes: 5"),
        CLEAN.replace("30,", '"30",', 1) + "  pan_deg:\n  urdf:\n",
    ],
)
def test_the_collector_and_the_robot_read_the_same_rig_however_it_is_typed(folder, typed):
    (folder / "params.yaml").write_text(typed)
    assert load_rig() == load_settings().recipe.rig == WIDE


def test_the_robot_takes_the_file_that_is_named_and_otherwise_the_default_rig(folder, monkeypatch):
    assert load_rig() == RIG
    monkeypatch.setenv("ROBOT_RIG", "wide.yaml")
    with pytest.raises(RobotError, match=r"cannot read wide\.yaml"):
        load_rig()
    (folder / "wide.yaml").write_text(CLEAN)
    assert load_rig() == WIDE


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("rig: {fov_deg: 90}", "did you mean `rig.camera.fov_deg`"),
        ("camera: {fov_deg: 90}", "did you mean `rig.camera`"),
        ("rig.camera.fov_deg: 1.2", "`rig.camera.fov_deg` is 1.2"),
        ("rig.camera.rate_hz: 29.97", "`rig.camera.rate_hz` is 29.97"),
        ("rig.tilt_deg: [60, -30]", "about 0"),
        ("rig.frame: [8, 8]", "greater than or equal to 32"),
        ("rig.camera: {fov_deg: 150, size: [100, 400]}", "from top to bottom"),
        ("rig.urdf: none.urdf", "cannot read none.urdf"),
    ],
)
def test_a_bad_rig_is_refused_in_one_line(folder, typed, cause):
    (folder / "params.yaml").write_text(typed)
    for load in load_rig, load_settings:
        with pytest.raises((RobotError, InputError)) as refusal:
            load()
        assert cause in str(refusal.value) and "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [("rig.speed_rad_s: 1", "oracle.normal.cap"), ("rig.camera.height_m: 3", "room.height_m")],
)
def test_a_rig_that_the_other_settings_do_not_fit_is_refused(folder, typed, cause):
    (folder / "params.yaml").write_text(typed)
    with pytest.raises(InputError, match=cause):
        load_settings()


def urdf(folder, *changes):
    text = SHIPPED.read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    (folder / "mine.urdf").write_text(text)
    return "mine.urdf"


def test_a_urdf_gives_what_the_settings_leave_out(folder):
    """Its stand is 0.2 m high under a 0.7 m post, and its tilt axis points the other way."""
    name = urdf(
        folder,
        ('<parent link="world"/>', '<parent link="world"/><origin xyz="0 0 0.2"/>'),
        ('xyz="0 0 1.0"', 'xyz="0 0 0.7"'),
        ('xyz="0 1 0"', 'xyz="0 -1 0"'),
        ('"-0.7853981633974483" upper="0.7853981633974483"', '"-1.0472" upper="0.5236"'),
        ("1.085594794740473", "1.780236"),
        (">640<", ">1280<"),
        (">480<", ">720<"),
    )
    assert make_rig(urdf=name, frame=[448, 252], camera={"rate_hz": 30}) == WIDE


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</robot>", "", "no element found"),
        ('"tilt_joint"', '"neck"', "no joint named tilt_joint"),
        ('xyz="0 1 0"', 'xyz="1 0 0"', "does not turn about 0 1 0"),
        ('xyz="0 0 1.0"', 'xyz="0 0 1" rpy="3.14 0 0"', "pan_joint is rotated"),
        ('xyz="0 0 1.0"', 'xyz="0 0 ${height}"', "xacro"),
        ("<update_rate>15</update_rate>", "", "does not give `rig.camera.rate_hz`"),
    ],
)
def test_a_urdf_that_does_not_describe_such_a_rig_is_refused(folder, old, new, cause):
    with pytest.raises(RobotError, match=cause):
        make_rig(urdf=urdf(folder, (old, new)))


def test_the_robot_sees_aims_and_stops_by_its_rig():
    assert fit(np.zeros((480, 640, 3), np.uint8), WIDE).shape == (720, 1280, 3)
    assert np.degrees(error_rad(Detection(-0.5, 359.5, 50), WIDE)) == pytest.approx((51, 0))
    tilt = ServoDriver(ServoSettings(), WIDE).joints[1]
    assert np.degrees([tilt.lower, tilt.upper]) == pytest.approx([-30, 45])  # the servo's own limit is 45°
    Pilot(TrackerSettings(kp_pan=20), WIDE)
    with pytest.raises(RobotError, match="allows 15 at most"):
        Pilot(TrackerSettings(kp_pan=20), RIG)
