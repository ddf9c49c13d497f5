"""Rooms to import: a 360° picture with spots in known directions, and sweeps of a built-in room."""

from functools import cache

import cv2
import numpy as np

from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.world.scenario import Finish, Room
from ocelot.simulation.following.world.scene import Backdrop, Light, Scene
from tests.support.gazebo_scenes import library
from tests.support.photos import drawn

NOBODY = np.empty((0, 3))
EVEN = Light((0.0, 0.0, 1.0), 0.0, 1.0)
SPOTS_DEG = [(0, 0), (50, 20), (-75, -50), (120, 60)]
"""To the left, and up."""


def direction(bearing_deg, elevation_deg):
    bearing, elevation = np.radians(bearing_deg), np.radians(elevation_deg)
    parts = np.cos(bearing) * np.cos(elevation), np.sin(bearing) * np.cos(elevation), np.sin(elevation)
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def spotted(bearing_deg, elevation_deg):
    """What is seen in these directions: green spots on stripes of red and blue."""
    nearest = (direction(bearing_deg, elevation_deg) @ direction(*np.transpose(SPOTS_DEG)).T).max(axis=-1)
    stripes = 110 + 60 * np.sin(np.radians(9 * bearing_deg)) * np.cos(np.radians(elevation_deg)) ** 2
    channels = stripes, 255 * np.exp((nearest - 1) / 8e-4), 110 + 60 * np.sin(np.radians(7 * elevation_deg))
    return np.stack(np.broadcast_arrays(*channels), axis=-1).round().astype(np.uint8)


def spotted_sphere(width=1024):
    degrees = (np.arange(width) + 0.5) * 360 / width
    return spotted(180 - degrees[None], 90 - degrees[: width // 2, None])


def saved(path, rgb):
    cv2.imwrite(str(path), rgb[..., ::-1])
    return path


def inside(panorama, yaw_rad=0.0, light=EVEN):
    return Scene(light, (), (), (), Backdrop(panorama, yaw_rad, (1.0, 1.0, 1.0)))


def spot_errors_px(engine, panorama, spots, yaw_deg=0):
    """How far each spot shows from its direction's projection, in a view that holds it off centre."""
    errors = []
    for bearing, elevation in spots:
        pose = tuple(np.radians([bearing + yaw_deg - 12, 8 - elevation]).tolist())
        frame = engine.load(inside(panorama, np.radians(yaw_deg)), pose, NOBODY).frame
        point = engine.rig.position + direction(bearing + yaw_deg, elevation)
        due = engine.rig.project(point[None], pose, engine.rig.view.resized(engine.size))[0]
        near = np.hypot(*(np.indices(frame.shape[:2])[::-1] - due[:, None, None])) < 30
        moments = cv2.moments((frame[..., 1] - 60.0).clip(0) * near)
        errors.append(np.hypot(*(np.array([moments["m10"], moments["m01"]]) / moments["m00"] - due)))
    return errors


@cache
def _crowded_room():
    walls = sorted(drawn("background"), key=lambda wall: -library().path(wall.id).stat().st_size)
    finishes = [
        Finish(asset=a.id, tint=(1, 1, 1)) for a in (*walls[:4], drawn("floor")[0], drawn("ceiling")[0])
    ]
    box = {"wall_distance_m": 4, "height_m": 3, "yaw_rad": 0.3}
    room = Room(**box, walls=finishes[:4], floor=finishes[4], ceiling=finishes[5])
    return Scene(EVEN, room.surfaces(library()), (), ())


def views(poses, size=(320, 240), scene=None):
    """Of a built-in room of six planes, unless another scene is given."""
    with open_engine("planar", size) as engine:
        return [engine.load(scene or _crowded_room(), tuple(pose), NOBODY).frame for pose in poses]
