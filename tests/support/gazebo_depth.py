"""What a real Gazebo depth camera sees, in the engine's own world."""

import numpy as np

from ocelot.simulation.following.engines.gazebo import GazeboEngine
from tests.support.rigs import RIG


class DepthEngine(GazeboEngine):
    """Its frames are float32 metres along the optical axis. A card is solid wherever its alpha is over 2%."""

    def _description(self):
        world, robot = super()._description()
        robot.find("gazebo/sensor").set("type", "depth_camera")
        robot.find("gazebo/sensor/camera/image/format").text = "R_FLOAT32"
        return world, robot

    def _picture(self, pixels):
        return np.frombuffer(pixels, np.float32).reshape(self.size[::-1]).copy()


def gazebo_depth(scene, joint_pos, face_pos):
    """(224, 224) float32. Each call starts a server, so keep a `DepthEngine` for many views."""
    with DepthEngine(RIG.frame, RIG) as engine:
        return engine.load(scene, joint_pos, face_pos).frame
