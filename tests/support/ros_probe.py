"""A ROS node that answers JSON lines, so that tests need no rclpy themselves."""

import json
import os
import queue
import sys
import threading
from collections import defaultdict
from pathlib import Path

import rclpy
from geometry_msgs.msg import PoseArray, Twist, Vector3
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState, RegionOfInterest
from std_srvs.srv import Trigger

from ocelot.robot.network.launch import ros_environment

PATIENCE_S = 60


def seconds(stamp):
    return stamp.sec + stamp.nanosec / 1e9


def image(m):
    return {"shape": [m.height, m.width, m.step], "encoding": m.encoding, "first_pixel": list(m.data[:3])}


TOPICS = {
    "/camera/image_raw": (Image, image),
    "/camera/image_annotated": (Image, image),
    "/cmd_vel": (Twist, lambda m: [m.angular.z, m.angular.y]),
    "/tracking/face_roi": (RegionOfInterest, lambda m: [m.x_offset, m.y_offset, m.width, m.height]),
    "/joint_states": (
        JointState,
        lambda m: [seconds(m.header.stamp), dict(zip(m.name, m.position, strict=True))],
    ),
    "/clock": (Clock, lambda m: seconds(m.clock)),
    "/sim/face_poses": (
        PoseArray,
        lambda m: [seconds(m.header.stamp), [[p.position.x, p.position.y, p.position.z] for p in m.poses]],
    ),
}


class Probe:
    def __init__(self):
        self.node = rclpy.create_node("probe")
        self._heard, self._last, self._subscriptions = defaultdict(list), {}, {}
        self._velocity, self._commands, self._parameters = None, None, {}
        self.node.create_timer(0.04, self._repeat)

    def heard(self, topic):
        """What came since the last call. The first call subscribes, with ROS's default, reliable, QoS."""
        kind, summary = TOPICS[topic]

        def hear(message):
            self._last[topic] = message
            self._heard[topic].append(summary(message))

        if topic not in self._subscriptions:
            self._subscriptions[topic] = self.node.create_subscription(kind, topic, hear, 10)
        return self._heard.pop(topic, [])

    def forget(self, topic):
        self._heard.pop(topic, None)
        return self.node.destroy_subscription(self._subscriptions.pop(topic))

    def save(self, topic, path):
        return Path(path).write_bytes(self._last[topic].data)

    def loopback_bytes(self):
        """How much has crossed this network's loopback device."""
        return int(Path("/proc/net/dev").read_text().partition("lo:")[2].split()[0])

    def drive(self, velocity):
        """Repeat a command until the next call; None is silence."""
        self._commands = self._commands or self.node.create_publisher(Twist, "/cmd_vel", 1)
        self._velocity = velocity

    def set(self, node, name, value):
        """The reason for a refusal, or an empty string."""
        if node not in self._parameters:
            self._parameters[node] = AsyncParameterClient(self.node, node)
        assert self._parameters[node].wait_for_services(PATIENCE_S)
        (result,) = self._await(self._parameters[node].set_parameters([Parameter(name, value=value)])).results
        return "" if result.successful else result.reason

    def call(self, service):
        client = self.node.create_client(Trigger, service)
        assert client.wait_for_service(PATIENCE_S)
        return self._await(client.call_async(Trigger.Request())).success

    def _await(self, future):
        rclpy.spin_until_future_complete(self.node, future, timeout_sec=PATIENCE_S)
        return future.result()

    def _repeat(self):
        if self._velocity:
            self._commands.publish(Twist(angular=Vector3(z=self._velocity[0], y=self._velocity[1])))


def main():
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Fast DDS logs to standard output
    os.environ.update(ros_environment())
    rclpy.init()
    probe, requests = Probe(), queue.Queue()
    wake = probe.node.create_guard_condition(lambda: None)

    def listen():
        for line in sys.stdin:
            requests.put(json.loads(line))
            wake.trigger()
        requests.put(None)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        rclpy.spin_once(probe.node)
        if not requests.empty():
            if (request := requests.get()) is None:
                return rclpy.shutdown()
            print(json.dumps(getattr(probe, request[0])(*request[1:])), file=answers, flush=True)


if __name__ == "__main__":
    main()
