"""Places a cut of footage around the camera: its direction and size, and the camera's starting pose."""

import math
from dataclasses import replace

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.engines.footage.plane import Plane
from ocelot.simulation.following.footage.episodes.scenario import FilmedFace
from ocelot.simulation.following.footage.episodes.shots import Cut
from ocelot.simulation.following.labels import Label
from ocelot.simulation.following.recipe import FollowingRecipe

_FOCAL = 0.42, 1.1
"""The focal length's range, in units of the picture's longer side, which then spans 100° to 50°."""
_LEAST_FOCAL = 0.3
_ASIDE_RAD = 0.25
"""The largest offset of the principal point from the faces. With none, perspective would reveal them."""
_TILT_RAD = -0.35, 0.15
_PAN_SHARE = 0.75
"""The share of the pan range used for placing pictures, so that joint angles do not reveal the target."""
_CROSSING = {"in": (0.15, 0.5), "out": (0.55, 0.85)}
"""When a walker crosses the frame's edge, as a share of the episode."""


def draw_plane(rng: np.random.Generator, cut: Cut, recipe: FollowingRecipe) -> Plane:
    size, (pan, tilt) = cut.item.size, recipe.rig.joints
    focal = max(size) * math.exp(rng.uniform(*np.log(_FOCAL)))
    if cut.boxes.size:
        # Keep faces within the size range of simulated ones.
        largest_px = np.median((cut.boxes[..., 3] - cut.boxes[..., 1]).max(axis=1))
        focal = float(np.clip(focal, *np.multiply(recipe.faces.x_m, largest_px / recipe.faces.head_m)))
        focal = max(focal, _LEAST_FOCAL * max(size))
        middle = cut.boxes.reshape(-1, 2).mean(axis=0)
    else:
        middle = rng.uniform(0.2, 0.8, 2) * size
    x, y = (middle + rng.uniform(-_ASIDE_RAD, _ASIDE_RAD, 2) * focal).tolist()
    facing = _PAN_SHARE * rng.uniform(pan.lower, pan.upper), tilt.clamp(rng.uniform(*_TILT_RAD))
    return Plane(focal, (x, y), facing)


def filmed_faces(cut: Cut, plane: Plane, recipe: FollowingRecipe) -> tuple[FilmedFace, ...]:
    """Model each face as an upright card of standard height, at the distance that matches its box."""
    rig, head_m = recipe.rig, recipe.faces.head_m
    places = cut.boxes[..., [[0, 1], [2, 1], [2, 3], [0, 3]]]
    corners, centres = (
        _unit(points - rig.position) for points in (plane.points(places, rig), plane.centres(cut.boxes, rig))
    )
    sides_rad = np.linalg.norm(corners - np.roll(corners, -1, axis=2), axis=-1)
    across_rad, down_rad = sides_rad[..., ::2].mean(axis=-1), sides_rad[..., 1::2].mean(axis=-1)
    distance_m = head_m * np.hypot(centres[..., 0], centres[..., 1]) / down_rad
    paths = (rig.position + centres * distance_m[..., None]).round(5).swapaxes(0, 1).tolist()
    halves_m = (np.median(across_rad * distance_m, axis=0) / 2).round(4).tolist()
    boxes_m = [(-half_m, -head_m / 2, half_m, head_m / 2) for half_m in halves_m]
    return tuple(
        FilmedFace(asset=f"{cut.item.id}-{n}", attributes={}, box_m=box_m, card_m=box_m, path=path)
        for n, (box_m, path) in enumerate(zip(boxes_m, paths, strict=True))
    )


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def unseen_for_a_while(
    rng: np.random.Generator, cut: Cut, plane: Plane, rig: Rig, label: Label
) -> tuple[Plane, Pair | None] | None:
    """Stage a label whose target is out of view for a while.

    Returns the plane and the starting pose (None for the default), or None if the person walks too little.
    The person is in the footage throughout, so their position is known even when the camera does not see
    them.
    """
    assert label.walk
    (pan, tilt), (across, down) = rig.joints, rig.view.fov_rad
    if label.searches:
        return plane, (rng.uniform(pan.lower, pan.upper), tilt.clamp(rng.uniform(-0.7, 0.7) * down))
    crossing = int(rng.uniform(*_CROSSING[label.walk]) * len(cut.frames))
    boxes = cut.boxes[[0, crossing, -1], 0]
    (first, _), (then, level), (last, _) = map(rig.aim, plane.centres(boxes, rig))
    heading, face_rad = math.copysign(1, last - first), np.ptp(boxes[1, ::2]) / plane.px_per_m
    if min(heading * (then - first), heading * (last - then)) < 0.6 * face_rad:
        return None
    edge_rad = heading * across / 2 / math.cos(level)
    if label.walk == "in":
        return plane, (pan.clamp(then + edge_rad), tilt.clamp(level + rng.uniform(-0.35, 0.35) * down))
    # The camera follows them, so they can leave the view only at a joint limit.
    beyond = (pan.upper if heading > 0 else pan.lower) + edge_rad
    if abs(beyond + last - then) > 0.97 * math.pi:
        return None
    return replace(plane, facing=(plane.facing[0] + beyond - then, plane.facing[1])), None
