import pytest

from robot import settings
from robot.errors import RobotError
from robot.network import ros_environment
from robot.settings import CameraSettings, ServoSettings, TrackerSettings, load


def loaded(tmp_path, model, text, encoding="utf-8"):
    (tmp_path / "robot.yaml").write_text(text, encoding)
    return load(model, tmp_path / "robot.yaml")


@pytest.mark.parametrize("model", settings.NODES)
def test_the_shipped_file_holds_the_defaults_that_the_simulator_evaluates(model):
    assert load(model, settings.PARAMS) == model()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "servo_node:\r\n  ros__parameters:\r\n    tilt:\r\n      centre_deg: 140  # °\r\n",
        "/servo_node: {ros__parameters: {tilt.centre_deg: '140', use_sim_time: false}}",
        "tracker_node:\n  ros__parameters:\nservo_node:\n  tilt: {centre_deg: 140.0}",
    ],
)
def test_a_partial_file_keeps_the_other_defaults(tmp_path, text, encoding):
    tilt = loaded(tmp_path, ServoSettings, text, encoding).tilt
    assert (tilt.centre_deg, tilt.channel, tilt.min_deg) == (140, 1, 90)


@pytest.mark.parametrize(
    ("model", "text", "message"),
    [
        (TrackerSettings, "traker_node: {kp_pan: 1}", "traker_node is not a node; use tracker_node"),
        (TrackerSettings, "tracker_node: {kp_pna: 1}", "kp_pna is not a parameter; use kp_pan"),
        (TrackerSettings, "tracker_node:\n  kp_pan: 2,5", "kp_pan is '2,5'"),
        (TrackerSettings, "tracker_node: {kp_pan: .nan}", "kp_pan is nan"),
        (TrackerSettings, "tracker_node: {deadband: 20}", "deadband is 20"),
        (TrackerSettings, "tracker_node: {policy: 'os:abort'}", "give haar or"),
        (TrackerSettings, "tracker_node:\n  kp_pan: 1\n  kp_pan: 2", "line 3 .* duplicate key"),
        (TrackerSettings, "tracker_node:\n\tkp_pan: 1", "line 2 is not valid YAML"),
        (TrackerSettings, "- kp_pan", "must map"),
        (ServoSettings, "", "must map"),  # a lost calibration must not fall back to the full travel
        (ServoSettings, "servo_node: {tilt: {centre_deg: 80}}", "tilt: centre_deg 80 must lie between"),
        (ServoSettings, "servo_node: {tilt: {channel: 0}}", "both 0"),
        (ServoSettings, "servo_node: {pan: {direction: 0}}", "pan.direction is 0"),
        (ServoSettings, "servo_node: {i2c_address: 40}", "i2c_address is 40: give 0x40"),
        (CameraSettings, "camera_node: {source: nothing.mp4}", "a video file that exists"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_fault(tmp_path, model, text, message):
    with pytest.raises(RobotError, match=message) as refusal:
        loaded(tmp_path, model, text)
    assert "robot.yaml" in str(refusal.value) and "\n" not in str(refusal.value)


def test_a_usb_camera_may_be_named_by_number():
    assert CameraSettings().changed({"source": 2}).source == "/dev/video2"


@pytest.mark.parametrize(("value", "profile"), [("", "loopback"), ("lna", "loopback"), ("lan", "lan")])
def test_only_the_word_lan_opens_the_network(monkeypatch, value, profile):
    monkeypatch.setenv("ROS_NETWORK", value)
    assert ros_environment()["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(
        settings.PARAMS.parent / f"dds/{profile}.xml"
    )
