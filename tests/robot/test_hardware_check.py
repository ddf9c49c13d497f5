"""The hardware check on rigs that are built wrongly, each in one way."""

import numpy as np
import pytest

from ocelot.robot.config.parameters import CameraSettings, ServoSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import check
from ocelot.robot.hardware.head import Head
from tests.support.bench import Room, joint_pos
from tests.support.rigs import RIG

pytestmark = pytest.mark.usefixtures("no_waiting")
SWAPPED = {"pan": {"channel": 1, "centre_deg": 135}, "tilt": {"channel": 0, "centre_deg": 90, "min_deg": 0}}


@pytest.fixture
def run(chip, monkeypatch):
    def run(servo=None, **build):
        def views(*_):
            room = Room((2.0, 0.3, 1.0))
            while True:
                if any(
                    velocity := np.subtract(joint_pos(chip, **build), room.seen.joint_pos).round(6) / RIG.dt
                ):
                    room.step(tuple(velocity))
                yield room.seen.frame

        monkeypatch.setattr("ocelot.robot.hardware.sources.views", views)
        findings = check.findings(CameraSettings(), ServoSettings().changed(servo or {}), RIG)
        return {finding.part: finding.text for finding in findings if not finding.ok}

    return run


def test_a_sound_rig_passes_and_is_left_centred_with_no_pulses(run, chip):
    assert run() == {}
    assert joint_pos(chip) == pytest.approx((0, 0), abs=0.012)
    assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)


@pytest.mark.parametrize(
    ("build", "faults"),
    [
        ({"gains": (1, -1)}, {"tilt": "wrong way"}),
        ({"gains": (0, 0)}, {"pan": "5 V", "tilt": "5 V"}),
        ({"gains": (0.55, 1.5)}, {"pan": "widen", "tilt": "narrow"}),
        ({"channels": (5, 1)}, {"pan": "pan.channel"}),
        ({"servo": SWAPPED}, {"pan": "swap", "tilt": "swap"}),
        ({"servo": {"i2c_bus": 3}}, {"PCA9685": "raspi-config"}),
        ({"servo": {"i2c_address": 0x41}}, {"PCA9685": "nothing at 0x41, but 0x40 answered"}),
    ],
)
def test_it_says_what_is_wrong(run, build, faults):
    found = run(**build)
    assert found.keys() == faults.keys()
    assert all(words in found[part] for part, words in faults.items())


def test_a_loose_wire_is_named(run, chip):
    chip.unplug()
    assert "SDA" in run()["PCA9685"]


def test_it_moves_nothing_under_the_emergency_stop(run, chip):
    head = Head(ServoSettings(), RIG)
    head.emergency_stop()
    head.close()
    assert "emergency stop" in run()["PCA9685"]
    assert not any(chip.last_pulses_us)


def test_without_a_camera_it_still_sweeps_and_exits_1(chip, monkeypatch, capsys):
    def views(*_):
        raise RobotError("no camera is connected")

    monkeypatch.setattr("ocelot.robot.hardware.sources.views", views)
    assert check.main() == 1
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "FAIL  camera: no camera is connected"
    assert lines[2] == "ok    pan: swept, unwatched: it should have looked left, then right"
