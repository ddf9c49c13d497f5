"""tracker_node: a velocity command for each newest frame."""

from typing import Any

from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image, JointState, RegionOfInterest

from ocelot.robot import views
from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.joint_log import JointLog
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode, run
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.rig import STILL


def _arrival_s(info: dict[str, Any]) -> float:
    """When a message arrived. Its header's stamp may be on another clock: a bag's or the simulator's."""
    return info["received_timestamp"] / 1e9


class TrackerNode(RobotNode[TrackerSettings]):
    def __init__(self) -> None:
        super().__init__(TrackerSettings)
        self._pilot = Pilot(self.settings, self.rig)
        self._joints = JointLog(keep=1)
        self._commands = self.create_publisher(Twist, topics.CMD_VEL, 1)
        self._faces = self.create_publisher(RegionOfInterest, topics.FACE_ROI, 1)
        # Subscribed first, so that angles that arrived while the policy ran are read before the next frame.
        self.create_subscription(JointState, topics.JOINT_STATES, self._on_joints, topics.NEWEST)
        self.create_subscription(Image, topics.IMAGE, self._on_image, topics.NEWEST)

    def configure(self, settings: TrackerSettings) -> None:
        self._pilot.configure(settings)
        if not settings.enabled:
            self.close()

    def close(self) -> None:
        if self.settings.enabled:
            self._commands.publish(topics.twist(STILL))

    def _on_joints(self, message: JointState, info: dict[str, Any]) -> None:
        self._joints.add(_arrival_s(info), message)

    def _on_image(self, image: Image, info: dict[str, Any]) -> None:
        if not self.settings.enabled:
            return  # publish nothing, so that another node can drive the head
        try:
            view = views.from_message(image, self.rig)
            velocity = self._pilot.steer(view, _arrival_s(info), self._joints.at(_arrival_s(info)))
            face = self._pilot.face
        except RobotError as error:
            velocity, face = STILL, None
            self._pilot.drop_plan()
            self.complain(error)
        self._commands.publish(topics.twist(velocity))
        self._faces.publish(topics.roi(face))


if __name__ == "__main__":
    run(TrackerNode)
