"""Converts pictures to views. A view is what a policy takes: uint8 RGB at the rig camera's resolution."""

from typing import Any

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.image_messages import picture_of
from ocelot.robot.rig import Rig


def fit(picture: np.ndarray, rig: Rig) -> np.ndarray:
    """Scale a picture to the view's size, with black bars if needed to keep its aspect ratio."""
    height, width = picture.shape[:2]
    if (width, height) == rig.view.size:
        return picture
    scale = min(rig.view.width / width, rig.view.height / height)
    width, height = max(1, round(width * scale)), max(1, round(height * scale))
    left, top = (rig.view.width - width) // 2, (rig.view.height - height) // 2
    view = np.zeros((rig.view.height, rig.view.width, 3), np.uint8)
    view[top : top + height, left : left + width] = resize(picture, (width, height))
    return view


def from_message(image: Any, rig: Rig) -> np.ndarray:
    """The view in a `sensor_msgs/Image` or `CompressedImage`, from rclpy or from a bag."""
    return fit(picture_of(image), rig)
