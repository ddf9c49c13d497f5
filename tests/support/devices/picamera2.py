"""A Camera V2 that shows the RGB bytes in `$FAKE_DEVICES/view`, and is unplugged when there are none.

Signatures, byte orders and the time-out follow picamera2 0.3.38. The standard library alone.
"""

import os
import time
from pathlib import Path

BYTE_ORDERS = {"BGR888": "RGB", "RGB888": "BGR"}
FULL_VIEW_MODES = (1640, 1232), (3280, 2464)


def _view():
    return Path(os.environ["FAKE_DEVICES"], "view")


class Picamera2:
    @staticmethod
    def global_camera_info():
        return [{"Model": "imx219", "Num": 0}] if _view().exists() else []

    def create_video_configuration(self, main, *, controls, sensor, queue=True):
        return {"main": main, "controls": controls, "sensor": sensor, "queue": queue}

    def configure(self, config):
        if config["sensor"]["output_size"] not in FULL_VIEW_MODES or config["main"]["size"] != (640, 480):
            raise RuntimeError("this stand-in shows only the whole view, at 640x480")
        self._order, self._period = BYTE_ORDERS[config["main"]["format"]], 1 / config["controls"]["FrameRate"]

    def start(self):
        self._started = time.monotonic()

    def capture_array(self, name="main", wait=None):
        time.sleep((self._started - time.monotonic()) % self._period)
        try:
            rgb = _view().read_bytes()
        except FileNotFoundError:
            time.sleep(wait)
            raise TimeoutError from None
        frame = bytearray(len(rgb))
        for place, colour in enumerate(self._order):
            frame[place::3] = rgb["RGB".index(colour) :: 3]
        return memoryview(frame)
