"""Where the camera's views come from: the Pi camera, a USB camera, a video file or a bag."""

import math
import socket
import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.bags import tracking
from ocelot.robot.config.parameters import CameraSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import picamera
from ocelot.robot.rig import Rig
from ocelot.robot.state import state_path
from ocelot.robot.views import fit, from_message

Views = Generator[np.ndarray, None, None]

_REPLY_TIMEOUT_S = 15.0  # the first frame waits for libcamera to start
_LONGEST_GAP_S = 1.0  # Bags can have time jumps, because a Pi's clock is set when the network comes up.


def views(settings: CameraSettings, rig: Rig) -> Views:
    """Yield views in real time. Raises `RobotError` if the source is lost."""
    with closing(_open(settings.source, rig)) as source:
        for view in source:
            yield cv2.rotate(view, cv2.ROTATE_180) if settings.upside_down else view


def _open(source: str, rig: Rig) -> Views:
    if source == "picamera":
        return _pi_camera(rig)
    path = Path(source)
    return _bag(path, rig) if path.is_dir() or path.suffix in (".mcap", ".db3") else _video(source, rig)


def _bag(path: Path, rig: Rig) -> Views:
    """Every frame, at the pace of its recording, in a loop."""
    shown = time.monotonic()
    while True:
        last_ns = None
        for time_ns, message in tracking.images(path, tracking.TOPIC):
            gap_s = rig.dt if last_ns is None else (time_ns - last_ns) / 1e9
            shown, last_ns = shown + (gap_s if 0 <= gap_s <= _LONGEST_GAP_S else rig.dt), time_ns
            time.sleep(max(0.0, shown - time.monotonic()))
            yield from_message(message, rig)


def _pi_camera(rig: Rig) -> Views:
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(_REPLY_TIMEOUT_S)
            link.connect(str(state_path(picamera.SOCKET)))
            with link.makefile("rb") as replies:
                while True:
                    link.sendall(picamera.REQUEST.pack(*rig.view.size, rig.rate_hz))
                    if len(header := replies.read(picamera.REPLY.size)) < picamera.REPLY.size:
                        raise ConnectionError("it hung up")
                    is_frame, length = picamera.REPLY.unpack(header)
                    if len(payload := replies.read(length)) < length:
                        raise ConnectionError("it hung up")
                    if not is_frame:
                        raise RobotError(
                            f"the Pi camera gives no picture ({payload.decode()}); "
                            "check its ribbon cable, and that nothing else is using it"
                        )
                    yield np.frombuffer(payload, np.uint8).reshape(rig.view.height, rig.view.width, 3)
    except OSError as error:
        raise RobotError(
            f"the picamera service does not answer ({error.strerror or error}); "
            "see `docker compose logs picamera`"
        ) from error


def _video(source: str, rig: Rig) -> Views:
    """Yield views at up to `rig.rate_hz`. A device is drained so that frames stay fresh. A file loops."""
    live = source.startswith("/dev/")
    shown, due = time.monotonic(), -math.inf
    with closing(_grabs(source, live, rig)) as grabs:
        for capture in grabs:
            period = 1 / fps if (fps := capture.get(cv2.CAP_PROP_FPS)) > 0 else rig.dt
            if live:
                shown = time.monotonic()
            else:
                shown += period
                time.sleep(max(0.0, shown - time.monotonic()))
            if shown >= due - period / 2:
                due = max(due, shown - period / 4) + rig.dt
                decoded, picture = capture.retrieve()
                if not decoded:
                    break
                yield fit(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB), rig)
    remedy = "check that it is plugged in and free" if live else "give a video that FFmpeg can play"
    raise RobotError(f"{source} gives no picture; {remedy}")


def _grabs(source: str, live: bool, rig: Rig) -> Generator[cv2.VideoCapture, None, None]:
    """Yield the capture after each grab. A file loops by reopening, because raw streams cannot seek."""
    again = True
    while again:
        capture, again = cv2.VideoCapture(source, cv2.CAP_V4L2 if live else cv2.CAP_FFMPEG), False
        try:
            if live:
                capture.set(cv2.CAP_PROP_FRAME_WIDTH, rig.view.width)
                capture.set(cv2.CAP_PROP_FRAME_HEIGHT, rig.view.height)
                capture.set(cv2.CAP_PROP_FPS, rig.rate_hz)
            while capture.grab():
                again = not live
                yield capture
        finally:
            capture.release()
