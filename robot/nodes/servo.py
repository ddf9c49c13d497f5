"""servo_node: drives the head from `/cmd_vel`."""

import time
from collections.abc import Callable
from functools import partial

from geometry_msgs.msg import Twist
from sensor_msgs.msg import JointState
from std_srvs.srv import Trigger

from ocelot.robot.config.parameters import ServoSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware.head import PERIOD_S, Head
from ocelot.robot.hardware.servo import ServoDriver
from ocelot.robot.network.stop_sockets import RELEASE, STOP, Answer, ServiceSocket
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode, run
from ocelot.robot.nodes.exit_guard import FailSafe


class ServoNode(RobotNode[ServoSettings]):
    def __init__(self) -> None:
        super().__init__(ServoSettings)
        self._head = Head(self.settings, self.rig)
        self._states = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self.create_subscription(Twist, topics.CMD_VEL, self._on_command, topics.NEWEST)
        # The stop is answered last, so that it wins over a release in the same step.
        self._sockets = self._offer(RELEASE, self._release), self._offer(STOP, self._stop)
        self.every(PERIOD_S, self._step)

    def configure(self, settings: ServoSettings) -> None:
        self._head.configure(settings)

    def close(self) -> None:
        for each in self._sockets:
            each.close()
        self._head.close()

    def fail_safe(self) -> FailSafe:
        """Cut the pulses. Only the node knows the head's angles, so nothing else can centre it gently."""
        return partial(ServoDriver(self.settings, self.rig).move, None)

    def _offer(self, service: str, act: Callable[[], Answer]) -> ServiceSocket:
        """Offer a service both through ROS and on a Unix socket."""

        def on_request(_request: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
            response.success, response.message = act()
            return response

        self.create_service(Trigger, service, on_request)
        return ServiceSocket(service, act)

    def _on_command(self, command: Twist) -> None:
        self._head.command(topics.velocity_of(command), time.monotonic())

    def _stop(self) -> Answer:
        try:
            self._head.emergency_stop()
        except RobotError as error:
            return False, f"latched, but the pulses may still be on: {error}"
        return True, "stopped until /emergency_release"

    def _release(self) -> Answer:
        self._head.release()
        return True, "released"

    def _step(self) -> None:
        for each in self._sockets:
            each.answer_caller()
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
