"""visualizer_node: the camera's frames with the tracker's box and velocity drawn on them."""

import time

from geometry_msgs.msg import Twist
from rclpy.parameter import parameter_value_to_python
from rclpy.parameter_client import AsyncParameterClient
from rclpy.subscription import Subscription
from rclpy.task import Future
from sensor_msgs.msg import Image, RegionOfInterest

from ocelot.robot import views
from ocelot.robot.config.parameters import NODES, TrackerSettings, VisualizerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware.command_timeout import CommandTimeout
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode, run
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.overlay import annotate

_SHOWN = ["deadband", "command", "enabled"]


class VisualizerNode(RobotNode[VisualizerSettings]):
    def __init__(self) -> None:
        super().__init__(VisualizerSettings)
        self._image: Image | None = None
        self._face: Detection | None = None
        self._timeout = CommandTimeout()
        self._tracker = TrackerSettings()
        self._subscriptions_on: list[Subscription] = []
        self._annotated = self.create_publisher(Image, topics.ANNOTATED, 1)
        self._tracker_parameters = AsyncParameterClient(self, NODES[TrackerSettings])
        self.every(1.0, self._ask_tracker)
        self.configure(self.settings)

    def configure(self, settings: VisualizerSettings) -> None:
        while self._subscriptions_on:
            self.destroy_subscription(self._subscriptions_on.pop())
        if settings.enabled:
            self._image = None
            self._subscriptions_on = [
                self.create_subscription(RegionOfInterest, topics.FACE_ROI, self._on_face, topics.NEWEST),
                self.create_subscription(Twist, topics.CMD_VEL, self._on_command, topics.NEWEST),
                self.create_subscription(Image, topics.IMAGE, self._on_image, topics.NEWEST),
            ]

    def _ask_tracker(self) -> None:
        if self.settings.enabled and self._tracker_parameters.services_are_ready():
            self._tracker_parameters.get_parameters(_SHOWN, self._on_tracker)

    def _on_tracker(self, answer: Future) -> None:
        values = map(parameter_value_to_python, answer.result().values)
        shown = {name: value for name, value in zip(_SHOWN, values, strict=False) if value is not None}
        self._tracker = self._tracker.changed(shown)

    def _on_face(self, roi: RegionOfInterest) -> None:
        self._face = topics.face_of(roi)

    def _on_command(self, command: Twist) -> None:
        self._timeout.command(topics.velocity_of(command), time.monotonic())

    def _on_image(self, image: Image) -> None:
        """Annotate and publish the previous frame, since the latest box and command were computed from it."""
        previous, face, self._image, self._face = self._image, self._face, image, None
        if previous is None:
            return
        try:
            velocity = self._timeout.velocity(time.monotonic())
            picture = annotate(
                views.from_message(previous, self.rig), face, velocity, self._tracker, self.rig
            )
            self._annotated.publish(topics.image(picture, previous.header.stamp))
        except RobotError as error:
            self.complain(error)


if __name__ == "__main__":
    run(VisualizerNode)
