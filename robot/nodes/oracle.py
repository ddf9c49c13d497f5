"""oracle_node: drives `/cmd_vel` with the oracle, a controller that reads true poses and not the camera.

The simulation package passes the oracle in, since the robot's code must not import that package.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from geometry_msgs.msg import PoseArray, Twist
from rclpy.time import Time
from sensor_msgs.msg import JointState

from ocelot.robot.config.parameters import OracleSettings
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode
from ocelot.robot.rig import STILL, Pair, Rig


class Controller(Protocol):
    def command(self, target_world: Sequence[float], joint_pos: Pair, dt: float) -> Pair: ...


class OracleNode(RobotNode[OracleSettings]):
    def __init__(self, make_oracle: Callable[[OracleSettings, Rig], Controller]) -> None:
        super().__init__(OracleSettings)
        self._make_oracle, self._oracle = make_oracle, make_oracle(self.settings, self.rig)
        self._poses, self._state = PoseArray(), JointState()
        self._last_s = 0.0
        self._commands = self.create_publisher(Twist, topics.CMD_VEL, 1)
        self.create_subscription(PoseArray, topics.FACE_POSES, self._on_message, topics.NEWEST)
        self.create_subscription(JointState, topics.JOINT_STATES, self._on_message, topics.NEWEST)

    def configure(self, settings: OracleSettings) -> None:
        self._oracle = self._make_oracle(settings, self.rig)

    def _on_message(self, message: PoseArray | JointState) -> None:
        """Send a command once the poses and the joint angles with the same timestamp have both arrived."""
        if isinstance(message, PoseArray):
            self._poses = message
        else:
            self._state = message
        if not self.settings.enabled or self._poses.header.stamp != self._state.header.stamp:
            return
        now_s = Time.from_msg(message.header.stamp).nanoseconds / 1e9
        dt, self._last_s = max(now_s - self._last_s, self.rig.dt), now_s
        velocity = STILL
        if self._poses.poses:
            target, (pan, tilt) = self._poses.poses[0].position, self._state.position
            velocity = self._oracle.command((target.x, target.y, target.z), (pan, tilt), dt)
        self._commands.publish(topics.twist(velocity))
