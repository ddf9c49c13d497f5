"""The head's safety, read from the PCA9685's registers under the real ServoKit."""

import errno
import math
import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ocelot.robot.config.parameters import ServoSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware.head import Head
from tests.support.bench import sg90_deg
from tests.support.rigs import RIG

pytestmark = pytest.mark.usefixtures("no_waiting")
TICK = 1 / 30


def degrees(chip):
    return tuple(None if (pulse := chip.pulse_us(n)) is None else sg90_deg(pulse) for n in (0, 1))


def about(pan, tilt):
    """A count of the chip is 0.46°."""
    return pytest.approx((pan, tilt), abs=0.6)


class Driver:
    def __init__(self, **changes):
        self.head, self.now = Head(ServoSettings().changed(changes), RIG), 0.0
        self.head.step(self.now)

    def run(self, seconds, velocity=None):
        for _ in range(round(seconds / TICK)):
            if velocity:
                self.head.command(velocity, self.now)
            self.now += TICK
            self.head.step(self.now)


def test_starts_at_the_centre_with_50_hz_pulses(chip):
    Driver()
    assert (chip.pulse_us(0), chip.pulse_us(1)) == pytest.approx((1450, 1925), abs=6)
    assert chip.rate_hz == pytest.approx(50, abs=0.2)
    assert [chip.pulse_us(channel) for channel in range(2, 16)] == [None] * 14


def test_velocities_are_radians_a_second(chip):
    driver = Driver()
    driver.run(1, (0.5, -0.25))
    assert degrees(chip) == about(90 + 28.65, 135 - 14.32)
    assert driver.head.joint_pos == pytest.approx((0.5, -0.25))


def test_each_servo_has_its_own_channel_centre_direction_and_pulses(chip):
    pan = {"channel": 7, "centre_deg": 100, "direction": -1, "min_pulse_us": 600, "max_pulse_us": 2400}
    Driver(pan=pan).run(1, (math.radians(30), 0))
    assert (chip.pulse_us(7), chip.pulse_us(1)) == pytest.approx((600 + 70 * 10, 1925), abs=6)
    assert chip.pulse_us(0) is None


def test_stops_at_the_limits_and_leaves_them_at_once(chip):
    driver = Driver(pan={"max_deg": 120})
    driver.run(2, (2, -2))
    assert degrees(chip) == about(120, 90)
    driver.run(0.2, (-math.radians(50), math.radians(50)))
    assert degrees(chip) == about(110, 100)


def test_stops_a_quarter_second_after_the_last_command(chip):
    driver = Driver()
    driver.head.command((1.0, 0.0), driver.now)
    driver.run(2)
    assert 90 + math.degrees(0.2) < degrees(chip)[0] <= 90 + math.degrees(0.25)


@pytest.mark.parametrize("bad", [(math.nan, 1.0), (1.0, math.inf), (-math.inf, math.nan)])
def test_non_finite_commands_neither_move_it_nor_keep_an_old_one_alive(chip, bad):
    driver = Driver()
    driver.head.command((0.0, 1.0), driver.now)
    driver.run(2, bad)
    assert degrees(chip) == about(90, 135 + math.degrees(7 * TICK))


def test_a_stalled_process_does_not_leap(chip):
    driver = Driver()
    driver.head.command((1.0, 0.0), 10.0)
    driver.head.step(10.0)
    assert degrees(chip) == about(90 + 5.73, 135)


@pytest.mark.parametrize("transfers", [1, 2, 5, 20])
def test_carries_on_from_where_it_was_after_bus_errors(chip, transfers):
    driver, faults = Driver(), 0
    chip.glitch(transfers)
    for _ in range(30):
        try:
            driver.run(TICK, (0.5, 0))
        except RobotError as error:
            assert "no answer from the PCA9685 at 0x40" in str(error)
            faults += 1
    assert 0 < faults <= transfers
    assert degrees(chip) == about(90 + math.degrees(0.5 * (30 - faults) * TICK), 135)


def test_wakes_a_chip_that_a_brown_out_has_reset(chip):
    driver = Driver()
    driver.run(1, (0.5, 0))
    chip.power_on()
    driver.run(TICK, (0, 0))
    assert degrees(chip) == about(118.65, 135)


def test_the_emergency_stop_cuts_the_pulses_until_released(chip):
    driver = Driver()
    driver.run(1, (0.5, 0))
    driver.head.emergency_stop()
    assert degrees(chip) == (None, None)
    driver.run(1, (0.5, 0.5))
    assert degrees(chip) == (None, None)
    driver.head.release()
    driver.run(1)
    assert degrees(chip) == about(118.65, 135)


def test_an_emergency_stop_during_a_bus_fault_still_takes_hold(chip):
    driver = Driver()
    chip.glitch(1)
    with pytest.raises(RobotError):
        driver.head.emergency_stop()
    driver.run(TICK, (1, 1))
    assert degrees(chip) == (None, None)


def test_the_emergency_stop_forbids_centring_and_outlasts_a_restart(chip):
    driver = Driver()
    driver.run(1, (0.5, 0))
    driver.head.emergency_stop()
    driver.head.close()
    Driver().run(1, (1, 1))
    assert degrees(chip) == (None, None)
    assert sg90_deg(chip.last_pulses_us[0]) == pytest.approx(118.65, abs=0.6)


def test_closing_centres_gently_through_a_bus_error_then_cuts_the_pulses(chip, monkeypatch):
    driver, path = Driver(), []
    driver.run(2, (2, 2))
    monkeypatch.setattr("time.sleep", lambda _: path.append(sg90_deg(chip.last_pulses_us[0])))
    chip.glitch(3)
    driver.head.close()
    assert tuple(sg90_deg(pulse) for pulse in chip.last_pulses_us[:2]) == about(90, 135)
    assert degrees(chip) == (None, None)
    assert max(a - b for a, b in zip([180, *path], path, strict=False)) < math.degrees(1.5 * TICK) + 0.6


def test_new_settings_swing_no_shaft_and_leave_no_channel_on(chip):
    driver = Driver()
    driver.run(1, (0.5, 0))
    driver.head.configure(ServoSettings().changed({"pan.direction": -1, "tilt.channel": 2}))
    driver.run(TICK, (0, 0))
    assert sg90_deg(chip.pulse_us(0)) == pytest.approx(118.65, abs=0.6)
    assert (chip.pulse_us(1), chip.pulse_us(2)) == (None, pytest.approx(1925, abs=6))


def test_two_programs_cannot_drive_the_servos_at_once(chip):
    first = Driver()
    with pytest.raises(RobotError, match="in use"):
        Driver()
    first.head.close()
    Driver()


@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS])
def test_a_disk_without_file_locks_is_named(chip, monkeypatch, number):
    def flock(*_):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr("fcntl.flock", flock)
    with pytest.raises(RobotError, match=r"^cannot lock .*servo\.lock .*file locks$"):
        Driver()


@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(st.floats(), st.floats(), st.floats(-1, 5)), max_size=25))
def test_no_commands_or_clock_drive_a_servo_past_its_limits(chip, steps):
    head, now = (
        Head(ServoSettings().changed({"pan.min_deg": 70, "pan.max_deg": 100, "tilt.direction": -1}), RIG),
        0.0,
    )
    try:
        for pan, tilt, gap in steps:
            now += gap
            head.command((pan, tilt), now)
            head.step(now)
            pan_deg, tilt_deg = degrees(chip)
            assert 69.4 <= pan_deg <= 100 and 89.4 <= tilt_deg <= 180
    finally:
        head.close()
