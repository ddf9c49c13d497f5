import re

import pytest

from ocelot.robot.config import parameters as settings
from ocelot.robot.config.parameters import CameraSettings, ServoSettings, TrackerSettings, load
from ocelot.robot.errors import RobotError
from ocelot.robot.network.launch import ros_environment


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
        (TrackerSettings, "tracker_node:\n  kp_pan: 1\n  kp_pan: 2", "line 3: found duplicate key"),
        (TrackerSettings, "tracker_node:\n\tkp_pan: 1", "line 2: found character"),
        (TrackerSettings, "- kp_pan", "must map"),
        (ServoSettings, "", "must map"),  # a lost calibration must not fall back to the full travel
        (ServoSettings, "servo_node: {tilt: {centre_deg: 80}}", "tilt: centre_deg 80 must lie between"),
        (ServoSettings, "servo_node: {tilt: {channel: 0}}", "both 0"),
        (ServoSettings, "servo_node: {pan: {direction: 0}}", "pan.direction is 0"),
        (ServoSettings, "servo_node: {i2c_address: 40}", "i2c_address is 40: give 0x40"),
        (ServoSettings, "servo_node: {pan: {max_pulse_us: 2.400}}", "'2.400': that is ambiguous"),
        (TrackerSettings, "tracker_node: {min_neighbors: 10.000}", "'10.000': that is ambiguous"),
        (CameraSettings, f"camera_node: {{source: {'x' * 300}}}", "a video file that exists"),
        (CameraSettings, "camera_node: {source: nothing.mp4}", "a video file that exists"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_fault(tmp_path, model, text, message):
    with pytest.raises(RobotError, match=message) as refusal:
        loaded(tmp_path, model, text)
    assert "robot.yaml" in str(refusal.value) and "\n" not in str(refusal.value)


def repeated(form, levels, times):
    """Anchors that each hold the one before, several times over."""
    lines = [f"a{n}: &a{n} " + form % ",".join([f"*a{n - 1}"] * times) for n in range(1, levels)]
    return "\n".join(["a0: &a0 {x: 1}", *lines])


UNREADABLE = {
    "alias bomb": (repeated("[%s]", 7, 9), "line 5: found over 10,000 values"),
    "merge bomb": (repeated("{<<: [%s]}", 6, 9), "line 5: found over 10,000 values"),
    "text bomb": ("a: &a " + "x" * 4000 + "\nb: [" + "*a," * 5000 + "]", "line 2: found over 10,000 values"),
    "two-line name": ('"a\\nb": 1', "a b is not a node"),
    "alias chain": (repeated("[%s]", 50, 1), "line 20: found values nested over 20 deep"),
    "alias loop": ("tracker_node: &a {b: *a}", "line 1: found an alias inside"),
    "brackets": ("tracker_node: " + "[" * 2000 + "]" * 2000, "line 1: found values nested"),
    "dashes": ("- " * 2000, "line 1: found values nested"),
    "long list": ("tracker_node: [" + "1," * 20_000 + "]", "line 1: found over 10,000 values"),
    "digits": ("tracker_node:\n  kp_pan: " + "9" * 5000, "line 2: found a value of over 4,096 characters"),
    "hex digits": ("tracker_node:\n  kp_pan: 0x" + "f" * 4000, "line 2: found a number of over 100 digits"),
    "no digits": ("tracker_node:\n  kp_pan: 0x_", "line 2: found a value that is not a valid int"),
    "wrong tag": ("tracker_node:\n  enabled: !!bool maybe", "line 2: found a value that is not a valid bool"),
    "other tag": ("tracker_node: !!omap [a: 1, a: 2]", "line 1: found the tag omap"),
    "list as key": ("[[a]]: 1", "line 1: "),
    "escape": ('tracker_node:\n  command: "C:\\UFFFFFFFF"', "line 2: found an escape"),
    "version": ("%YAML 1.9\n---\na: 1", "line 1: found an escape or a directive"),
    "two-line duplicate": ('a: "1\\n2"\na: 3', "line 2: found duplicate key"),
    "large": ("#" * 1_000_001, "over 1,000,000 bytes"),
    "cp1252": ("# é", "not UTF-8"),
}


@pytest.mark.parametrize("kind", UNREADABLE)
def test_a_file_that_is_costly_or_impossible_to_build_is_refused_in_one_short_line(tmp_path, kind):
    text, message = UNREADABLE[kind]
    with pytest.raises(RobotError, match=message) as refusal:
        loaded(tmp_path, TrackerSettings, text, "cp1252")
    assert re.fullmatch(r".*robot\.yaml.{10,200}", str(refusal.value))


@pytest.mark.filterwarnings("error")
def test_anchors_aliases_and_merge_keys_work(tmp_path):
    text = """servo_node:
      pan: &servo {min_pulse_us: &n 600, max_pulse_us: &n 2300}
      tilt: {<<: *servo, min_pulse_us: 700}
      i2c_bus: *n"""
    servo = loaded(tmp_path, ServoSettings, text)
    assert (servo.tilt.min_pulse_us, servo.tilt.max_pulse_us, servo.i2c_bus) == (700, 2300, 2300)


@pytest.mark.parametrize("text", ["2027-01-02", "2027-13-45", "10.000", "="])
def test_a_date_or_a_number_with_three_decimals_stays_as_typed(tmp_path, text):
    tracker = loaded(
        tmp_path, TrackerSettings, f"tracker_node: {{command: {text}, kp_pan: 2.500, min_neighbors: 10.0}}"
    )
    assert (tracker.command, tracker.kp_pan, tracker.min_neighbors) == (text, 2.5, 10)


def test_a_choice_may_be_typed_in_capitals():
    assert CameraSettings().changed({"source": "PiCamera"}) == CameraSettings()
    assert TrackerSettings().changed({"policy": "Haar"}) == TrackerSettings()


def test_a_usb_camera_may_be_named_by_number():
    assert CameraSettings().changed({"source": 2}).source == "/dev/video2"


@pytest.mark.parametrize(("value", "profile"), [("", "loopback"), ("lna", "loopback"), ("lan", "lan")])
def test_only_the_word_lan_opens_the_network(monkeypatch, value, profile):
    monkeypatch.setenv("ROS_NETWORK", value)
    assert ros_environment()["FASTRTPS_DEFAULT_PROFILES_FILE"] == str(
        settings.PARAMS.parent / f"dds/{profile}.xml"
    )
