"""Places a picture in front of the camera for a trial, and chooses the camera's starting pose."""

import math

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.engines.footage.plane import Plane

REFERENCE_SIZE = 640, 480
_REFERENCE_FOCAL_PX = 320 / math.tan(math.radians(62.2 / 2))
"""The reference camera for sizes in pixels. A picture covers the same angles for every rig."""
FACE_PX = 40, 100
_SHRINK = 0.95
_ATTEMPTS = 100


def _middle(boxes: np.ndarray) -> np.ndarray:
    """Return the centre of the bounding box of all `boxes` (..., 4)."""
    flat = boxes.reshape(-1, 4)
    return (flat[:, :2].min(axis=0) + flat[:, 2:].max(axis=0)) / 2


def place(size: tuple[int, int], boxes: np.ndarray, shrink: float = 1.0) -> Plane:
    """Return the plane for a picture of this size, whose faces are `boxes` (T, F, 4)."""
    scale, ahead = REFERENCE_SIZE[0] / max(size), np.divide(size, 2)
    if boxes.size:
        height = float(np.median(boxes[..., 3] - boxes[..., 1]))
        scale = shrink * min(max(scale * height, FACE_PX[0]), FACE_PX[1]) / height
        # Shift a much enlarged picture, or faces near its edge would be seen at a steep angle.
        reach = np.divide(REFERENCE_SIZE, 2 * scale)
        ahead = ahead.clip(_middle(boxes) - reach, _middle(boxes) + reach)
    return Plane(_REFERENCE_FOCAL_PX / scale, (float(ahead[0]), float(ahead[1])))


def within_limits(rig: Rig, joint_pos: Pair) -> Pair:
    return rig.joints[0].clamp(joint_pos[0]), rig.joints[1].clamp(joint_pos[1])


def _in_view(plane: Plane, boxes: np.ndarray, rig: Rig, joint_pos: Pair) -> bool:
    seen = plane.boxes_in_view(boxes, rig, joint_pos)
    return bool((seen[:, :2] >= 0).all() and (seen[:, 2:] < rig.view.size).all())


def start(plane: Plane, boxes: np.ndarray, rig: Rig, aside_rad: float = 0.0) -> Pair:
    """Return a pose `aside_rad` to the side of the faces (F, 4), or less if needed to keep them in view."""
    pan, tilt = rig.aim(plane.points(_middle(boxes), rig)) if boxes.size else (0.0, 0.0)
    for attempt in range(_ATTEMPTS):
        pose = within_limits(rig, (pan + aside_rad * _SHRINK**attempt, tilt))
        if not aside_rad or _in_view(plane, boxes, rig, pose):
            break
    return pose


def place_in_view(size: tuple[int, int], boxes: np.ndarray, rig: Rig) -> Plane | None:
    """As `place`, but smaller if the camera could not otherwise start with everybody in view."""
    planes = (place(size, boxes, _SHRINK**attempt) for attempt in range(_ATTEMPTS))
    return next((p for p in planes if _in_view(p, boxes[0], rig, start(p, boxes[0], rig))), None)
