"""The two servos, through ServoKit on a PCA9685."""

import math
import os
from typing import Any

from ocelot.robot.config.parameters import Calibration, ServoSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.rig import Joint, Pair, Rig


def open_bus(number: int) -> Any:
    """Open `/dev/i2c-N` as a bus object for ServoKit."""
    # Blinka cannot detect a Pi from inside a container, but only its GPIO support needs to. Configured as a
    # generic Linux PC, it needs nothing but the I2C device.
    os.environ.update(
        BLINKA_FORCEBOARD="GENERIC_LINUX_PC", BLINKA_FORCECHIP="GENERIC_X86", BLINKA_SKIP_DEPENDENCY_CHECK="1"
    )
    from adafruit_blinka import Lockable
    from adafruit_blinka.microcontroller.generic_linux.i2c import I2C

    class Bus(I2C, Lockable):
        pass

    try:
        return Bus(number)
    except PermissionError as error:
        raise RobotError(f"no permission to open /dev/i2c-{number}; join the i2c group") from error
    except (RuntimeError, OSError) as error:
        raise RobotError(
            f"/dev/i2c-{number} is missing; turn I2C on with `sudo raspi-config nonint do_i2c 0`"
        ) from error


def reach(calibration: Calibration, joint: Joint) -> Joint:
    """Return the joint with its range narrowed to the servo's calibrated limits."""
    lower, upper = sorted(
        calibration.direction * math.radians(limit - calibration.centre_deg)
        for limit in (calibration.min_deg, calibration.max_deg)
    )
    return Joint(joint.name, joint.clamp(lower), joint.clamp(upper), joint.max_velocity)


class ServoDriver:
    """Connects when first used, and again after every fault, which it raises as a `RobotError`."""

    def __init__(self, settings: ServoSettings, rig: Rig) -> None:
        self.settings = settings
        self.joints = reach(settings.pan, rig.joints[0]), reach(settings.tilt, rig.joints[1])
        self._calibrations = settings.pan, settings.tilt
        self._servos: list[Any] = []
        self._driven = False

    def move(self, joint_pos: Pair | None) -> None:
        """Hold these joint angles, or with None stop the pulses."""
        try:
            # A stalled servo can brown out the PCA9685, which restarts asleep with its outputs off.
            if not self._servos or (self._driven and self._servos[0].fraction is None):
                self._servos = self._connect()
            for axis, (servo, calibration) in enumerate(zip(self._servos, self._calibrations, strict=True)):
                servo.angle = None if joint_pos is None else _degrees(calibration, joint_pos[axis])
            self._driven = joint_pos is not None
        except (OSError, ValueError) as error:
            self._servos = []
            raise RobotError(
                f"no answer from the PCA9685 at {self.settings.i2c_address:#x} ({error}); "
                "check its SDA, SCL, VCC and ground wires"
            ) from error

    def _connect(self) -> list[Any]:
        bus = open_bus(self.settings.i2c_bus)
        from adafruit_servokit import ServoKit  # Must follow `open_bus`, which configures Blinka.

        kit = ServoKit(channels=16, i2c=bus, address=self.settings.i2c_address)
        for calibration in self._calibrations:
            servo = kit.servo[calibration.channel]
            servo.set_pulse_width_range(calibration.min_pulse_us, calibration.max_pulse_us)
        return [kit.servo[calibration.channel] for calibration in self._calibrations]


def _degrees(calibration: Calibration, angle_rad: float) -> float:
    degrees = calibration.centre_deg + calibration.direction * math.degrees(angle_rad)
    return min(max(degrees, calibration.min_deg), calibration.max_deg)
