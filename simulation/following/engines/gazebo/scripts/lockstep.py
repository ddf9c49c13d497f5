"""The Gazebo server, stepped over a socket. Usage: `python lockstep.py SOCKET_FD WORLD TOPIC RIG JOINT...`.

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
from functools import lru_cache
from typing import Any

from gz import sim8
from loopback import confine_discovery
from messages import message
from native import RENDERER, Subscription, drop_lamp_grid, loaded, use_one_ogre_thread

SAME_INSTANT_S = 1e-4
Image = message("image")


class Lockstep:
    """A Gazebo system plugin that blocks each step until the client requests it."""

    def __init__(self, channel: socket.socket, topic: str, rig: str, *joint_names: str) -> None:
        self._images: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        use_one_ogre_thread()
        self._joint = lru_cache(self._find_joint)
        self._script = self._run(channel, topic, rig, *joint_names)

    def before_step(self, info: Any, ecm: Any) -> None:
        self._now_s, self._ecm = (info.sim_time - info.dt).total_seconds(), ecm
        try:
            next(self._script)
        except BaseException:
            # Exit immediately: Gazebo must not take another step or wait for its renderer to shut down.
            traceback.print_exc()
            os._exit(1)

    def _run(self, channel: socket.socket, topic: str, rig: str, *joint_names: str) -> Iterator[None]:
        """Each `yield` lets Gazebo take one step."""
        joints = [self._joint(rig, name) for name in joint_names]
        for joint in joints:
            joint.enable_position_check(self._ecm, True)
        yield from self._start_camera(topic)
        requests = channel.makefile("rb")
        while True:
            velocity, resets = pickle.load(requests)
            for model, positions in resets.items():
                for name, position in positions.items():
                    self._joint(model, name).reset_position(self._ecm, [position])
                    self._joint(model, name).reset_velocity(self._ecm, [0.0])
            for joint, rate in zip(joints, velocity, strict=True):
                joint.set_velocity(self._ecm, [rate])
            yield
            angles = tuple(joint.position(self._ecm)[0] for joint in joints)
            channel.sendall(pickle.dumps((angles, self._frame())))

    def _start_camera(self, topic: str) -> Iterator[None]:
        """Step until the camera publishes frames. After that, every step produces one."""
        while not loaded(RENDERER):
            yield
            time.sleep(0.01)
        # The renderer has begun to start, so this step waits until it has finished.
        yield
        drop_lamp_grid()
        self._subscription = Subscription(topic, self._images.put)
        while self._images.empty():
            yield
            time.sleep(0.01)
        yield
        self._frame()

    def _frame(self) -> bytes:
        """Wait for the frame of the current sim time. The parent process enforces the timeout."""
        while True:
            image = Image.FromString(self._images.get())
            late_s = image.header.stamp.sec + image.header.stamp.nsec * 1e-9 - self._now_s
            if late_s > SAME_INSTANT_S:
                raise RuntimeError(f"the frame of sim time {self._now_s:.3f} s is missing")
            if late_s > -SAME_INSTANT_S:
                return image.data

    def _find_joint(self, model: str, name: str) -> Any:
        owner = sim8.Model(sim8.World(sim8.world_entity(self._ecm)).model_by_name(self._ecm, model))
        joint = sim8.Joint(owner.joint_by_name(self._ecm, name))
        if not joint.valid(self._ecm):
            raise LookupError(f"the world has no joint {name} in {model}")
        return joint


def main(socket_fd: str, world: str, *arguments: str) -> None:
    lockstep = Lockstep(socket.socket(fileno=int(socket_fd)), *arguments)
    fixture = sim8.TestFixture(world)
    fixture.on_pre_update(lockstep.before_step)
    fixture.finalize()
    confine_discovery()
    fixture.server().run(True, 0, False)


if __name__ == "__main__":
    main(*sys.argv[1:])
