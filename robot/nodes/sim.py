"""sim_node: a simulated world in place of camera_node and servo_node. `simulation.nodes` supplies it."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray, Twist
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header, String

from robot import rig
from robot.nodes import topics
from robot.nodes.base import RobotNode
from robot.settings import SimSettings
from robot.watchdog import Watchdog


class World(Protocol):
    command: str
    view: np.ndarray
    joint_pos: rig.Pair
    joint_vel: rig.Pair
    face_pos: np.ndarray
    """(F, 3) in the world, with the face that the command means first."""

    def step(self, velocity: rig.Pair) -> None:
        """Advance by `rig.DT`."""

    def close(self) -> None: ...


class SimNode(RobotNode[SimSettings]):
    def __init__(self, make_world: Callable[[SimSettings], World]) -> None:
        super().__init__(SimSettings)
        self._make_world, self._world = make_world, make_world(self.settings)
        self._steps = 0
        self._watchdog = Watchdog()
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._images = self.create_publisher(Image, topics.IMAGE, 1)
        self._states = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._poses = self.create_publisher(PoseArray, topics.FACE_POSES, 10)
        self._words = self.create_publisher(String, topics.COMMAND, topics.LATCHED)
        self._words.publish(String(data=self._world.command))
        self.create_subscription(Twist, topics.CMD_VEL, self._on_command, topics.NEWEST)
        self.every(rig.DT, self._step)

    def configure(self, settings: SimSettings) -> None:
        world = self._make_world(settings)
        self._world.close()
        self._world = world
        self._words.publish(String(data=world.command))

    def close(self) -> None:
        self._world.close()

    def _on_command(self, command: Twist) -> None:
        self._watchdog.command(topics.velocity_of(command), self._steps * rig.DT)

    def _step(self) -> None:
        """An engine that cannot keep up slows the simulated clock; no step is skipped."""
        world = self._world
        world.step(self._watchdog.velocity(self._steps * rig.DT))
        self._steps += 1
        stamp = Time(nanoseconds=self._steps * 10**9 // rig.RATE_HZ).to_msg()
        poses = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in world.face_pos.tolist()]
        self._ticks.publish(Clock(clock=stamp))
        self._states.publish(topics.joint_state(world.joint_pos, world.joint_vel, stamp))
        self._poses.publish(PoseArray(header=Header(stamp=stamp, frame_id="world"), poses=poses))
        self._images.publish(topics.image(world.view, stamp))
