"""camera_node: publishes frames from a camera, a video or a bag, and reconnects after a failure."""

import threading
from contextlib import closing

from sensor_msgs.msg import Image

from ocelot.robot.config.parameters import CameraSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import sources
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode, run

_RETRY_S = 1.0


class CameraNode(RobotNode[CameraSettings]):
    def __init__(self) -> None:
        super().__init__(CameraSettings)
        self._images = self.create_publisher(Image, topics.IMAGE, 1)
        self._closing = threading.Event()
        # Read in a thread, so that a hung camera does not block parameter changes or shutdown.
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.every(_RETRY_S, self._require_reader)

    def close(self) -> None:
        self._closing.set()
        self._reader.join(_RETRY_S)

    def _require_reader(self) -> None:
        if not self._reader.is_alive():
            raise RuntimeError("the camera's thread died")  # so that the container restarts

    def _read(self) -> None:
        while not self._closing.is_set():
            settings = self.settings
            try:
                with closing(sources.views(settings, self.rig)) as views:
                    for view in views:
                        if self._closing.is_set() or settings != self.settings:
                            break
                        self._images.publish(topics.image(view, self.get_clock().now().to_msg()))
            except RobotError as error:
                self.complain(error)
                self._closing.wait(_RETRY_S)


if __name__ == "__main__":
    run(CameraNode)
