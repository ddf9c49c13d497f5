"""Where the camera's views come from: the Pi camera, a USB camera or a video file."""

import math
import socket
import time
from collections.abc import Generator
from contextlib import closing

import cv2
import numpy as np

from robot import picamera, rig
from robot.errors import RobotError
from robot.settings import CameraSettings
from robot.state import state_path
from robot.views import fit

Views = Generator[np.ndarray, None, None]

_REPLY_TIMEOUT_S = 15.0  # the first frame waits for libcamera to start


def views(settings: CameraSettings) -> Views:
    """Views as they happen, at up to `rig.RATE_HZ`. A lost source ends them in a `RobotError`."""
    with closing(_pi_camera() if settings.source == "picamera" else _video(settings.source)) as source:
        for view in source:
            yield cv2.rotate(view, cv2.ROTATE_180) if settings.upside_down else view


def _pi_camera() -> Views:
    try:
        with socket.socket(socket.AF_UNIX) as link:
            link.settimeout(_REPLY_TIMEOUT_S)
            link.connect(str(state_path(picamera.SOCKET)))
            with link.makefile("rb") as replies:
                while True:
                    link.sendall(picamera.REQUEST.pack(*rig.CAMERA.size, rig.RATE_HZ))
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
                    yield np.frombuffer(payload, np.uint8).reshape(rig.CAMERA.height, rig.CAMERA.width, 3)
    except OSError as error:
        raise RobotError(
            f"the picamera service does not answer ({error.strerror or error}); "
            "see `docker compose logs picamera`"
        ) from error


def _video(source: str) -> Views:
    """A device sets its own pace, and is read at that pace so that no frame grows old. A file loops."""
    live = source.startswith("/dev/")
    capture = cv2.VideoCapture(source, cv2.CAP_V4L2 if live else cv2.CAP_FFMPEG)
    try:
        if live:
            capture.set(cv2.CAP_PROP_FRAME_WIDTH, rig.CAMERA.width)
            capture.set(cv2.CAP_PROP_FRAME_HEIGHT, rig.CAMERA.height)
        period = 1 / fps if (fps := capture.get(cv2.CAP_PROP_FPS)) > 0 else rig.DT
        shown, due = time.monotonic(), -math.inf
        while capture.grab() or (not live and capture.set(cv2.CAP_PROP_POS_FRAMES, 0) and capture.grab()):
            if live:
                shown = time.monotonic()
            else:
                shown += period
                time.sleep(max(0.0, shown - time.monotonic()))
            if shown >= due - period / 2:
                due = max(due, shown - period / 4) + rig.DT
                decoded, picture = capture.retrieve()
                if not decoded:
                    break
                yield fit(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    finally:
        capture.release()
    way_out = "check that it is plugged in and free" if live else "give a video that FFmpeg can play"
    raise RobotError(f"{source} gives no picture; {way_out}")
