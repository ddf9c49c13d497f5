import os
import socket
import subprocess
import sys
from itertools import islice
from types import SimpleNamespace

import av
import cv2
import numpy as np
import pytest

from ocelot.robot import views
from ocelot.robot.config.parameters import CameraSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import sources
from ocelot_data.report.movie import write_video
from tests.support.bench import DEVICES, show
from tests.support.rigs import RIG
from tests.support.waiting import until

RED, BLUE = (255, 0, 0), (0, 0, 255)


def red_over_blue(width=640, height=480):
    picture = np.full((height, width, 3), BLUE, np.uint8)
    picture[: height // 2] = RED
    return picture


def answers(path):
    """A socket's file is there a moment before anything listens on it."""
    with socket.socket(socket.AF_UNIX) as link:
        return link.connect_ex(str(path)) == 0


@pytest.fixture
def pi_camera(chip, tmp_path):
    environment = os.environ | {"PYTHONPATH": str(DEVICES)}
    with subprocess.Popen(
        [sys.executable, "-m", "ocelot.robot.hardware.picamera"], env=environment
    ) as server:
        try:
            until(lambda: answers(tmp_path / "camera.sock"), "the server listens")
            yield tmp_path
        finally:
            server.terminate()


def test_the_pi_camera_keeps_every_byte_and_can_hang_upside_down(pi_camera):
    show(pi_camera, red_over_blue())
    assert np.array_equal(next(sources.views(CameraSettings(), RIG)), red_over_blue())
    assert np.array_equal(next(sources.views(CameraSettings(upside_down=True), RIG)), red_over_blue()[::-1])


def test_a_missing_pi_camera_is_named_and_found_once_plugged_in(pi_camera):
    with pytest.raises(RobotError, match=r"no camera is connected.*ribbon"):
        next(sources.views(CameraSettings(), RIG))
    show(pi_camera, red_over_blue())
    assert tuple(next(sources.views(CameraSettings(), RIG))[0, 0]) == RED


def test_a_missing_picamera_service_is_named(chip):
    with pytest.raises(RobotError, match="picamera service does not answer"):
        next(sources.views(CameraSettings(), RIG))


def test_a_wide_video_keeps_its_colours_shape_and_whole_view(tmp_path, no_waiting):
    write_video(tmp_path / "wide.mp4", [red_over_blue(320, 180)] * 2, 15)
    view = next(sources.views(CameraSettings(source=str(tmp_path / "wide.mp4")), RIG))
    assert view.shape == (480, 640, 3)
    assert not view[:60].any() and not view[420:].any()
    assert view[[70, 410], [0, 639]].astype(int) == pytest.approx(np.array([RED, BLUE]), abs=8)


@pytest.mark.parametrize(
    ("fps", "expected"), [(15, [0, 1, 2, 3, 4, 5, 0, 1]), (30, [0, 2, 4, 0, 2, 4, 0, 2])]
)
def test_a_video_loops_at_15_hz_of_its_own_time(tmp_path, no_waiting, fps, expected):
    write_video(tmp_path / "a.mp4", (np.full((48, 64, 3), 40 * n, np.uint8) for n in range(6)), fps)
    shown = islice(sources.views(CameraSettings(source=str(tmp_path / "a.mp4")), RIG), 8)
    assert [round(view.mean() / 40) for view in shown] == expected


@pytest.mark.parametrize(
    ("name", "codec"),
    [("a.h264", "libx264"), ("a.mjpeg", "mjpeg"), ("a.m2v", "mpeg2video"), ("a.ts", "libx264")],
)
def test_a_stream_file_that_cannot_seek_loops_too(tmp_path, no_waiting, name, codec):
    with av.open(str(tmp_path / name), "w") as file:
        stream = file.add_stream(codec, 25, width=64, height=48)
        stream.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        for n in range(5):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), 50 * n, np.uint8))))
        file.mux(stream.encode())
    shown = islice(sources.views(CameraSettings(source=str(tmp_path / name)), RIG), 12)
    assert [round(view.mean() / 50) for view in shown] == [0, 1, 3] * 4  # 15 of each 25 frames


def test_a_file_that_is_no_video_is_named(tmp_path):
    (tmp_path / "notes.mp4").write_text("not a video")
    with pytest.raises(RobotError, match=r"notes\.mp4 gives no picture"):
        next(sources.views(CameraSettings(source=str(tmp_path / "notes.mp4")), RIG))


def test_a_30_hz_usb_camera_gives_15_hz_until_it_is_pulled_out(monkeypatch):
    clock = SimpleNamespace(frames=0)

    def grab():
        clock.frames += 1
        return clock.frames <= 60

    device = SimpleNamespace(
        grab=grab,
        retrieve=lambda: (True, red_over_blue()[..., ::-1]),
        get=lambda _: 30.0,
        set=lambda *_: True,
        release=lambda: None,
    )
    monkeypatch.setattr(cv2, "VideoCapture", lambda *_: device)
    monkeypatch.setattr("time.monotonic", lambda: clock.frames / 30)
    colours = []
    with pytest.raises(RobotError, match=r"/dev/video0 gives no picture.*plugged in"):
        colours.extend(tuple(view[0, 0]) for view in sources.views(CameraSettings(source="0"), RIG))
    assert colours == [RED] * 30


@pytest.mark.parametrize(("encoding", "pixel"), [("rgb8", RED), ("bgr8", BLUE), ("bgra8", (*BLUE, 255))])
def test_messages_of_other_encodings_and_padded_rows_become_rgb(encoding, pixel):
    row = bytes(pixel) * 640 + bytes(8)
    message = SimpleNamespace(encoding=encoding, width=640, height=480, step=len(row), data=row * 480)
    assert (views.from_message(message, RIG) == RED).all()


@pytest.mark.parametrize(
    "fault", [{"encoding": "16UC1"}, {"data": bytes(5)}, {"width": 0}, {"step": 1, "data": b"ab"}]
)
def test_a_malformed_message_is_refused(fault):
    sound = {"encoding": "rgb8", "width": 2, "height": 2, "step": 6, "data": bytes(12)}
    with pytest.raises(RobotError):
        views.from_message(SimpleNamespace(**sound | fault), RIG)
