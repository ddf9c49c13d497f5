"""From any picture to a view: the (480, 640, 3) uint8 RGB that policies take."""

from typing import Any

import numpy as np

from robot import rig
from robot.camera import resize
from robot.image_messages import picture_of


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
    """The view in a `sensor_msgs/Image` or `CompressedImage`, from rclpy or from a bag."""
    return fit(picture_of(image))
