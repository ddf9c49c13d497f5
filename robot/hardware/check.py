"""The hardware check. It moves each servo and measures the motion in the picture, without ROS."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice

import cv2
import numpy as np

from ocelot.robot.config import parameters
from ocelot.robot.config.rig_settings import load_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import sources
from ocelot.robot.hardware.head import Head
from ocelot.robot.hardware.servo import open_bus
from ocelot.robot.rig import Rig

SWEEP_RAD = math.radians(30)
PROBE_RAD = math.radians(8)
_AXES = "pan", "tilt"
_CAMERA_PATIENCE_S = 5.0  # the picamera service may have only just been started
_EXPOSURE_FRAMES = 10  # for the exposure to settle


@dataclass(frozen=True)
class Finding:
    part: str
    ok: bool
    text: str


def findings(
    camera: parameters.CameraSettings, servo: parameters.ServoSettings, rig: Rig
) -> Iterator[Finding]:
    head = Head(servo, rig)
    try:
        with closing(_views_with_retry(camera, rig)) as views:
            yield (seeing := _attempt("camera", lambda: _check_camera(views)))
            yield (board := _attempt("PCA9685", lambda: _check_board(head)))
            for axis in range(2) if board.ok else ():
                yield _attempt(_AXES[axis], lambda: _check_servo(head, axis, views if seeing.ok else None))  # noqa: B023
    finally:
        with suppress(RobotError):  # Already reported as a finding.
            head.close(patience_s=0)


def _attempt(part: str, check: Callable[[], str]) -> Finding:
    try:
        return Finding(part, True, check())
    except RobotError as error:
        return Finding(part, False, str(error))


def _views_with_retry(camera: parameters.CameraSettings, rig: Rig) -> sources.Views:
    deadline = time.monotonic() + _CAMERA_PATIENCE_S
    while True:
        try:
            yield from sources.views(camera, rig)
        except RobotError as error:
            if not isinstance(error.__cause__, OSError) or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _fresh_view(views: sources.Views, skip: int = _EXPOSURE_FRAMES // 2) -> np.ndarray:
    """Return a fresh greyscale view, skipping the frames that a USB camera has buffered."""
    view = next(islice(views, skip, None), None)
    if view is None:
        raise RobotError("the camera was lost; check its cable and run this again")
    return cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)


def _check_camera(views: sources.Views) -> str:
    grey = _fresh_view(views, _EXPOSURE_FRAMES)
    if grey.std() < 3:
        raise RobotError("the picture is blank; uncover the lens and light the room")
    return f"a {grey.shape[1]}×{grey.shape[0]} picture of mean brightness {grey.mean():.0f}"


def _check_board(head: Head) -> str:
    wanted = head.servos.settings
    found = open_bus(wanted.i2c_bus).scan()
    if found and wanted.i2c_address not in found:
        raise RobotError(
            f"nothing at {wanted.i2c_address:#x}, but {', '.join(map(hex, found))} answered; "
            "set i2c_address, or check the board's address pads"
        )
    head.glide((0.0, 0.0))
    if head.stopped:
        raise RobotError("the emergency stop is on; start the robot and call /emergency_release")
    return f"answers at {wanted.i2c_address:#x} on /dev/i2c-{wanted.i2c_bus}"


def _check_servo(head: Head, axis: int, views: sources.Views | None) -> str:
    def turn(angle: float) -> float:
        head.glide((0.0, angle) if axis else (angle, 0.0))
        return head.joint_pos[axis]

    name = _AXES[axis]
    turn(SWEEP_RAD)
    turn(-SWEEP_RAD)
    if views is None:
        return f"swept, unwatched: it should have looked {('left, then right', 'down, then up')[axis]}"
    # Approach both positions from the same side, so that backlash cancels out.
    start, before = turn(-PROBE_RAD / 2), _fresh_view(views)
    end, after = turn(PROBE_RAD / 2), _fresh_view(views)
    if end - start < PROBE_RAD / 4:
        raise RobotError(f"its limits leave it no room; widen {name}.min_deg and {name}.max_deg")
    turned = _turn_between(before, after, head.rig) / (end - start)
    if np.abs(turned).max() < 0.25:
        raise RobotError(
            f"the picture did not move; check the servos' 5 V supply (V+), the plug and {name}.channel"
        )
    if abs(turned[1 - axis]) > abs(turned[axis]):
        raise RobotError("the other axis moved; swap the two plugs, or pan.channel and tilt.channel")
    if turned[axis] < 0:
        raise RobotError(
            f"it turns the wrong way; negate {name}.direction, or set upside_down if the picture is"
        )
    if not 0.7 < turned[axis] < 1.3:
        raise RobotError(
            f"it turns {turned[axis]:.0%} of what is asked; "
            f"{'widen' if turned[axis] < 1 else 'narrow'} {name}.min_pulse_us to {name}.max_pulse_us, "
            "or correct rig.camera.fov_deg"
        )
    return f"swept; it turns the right way, by {turned[axis]:.0%} of what is asked"


def _turn_between(before: np.ndarray, after: np.ndarray, rig: Rig) -> np.ndarray:
    """The pan and tilt, in rad, that lead from one grey view to the other."""
    orb = cv2.ORB.create(nlevels=1, fastThreshold=8)
    (old, old_looks), (new, new_looks) = orb.detectAndCompute(before, None), orb.detectAndCompute(after, None)
    if old and new:
        matches = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(old_looks, new_looks)
        pixels = np.array([(old[match.queryIdx].pt, new[match.trainIdx].pt) for match in matches])
        turns = np.diff(np.arctan((pixels - rig.view.centre) / rig.view.fx), axis=1)[:, 0] * (1, -1)
        # Take the turn that most matches agree on. Repeating patterns and moving people give false matches.
        agreeing = np.linalg.norm(turns[:, None] - turns, axis=2) < 0.01
        if len(most := turns[agreeing[agreeing.sum(axis=1).argmax()]]) >= 10:
            return most.mean(axis=0)
    raise RobotError("too little in view to see it move; face the camera to a lit, furnished room")


def main() -> int:
    failed = False
    try:
        for finding in findings(
            parameters.load(parameters.CameraSettings), parameters.load(parameters.ServoSettings), load_rig()
        ):
            print(f"{'ok  ' if finding.ok else 'FAIL'}  {finding.part}: {finding.text}", flush=True)
            failed |= not finding.ok
    except RobotError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
