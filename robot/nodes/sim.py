"""sim_node: a simulated world in place of camera_node and servo_node. The caller passes the world in."""

from collections.abc import Callable
from typing import Protocol

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray, Twist
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header, String

from ocelot.robot.config.parameters import SimSettings
from ocelot.robot.hardware.command_timeout import CommandTimeout
from ocelot.robot.nodes import topics
from ocelot.robot.nodes.base import RobotNode
from ocelot.robot.rig import Pair, Rig


class World(Protocol):
    command: str
    view: np.ndarray
    joint_pos: Pair
    joint_vel: Pair
    face_pos: np.ndarray
    """(F, 3) positions in the world frame. The first is the face that the command refers to."""

    def step(self, velocity: Pair) -> None:
        """Advance by one frame."""

    def close(self) -> None: ...


class SimNode(RobotNode[SimSettings]):
    def __init__(self, make_world: Callable[[SimSettings, Rig], World]) -> None:
        super().__init__(SimSettings)
        self._make_world, self._world = make_world, make_world(self.settings, self.rig)
        self._steps = 0
        self._timeout = CommandTimeout()
        self._ticks = self.create_publisher(Clock, "/clock", 1)
        self._images = self.create_publisher(Image, topics.IMAGE, 1)
        self._states = self.create_publisher(JointState, topics.JOINT_STATES, 10)
        self._poses = self.create_publisher(PoseArray, topics.FACE_POSES, 10)
        self._words = self.create_publisher(String, topics.COMMAND, topics.LATCHED)
        self._words.publish(String(data=self._world.command))
        self.create_subscription(Twist, topics.CMD_VEL, self._on_command, topics.NEWEST)
        self.every(self.rig.dt, self._step)

    def configure(self, settings: SimSettings) -> None:
        world = self._make_world(settings, self.rig)
        self._world.close()
        self._world = world
        self._words.publish(String(data=world.command))

    def close(self) -> None:
        self._world.close()

    def _on_command(self, command: Twist) -> None:
        self._timeout.command(topics.velocity_of(command), self._steps * self.rig.dt)

    def _step(self) -> None:
        """An engine that cannot keep up slows the simulated clock; no step is skipped."""
        world = self._world
        world.step(self._timeout.velocity(self._steps * self.rig.dt))
        self._steps += 1
        stamp = Time(nanoseconds=self._steps * 10**9 // self.rig.rate_hz).to_msg()
        poses = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in world.face_pos.tolist()]
        self._ticks.publish(Clock(clock=stamp))
        self._states.publish(topics.joint_state(world.joint_pos, world.joint_vel, stamp))
        self._poses.publish(PoseArray(header=Header(stamp=stamp, frame_id="world"), poses=poses))
        self._images.publish(topics.image(world.view, stamp))
