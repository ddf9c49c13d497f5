"""What every node shares: validated parameters, a monotonic timer and a clean shutdown."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Generic

import cv2
import rclpy
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from ocelot.robot.config.parameters import NODES, S, load
from ocelot.robot.config.rig_settings import load_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.network.launch import ros_environment
from ocelot.robot.nodes.exit_guard import END_SIGNALS, ExitGuard, FailSafe


class RobotNode(Node, Generic[S]):
    """Parameters come from the settings file. `--ros-args` overrides them, and so do valid changes later."""

    def __init__(self, model: type[S]) -> None:
        super().__init__(NODES[model], automatically_declare_parameters_from_overrides=True)
        self.rig = load_rig()
        overrides = self.get_parameters_by_prefix("").values()
        self.settings: S = load(model).changed({each.name: each.value for each in overrides})
        for name, value in self.settings.flat().items():
            if not self.has_parameter(name):
                self.declare_parameter(name, value)
            # Without dynamic typing, ROS refuses the integer 2 for a float parameter.
            self.set_descriptor(name, ParameterDescriptor(dynamic_typing=True))
        self.add_on_set_parameters_callback(self._on_set)

    def configure(self, settings: S) -> None:
        """Take new settings, or refuse them with a `RobotError`."""

    def close(self) -> None:
        """Leave the hardware safe before the node ends. Publishers still work at this point."""

    def fail_safe(self) -> FailSafe | None:
        """What another process can do in place of `close`, if the node hangs before it has closed."""
        return None

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        # A Pi has no battery for its clock, so the system time jumps when the network comes up.
        self.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def complain(self, error: Exception | str) -> None:
        self.get_logger().error(str(error), throttle_duration_sec=5.0)

    def _on_set(self, parameters: list[Parameter]) -> SetParametersResult:
        try:
            settings = self.settings.changed({each.name: each.value for each in parameters})
            self.configure(settings)
        except RobotError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self.settings = settings
        return SetParametersResult(successful=True)


def run(make_node: Callable[[], RobotNode]) -> None:
    """Spin a node until a signal asks it to end, then close it. If that hangs, `ExitGuard` kills it.

    A bad setting prints one line and exits with status 2.
    """
    ending = threading.Event()
    for number in END_SIGNALS:
        signal.signal(number, lambda *_: ending.set())
    guard = ExitGuard()
    os.environ.update(ros_environment())
    cv2.setNumThreads(min(cv2.getNumberOfCPUs() // 2, 4))  # leave cores free for the servo node
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    try:
        node, executor = make_node(), SingleThreadedExecutor()
        try:
            guard.set_fail_safe(node.fail_safe())
            node.add_post_set_parameters_callback(lambda _: guard.set_fail_safe(node.fail_safe()))
            executor.add_node(node)
            node.get_logger().info("ready")
            while not ending.is_set():
                executor.spin_once(timeout_sec=0.2)
        finally:
            guard.start_countdown()  # an exception may have ended the loop
            node.close()
            guard.set_fail_safe(None)
            node.destroy_node()
    except RobotError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
    finally:
        guard.start_countdown()  # the node may have failed to start
        rclpy.shutdown()
