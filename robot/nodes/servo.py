"""servo_node: drives the head from `/cmd_vel`."""

import time

from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from robot.errors import RobotError
from robot.head import PERIOD_S, Head
from robot.nodes import topics
from robot.nodes.base import RobotNode, run
from robot.settings import ServoSettings


class ServoNode(RobotNode[ServoSettings]):
    def __init__(self) -> None:
        super().__init__(ServoSettings)
        self._head = Head(self.settings)
        self._states = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self.create_subscription(Twist, topics.CMD_VEL, self._on_command, topics.NEWEST)
        self.create_service(Trigger, "emergency_stop", self._on_stop)
        self.create_service(Trigger, "emergency_release", self._on_release)
        self.every(PERIOD_S, self._step)

    def configure(self, settings: ServoSettings) -> None:
        self._head.configure(settings)

    def close(self) -> None:
        self._head.close()

    def _on_command(self, command: Twist) -> None:
        self._head.command(topics.velocity_of(command), time.monotonic())

    def _on_stop(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        try:
            self._head.emergency_stop()
        except RobotError as error:
            return Trigger.Response(
                success=False, message=f"latched, but the pulses may still be on: {error}"
            )
        return Trigger.Response(success=True, message="stopped until /emergency_release")

    def _on_release(self, _request: Trigger.Request, _response: Trigger.Response) -> Trigger.Response:
        self._head.release()
        return Trigger.Response(success=True, message="released")

    def _step(self) -> None:
        head = self._head
        try:
            head.step(time.monotonic())
            if head.stopped:
                self.complain("the emergency stop is on; call /emergency_release to move again")
        except RobotError as error:
            self.complain(error)
        self._states.publish(
            topics.joint_state(head.joint_pos, head.joint_vel, self.get_clock().now().to_msg())
        )


if __name__ == "__main__":
    run(ServoNode)
