"""Draws what the tracker saw and did on a view."""

import math

import cv2
import numpy as np

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.policies.detector import Detection
from ocelot.robot.rig import Pair, Rig

GREEN, WHITE, RED, YELLOW, BLACK = (0, 255, 0), (255, 255, 255), (255, 0, 0), (255, 255, 0), (0, 0, 0)
_CAPTION_PX = 28


def annotate(
    view: np.ndarray, face: Detection | None, velocity: Pair, settings: TrackerSettings, rig: Rig
) -> np.ndarray:
    """A copy with the face's box, a crosshair, the error vector, the deadband and the command."""
    picture, camera = view.copy(), rig.view
    x, y = camera.width // 2, camera.height // 2
    band = round(camera.fx * math.tan(settings.deadband))
    cv2.drawMarker(picture, (x, y), WHITE, cv2.MARKER_CROSS, 40)
    cv2.rectangle(picture, (x - band, y - band), (x + band, y + band), YELLOW)
    if face:
        cv2.rectangle(picture, face.box, GREEN, 2)
        cv2.arrowedLine(picture, (x, y), (round(face.u), round(face.v)), RED, 2)
    state = settings.command if settings.enabled else "disabled"
    picture[-_CAPTION_PX:] = BLACK
    caption = f"pan {velocity[0]:+.2f}  tilt {velocity[1]:+.2f} rad/s   {state}"
    cv2.putText(
        picture, caption, (8, camera.height - 9), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA
    )
    return picture
