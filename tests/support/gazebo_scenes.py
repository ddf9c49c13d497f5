"""Scenarios and measurements that the Gazebo tests and benchmark share."""

from dataclasses import replace
from functools import cache

import cv2
import numpy as np

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe, SensorRanges
from ocelot.simulation.following.world.scene import Card, Light
from tests.support.rigs import RIG

NO_NOISE = SensorRanges(
    **dict.fromkeys(
        ("noise", "brightness", "exposure_ev", "white_balance_ev", "defocus_deg", "shutter_s"), (0, 0)
    ),
    saturation=(1, 1),
    gamma=(1, 1),
    compressed=0,
)


@cache
def library():
    return open_library(["builtin"])


def planned(count, label=None, **recipe):
    """Scenarios with their scenes, with the camera model off; no two are twins."""
    planner = Planner(
        FollowingRecipe(**{"seconds": 1, "sensor": NO_NOISE, "twins": False} | recipe), library()
    )
    numbers = [n for n in range(20 * count + 100) if label in (None, *planner.group(n).labels)][:count]
    scenarios = [planner.scenario(n) for n in numbers]
    return [(scenario, scenario.layout.scene(library())) for scenario in scenarios]


def film(engine, scenario, scene):
    """An episode's frames and signals."""
    frames = []
    signals = rollout(engine, scenario, scene, lambda frame: frames.append(frame.copy()))
    return np.array(frames), signals


def first_view(engine, scenario, scene):
    return engine.load(scene, scenario.layout.start_joint_pos, scenario.face_positions()[0])


def with_marker(scene, file, half_m=0.1):
    """The scene's one face becomes a soft white spot about its aim point, alone in the dark."""
    spot = cv2.getGaussianKernel(128, 16) @ cv2.getGaussianKernel(128, 16).T
    picture = np.full((128, 128, 4), 255, np.uint8)
    picture[..., 3] = np.rint(255 * spot / spot.max())
    file.write_bytes(cv2.imencode(".png", picture)[1])
    marker = Card(file, (-half_m, -half_m, half_m, half_m))
    return replace(scene, light=Light((0.0, 0.0, 1.0), 0.0, 1.0), room=(), distractors=(), faces=(marker,))


def centroid(frame):
    moments = cv2.moments((frame[..., 1] / 255) ** 2.2)
    return moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]


def camera_px(offsets, rig=RIG):
    """The length of offsets in a dataset frame, in pixels of the camera's view at a width of 640."""
    scale = np.divide(rig.view.size, rig.frame) * 640 / rig.view.width
    return np.linalg.norm(np.multiply(offsets, scale), axis=-1)
