"""From any picture to a view: the (480, 640, 3) uint8 RGB that policies take."""

from typing import Any

import cv2
import numpy as np

from robot import rig
from robot.camera import resize
from robot.errors import RobotError

_ENCODINGS = {
    "rgb8": (3, None),
    "bgr8": (3, cv2.COLOR_BGR2RGB),
    "rgba8": (4, cv2.COLOR_RGBA2RGB),
    "bgra8": (4, cv2.COLOR_BGRA2RGB),
    "mono8": (1, cv2.COLOR_GRAY2RGB),
}


def fit(picture: np.ndarray) -> np.ndarray:
    """The whole picture at the view's size. Another shape gets black bars, so that faces keep theirs."""
    height, width = picture.shape[:2]
    if (width, height) == rig.CAMERA.size:
        return picture
    scale = min(rig.CAMERA.width / width, rig.CAMERA.height / height)
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (rig.CAMERA.width - width) // 2, (rig.CAMERA.height - height) // 2
    view = np.zeros((rig.CAMERA.height, rig.CAMERA.width, 3), np.uint8)
    view[top : top + height, left : left + width] = resize(picture, (width, height))
    return view


def from_message(image: Any) -> np.ndarray:
    """The view in a `sensor_msgs/Image`, from rclpy or from a bag."""
    if image.encoding not in _ENCODINGS:
        raise RobotError(f"cannot read images encoded as {image.encoding!r}; use {', '.join(_ENCODINGS)}")
    channels, conversion = _ENCODINGS[image.encoding]
    if not 0 < image.width * channels * image.height <= image.step * image.height == len(image.data):
        raise RobotError(
            f"an image of {image.width}×{image.height} holds {len(image.data)} bytes; mend its source"
        )
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    picture = rows[:, : image.width * channels].reshape(image.height, image.width, channels)
    return fit(picture if conversion is None else cv2.cvtColor(picture, conversion))
