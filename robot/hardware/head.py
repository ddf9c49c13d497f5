"""The pan-tilt head: turns velocity commands into servo angles, safely."""

import fcntl
import math
import time
from contextlib import suppress

from ocelot.robot.config.parameters import ServoSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware.command_timeout import CommandTimeout
from ocelot.robot.hardware.servo import ServoDriver
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.robot.state import state_path

PERIOD_S = 1 / 30
GLIDE_RAD_S = 1.5
SETTLE_S = 0.3
"""Time for a servo to arrive after its last new angle."""

_LONGEST_STEP_S = 3 * PERIOD_S  # Stops the head from jumping after the process stalls.
_CLOSING_S = 5.0  # Shorter than the 10 s that Docker waits before it kills the process.


class Head:
    """Starts at the centre. The angles are the commanded ones, since an SG90 reports nothing."""

    def __init__(self, settings: ServoSettings, rig: Rig) -> None:
        self.rig = rig
        self.joint_pos, self.joint_vel = STILL, STILL
        self.servos = ServoDriver(settings, self.rig)
        self._timeout = CommandTimeout()
        self._stepped = math.inf
        self._lock = state_path("servo.lock").open("w")
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            self._lock.close()
            raise RobotError(
                "the servos are in use; stop the robot first with `docker compose down`"
            ) from None
        except OSError as error:
            self._lock.close()
            raise RobotError(
                f"cannot lock {self._lock.name} ({error.strerror}); "
                "set ROBOT_STATE to a folder on a disk that has file locks"
            ) from None
        # Stored as a file, so that neither a crash nor a reboot releases the emergency stop.
        self._latch = state_path("emergency-stop")
        self.stopped = self._latch.exists()

    def configure(self, settings: ServoSettings) -> None:
        old = self.servos.settings
        if _wiring(settings) != _wiring(old):
            with suppress(RobotError):  # the old wiring may well be wrong
                self.servos.move(None)
        self.servos = ServoDriver(settings, self.rig)
        # Changing `direction` flips the angle's sign. Flip the stored angle too, so the shaft stays put.
        self.joint_pos = (
            self.servos.joints[0].clamp(self.joint_pos[0] * old.pan.direction * settings.pan.direction),
            self.servos.joints[1].clamp(self.joint_pos[1] * old.tilt.direction * settings.tilt.direction),
        )

    def command(self, velocity: Pair, now: float) -> None:
        if not self.stopped:
            self._timeout.command(velocity, now)

    def step(self, now: float) -> None:
        """Integrate the command up to `now`. After a bus fault, which is raised, the angles are unchanged."""
        dt, self._stepped = min(now - self._stepped, _LONGEST_STEP_S), now
        self._advance(self._timeout.velocity(now) if dt > 0 else STILL, dt if dt > 0 else PERIOD_S)

    def emergency_stop(self) -> None:
        """Cut the pulses, so that the servos go limp, until `release`."""
        self.stopped, self._timeout = True, CommandTimeout()
        try:
            self.servos.move(None)
        finally:
            self._latch.touch()

    def release(self) -> None:
        self._latch.unlink(missing_ok=True)
        self.stopped = False

    def glide(self, goal: Pair) -> None:
        """Move slowly to `goal`, clamped to the limits, and wait for the servos to settle."""
        goal_pan, goal_tilt = (
            joint.clamp(angle) for joint, angle in zip(self.servos.joints, goal, strict=True)
        )
        steps = math.ceil(math.dist((goal_pan, goal_tilt), self.joint_pos) / GLIDE_RAD_S / PERIOD_S)
        for left in range(steps + 1, 0, -1):
            seconds, (pan, tilt) = left * PERIOD_S, self.joint_pos
            self._advance(((goal_pan - pan) / seconds, (goal_tilt - tilt) / seconds), PERIOD_S)
            time.sleep(PERIOD_S)
        time.sleep(SETTLE_S)

    def close(self, patience_s: float = _CLOSING_S) -> None:
        """Centre, unless the emergency stop is on, then cut the pulses. Tries again after a bus fault."""
        deadline = time.monotonic() + patience_s
        with self._lock:
            while True:
                try:
                    if not self.stopped:
                        self.glide((0.0, 0.0))
                    return self.servos.move(None)
                except RobotError:
                    if time.monotonic() >= deadline:
                        raise
                    time.sleep(PERIOD_S)

    def _advance(self, velocity: Pair, dt: float) -> None:
        self.joint_vel = STILL
        if self.stopped:
            self.servos.move(None)
            return
        pan_vel, tilt_vel = (
            joint.admissible(angle, wanted, dt)
            for joint, angle, wanted in zip(self.servos.joints, self.joint_pos, velocity, strict=True)
        )
        joint_pos = self.joint_pos[0] + pan_vel * dt, self.joint_pos[1] + tilt_vel * dt
        self.servos.move(joint_pos)
        self.joint_pos, self.joint_vel = joint_pos, (pan_vel, tilt_vel)


def _wiring(settings: ServoSettings) -> tuple[int, ...]:
    return settings.i2c_bus, settings.i2c_address, settings.pan.channel, settings.tilt.channel
