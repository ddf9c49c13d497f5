"""Topic names, QoS profiles, and conversions between ROS messages and plain values."""

import array

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Twist, Vector3
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image, JointState, RegionOfInterest
from std_msgs.msg import Header

from ocelot.robot.policies.detector import Detection
from ocelot.robot.rig import JOINT_NAMES, Pair

IMAGE = "camera/image_raw"
ANNOTATED = "camera/image_annotated"
CMD_VEL = "cmd_vel"
FACE_ROI = "tracking/face_roi"
JOINT_STATES = "joint_states"
FACE_POSES = "sim/face_poses"
COMMAND = "sim/command"

NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Subscribers keep only the newest message. Publishers stay reliable, which matches any subscriber."""
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)


def image(view: np.ndarray, stamp: Time) -> Image:
    height, width, _ = view.shape
    header = Header(stamp=stamp, frame_id="camera_link")
    data = array.array("B", view.tobytes())  # rclpy validates any other type byte by byte, slowly
    return Image(header=header, height=height, width=width, encoding="rgb8", step=3 * width, data=data)


def twist(velocity: Pair) -> Twist:
    return Twist(angular=Vector3(z=float(velocity[0]), y=float(velocity[1])))


def velocity_of(message: Twist) -> Pair:
    return message.angular.z, message.angular.y


def joint_state(position: Pair, velocity: Pair, stamp: Time) -> JointState:
    names = list(JOINT_NAMES)
    return JointState(header=Header(stamp=stamp), name=names, position=position, velocity=velocity)


def roi(face: Detection | None) -> RegionOfInterest:
    """The face's box, or an empty one if there is no face."""
    left, top, width, height = face.box if face else (0, 0, 0, 0)
    return RegionOfInterest(x_offset=max(left, 0), y_offset=max(top, 0), width=width, height=height)


def face_of(message: RegionOfInterest) -> Detection | None:
    return Detection.from_box(message.x_offset, message.y_offset, message.width) if message.width else None
