"""The Gazebo server, stepped over a socket. Usage: `python lockstep.py SOCKET_FD WORLD TOPIC JOINT...`.

Each request is one step. Its answer holds the joint angles and the frame of the sim time at the step's end.
"""

import os
import pickle
import queue
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any

from gz import math7, sim8
from messages import message
from native import Ogre, Subscription, loaded

SAME_INSTANT_S = 1e-4
Image = message("image")


class Lockstep:
    """A system that holds back each step until it is asked for."""

    def __init__(self, channel: socket.socket, topic: str, joint_names: tuple[str, ...]) -> None:
        self._images: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._ogre = Ogre()
        self._ogre.use_one_thread()
        self._script = self._run(channel, topic, joint_names)

    def before_step(self, info: Any, ecm: Any) -> None:
        self._now_s, self._ecm = (info.sim_time - info.dt).total_seconds(), ecm
        try:
            next(self._script)
        except BaseException:
            # Gazebo must not take another step, nor wait for its renderer to wind down.
            traceback.print_exc()
            os._exit(1)

    def _run(self, channel: socket.socket, topic: str, joint_names: tuple[str, ...]) -> Iterator[None]:
        """Each `yield` lets Gazebo take one step."""
        joints = [sim8.Joint(self._model("rig").joint_by_name(self._ecm, name)) for name in joint_names]
        for joint in joints:
            joint.enable_position_check(self._ecm, True)
        yield from self._start_camera(topic)
        requests = channel.makefile("rb")
        while True:
            velocity, poses, reset = pickle.load(requests)
            for joint, angle in zip(joints, reset, strict=False):
                joint.reset_position(self._ecm, [angle])
                joint.reset_velocity(self._ecm, [0.0])
            for joint, rate in zip(joints, velocity, strict=True):
                joint.set_velocity(self._ecm, [rate])
            for name, (x, y, z, yaw) in poses.items():
                self._model(name).set_world_pose_cmd(self._ecm, math7.Pose3d(x, y, z, 0, 0, yaw))
            yield
            angles = tuple(joint.position(self._ecm)[0] for joint in joints)
            channel.sendall(pickle.dumps((angles, self._frame())))

    def _start_camera(self, topic: str) -> Iterator[None]:
        """Step until frames flow. From then on each step has one."""
        while not loaded("libgz-rendering8-ogre2"):
            yield
            time.sleep(0.01)
        # The renderer has begun to start, so this step waits until it has finished.
        yield
        self._ogre.drop_lamp_grid()
        self._subscription = Subscription(topic, self._images.put)
        while self._images.empty():
            yield
            time.sleep(0.01)
        yield
        self._frame()

    def _frame(self) -> bytes:
        """The pixels of this instant. The owner keeps the deadline."""
        while True:
            image = Image.FromString(self._images.get())
            late_s = image.header.stamp.sec + image.header.stamp.nsec * 1e-9 - self._now_s
            if late_s > SAME_INSTANT_S:
                raise RuntimeError(f"the frame of sim time {self._now_s:.3f} s is missing")
            if late_s > -SAME_INSTANT_S:
                return image.data

    def _model(self, name: str) -> Any:
        entity = sim8.World(sim8.world_entity(self._ecm)).model_by_name(self._ecm, name)
        if entity == sim8.K_NULL_ENTITY:
            raise LookupError(f"the world has no model {name}")
        return sim8.Model(entity)


def main(socket_fd: str, world: str, topic: str, *joint_names: str) -> None:
    lockstep = Lockstep(socket.socket(fileno=int(socket_fd)), topic, joint_names)
    fixture = sim8.TestFixture(world)
    fixture.on_pre_update(lockstep.before_step)
    fixture.finalize()
    fixture.server().run(True, 0, False)


if __name__ == "__main__":
    main(*sys.argv[1:])
