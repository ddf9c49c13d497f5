"""A Camera V2 that shows the RGB bytes in `$FAKE_DEVICES/view`, and is unplugged when there are none.

Signatures, byte orders and the time-out follow picamera2 0.3.38. The standard library alone.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

BYTE_ORDERS = {"BGR888": "RGB", "RGB888": "BGR"}
FULL_VIEW_MODES = (1640, 1232), (3280, 2464)


def _view():
    return Path(os.environ["FAKE_DEVICES"], "view")


class Picamera2:
    sensor_resolution = 3280, 2464

    @staticmethod
    def global_camera_info():
        return [{"Model": "imx219", "Num": 0}] if _view().exists() else []

    def create_video_configuration(self, main, *, controls, sensor, queue=True):
        return {"main": main, "controls": controls, "sensor": sensor, "queue": queue}

    def configure(self, config):
        if config["sensor"]["output_size"] not in FULL_VIEW_MODES or config["main"]["size"] != (640, 480):
            raise RuntimeError("this stand-in shows only the whole view, at 640x480")
        assert config["controls"]["FrameRate"] == 15 and not config["queue"]
        self._order = BYTE_ORDERS[config["main"]["format"]]

    def start(self):
        self._shown = None

    def capture_array(self, name="main", wait=None):
        """As a camera does, it waits for a new picture and never gives one twice."""
        deadline = time.monotonic() + wait
        while time.monotonic() < deadline:
            with suppress(FileNotFoundError):
                if (written := _view().stat().st_mtime_ns) != self._shown:
                    self._shown = written
                    return self._in_order(_view().read_bytes())
            time.sleep(0.005)
        raise TimeoutError

    def _in_order(self, rgb):
        frame = bytearray(len(rgb))
        for place, colour in enumerate(self._order):
            frame[place::3] = rgb["RGB".index(colour) :: 3]
        return memoryview(frame)
