"""Hands picamera2's frames over a Unix socket: `python -m ocelot.robot.hardware.picamera`.

libcamera's binding is built for Raspberry Pi OS's Python, not Jazzy's, so this runs in a container of its
own, with the standard library alone. The client asks for each frame, so none ever waits in a queue.
"""

import signal
import socketserver
import struct
import sys

from ocelot.robot.state import state_path

SOCKET = "camera.sock"
REQUEST = struct.Struct("!HHH")
"""Width, height and frame rate."""
REPLY = struct.Struct("!?I")
"""Whether an RGB frame follows, or else the text of an error; and its length."""

_CAPTURE_TIMEOUT_S = 2.0


class _Session(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        try:
            self._stream()
        except ConnectionError:
            pass
        except Exception as error:  # libcamera raises many exception types. The client logs the message.
            self._reply(False, (str(error) or type(error).__name__).encode())

    def _stream(self) -> None:
        width, height, rate = REQUEST.unpack(self.rfile.read(REQUEST.size))
        from picamera2 import Picamera2

        if not Picamera2.global_camera_info():
            raise RuntimeError("no camera is connected")
        camera = Picamera2()
        # Half the sensor's size is its binned mode. The smaller modes crop the view.
        whole_view = tuple(side // 2 for side in camera.sensor_resolution)
        camera.configure(
            camera.create_video_configuration(
                main={"size": (width, height), "format": "BGR888"},  # libcamera's name for bytes R, G, B
                sensor={"output_size": whole_view, "bit_depth": 10},
                controls={"FrameRate": rate},
                queue=False,
            )
        )
        camera.start()
        while True:
            self._reply(True, camera.capture_array("main", wait=_CAPTURE_TIMEOUT_S).tobytes())
            if not self.rfile.read(REQUEST.size):
                return

    def _reply(self, is_frame: bool, payload: bytes) -> None:
        self.wfile.write(REPLY.pack(is_frame, len(payload)) + payload)


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    """Forks for each client, so a disconnect always frees the camera and each client detects cameras anew."""

    block_on_close = False


def main() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    path = state_path(SOCKET)
    path.unlink(missing_ok=True)
    with _Server(str(path), _Session) as server:
        server.serve_forever()


if __name__ == "__main__":
    main()
