"""Finds faces in a room's picture. They must be removed, because the labels would not account for them."""

import math
from typing import NamedTuple

import numpy as np

from ocelot.robot.camera import Camera, resize
from ocelot.robot.rig import camera_from_world
from ocelot.simulation.following.assets.importer.finding import WALL_SEARCH_PX, FaceFinder
from ocelot.simulation.following.assets.rooms.sphere import Coverage, angles, camera_rays, look_up, rays_at
from ocelot_data.progress import Progress

_VIEWS = [
    *((60, pan, tilt) for tilt in (-42, 0, 42) for pan in range(0, 360, 45)),
    *((110, pan, 0) for pan in range(0, 360, 60)),
    *((110, 0, tilt) for tilt in (-90, 90)),
]
"""(field of view, pan, tilt) in degrees. The wide views catch faces that straddle the narrow ones."""
_MARGIN = 1.3


class Suspect(NamedTuple):
    direction: np.ndarray
    radius_rad: float
    sure: bool


def suspects(coverage: Coverage, finder: FaceFinder, progress: Progress) -> list[Suspect]:
    """Return every possible face once. `sure` marks the confident detections."""
    rgb = np.where(coverage.known[..., None], coverage.rgb, np.uint8(128))
    found = []
    for fov_deg, pan_deg, tilt_deg in progress(_VIEWS, len(_VIEWS)):
        slope = math.tan(math.radians(fov_deg / 2))
        side = round(2 * slope * rgb.shape[1] / math.tau)
        camera = Camera(side, side, side / 2 / slope, side / 2 / slope)
        rotation = camera_from_world((math.radians(pan_deg), math.radians(tilt_deg))).T
        view = look_up(rgb, camera_rays(camera, rotation))
        if side > WALL_SEARCH_PX:
            camera = camera.resized((WALL_SEARCH_PX, WALL_SEARCH_PX))
            view = resize(view, camera.size)
        if np.ptp(view) and (boxes := list(finder.suspects(view))):
            for box, sure in [*finder.faces(view).items(), *((box, False) for box in boxes)]:
                corners = np.column_stack([np.reshape(box, (2, 2)), (1, 1)])
                rays = corners @ np.linalg.inv(camera.intrinsics).T @ rotation.T
                first, second = rays / np.linalg.norm(rays, axis=1, keepdims=True)
                middle = (first + second) / np.linalg.norm(first + second)
                found.append(Suspect(middle, _MARGIN * math.acos(min(first @ middle, 1)), sure))
    apart: list[Suspect] = []
    for each in sorted(found, key=lambda each: (not each.sure, -each.radius_rad)):
        if all(each.direction @ other.direction < math.cos(other.radius_rad / 2) for other in apart):
            apart.append(each)
    return apart


def without(coverage: Coverage, faces: list[Suspect]) -> Coverage:
    x, y, z = rays_at(*angles(coverage.known.shape[1]))
    known = coverage.known.copy()
    for face in faces:
        a, b, c = face.direction.tolist()
        known &= a * x + b * y + c * z < math.cos(face.radius_rad)
    return Coverage(coverage.rgb, known)
