"""Joins the pictures of a camera that turns on the spot: a robot's bag, a video or several photos."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from ocelot.robot.bags import tracking
from ocelot.robot.camera import Camera, resize
from ocelot.robot.image_messages import picture_of
from ocelot.robot.rig import Pair, Rig, camera_from_world
from ocelot.simulation.following.assets.importer.photos import Unusable
from ocelot.simulation.following.assets.rooms.sphere import (
    Coverage,
    angles,
    rays_at,
    sample,
    turned,
    width_for,
)
from ocelot.simulation.following.footage.importer.videos import PhoneVideo

MOST_PICTURES = 60
"""Limited because the stitcher compares every pair of pictures."""
_STEP = 0.3
"""The spacing of the pictures that are kept, as a fraction of the field of view."""
_STILL_RAD_S, _SPEED_OVER_S = 0.05, 0.3
_COARSE = 16
_WORLD_FROM_STITCHER = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])


class PosedPicture(NamedTuple):
    rgb: np.ndarray
    camera: Camera
    camera_from_world: np.ndarray
    trust: float = 1


def _centrality(shot: PosedPicture, bearing: np.ndarray, elevation: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return for each direction a weight, from 1 at the shot's centre to 0 at its edge, and its x and y."""
    rays = turned(shot.camera_from_world, rays_at(bearing, elevation))
    pixels = shot.camera.project(np.stack(rays, axis=-1)).astype(np.float32)
    inward = (1 - np.abs(pixels / np.array(shot.camera.centre, np.float32) - 1)).clip(0)
    return inward.prod(axis=-1), pixels[..., 0], pixels[..., 1]


def joined(shots: Sequence[PosedPicture]) -> Coverage:
    """Blend shots into a panorama. Overlaps strongly favour the shot whose centre is nearest."""
    width = width_for(float(np.median([shot.camera.fx for shot in shots])))
    bearing, elevation = angles(width)
    total = np.zeros((width // 2, width, 4), np.float32)
    for shot in shots:
        if (scale := width / math.tau / shot.camera.fx) < 1:
            size = round(shot.camera.width * scale), round(shot.camera.height * scale)
            shot = shot._replace(rgb=resize(shot.rgb, size), camera=shot.camera.resized(size))
        near = cv2.dilate(_centrality(shot, *angles(width // _COARSE))[0], np.ones((3, 3))) > 0
        rows, columns = (np.flatnonzero(near.any(axis=axis).repeat(_COARSE)) for axis in (1, 0))
        if rows.size:
            central, x, y = _centrality(shot, bearing[:, columns], elevation[rows])
            colours = sample(cv2.cvtColor(shot.rgb, cv2.COLOR_RGB2RGBA), x, y)
            total[np.ix_(rows, columns)] += colours * (shot.trust * central**4)[..., None]
    known = total[..., 3] > 1e-12
    total *= 255 / np.maximum(total[..., 3:], 1e-12)
    return Coverage(cv2.convertScaleAbs(total[..., :3]), known)


def bag_shots(bag: Path, topic: str, rig: Rig, warn: Callable[[str], object]) -> list[PosedPicture]:
    """Pick the slowest-moving frame in each direction, because latency misplaces frames during a turn."""
    joints, cell_rad = tracking.joint_log(bag), _STEP * np.array(rig.view.fov_rad)
    steadiest: dict[tuple[int, ...], tuple[float, Pair, Any]] = {}
    for time_ns, message in tracking.images(bag, topic, warn):
        before, now, after = (joints.at(time_ns / 1e9 + side * _SPEED_OVER_S / 2) for side in (-1, 0, 1))
        if before and now and after:
            speed = (math.dist(before, now) + math.dist(now, after)) / _SPEED_OVER_S
            cell = tuple(np.rint(now / cell_rad).astype(int).tolist())
            if cell not in steadiest or speed < steadiest[cell][0]:
                steadiest[cell] = speed, now, message
    if not steadiest:
        raise Unusable("it has no joint angles for its frames; record /joint_states too")
    shots = []
    for speed, joint_pos, message in steadiest.values():
        height, width = (rgb := picture_of(message)).shape[:2]
        if abs(width / height * rig.view.height / rig.view.width - 1) > 0.02:
            raise Unusable(
                f"its frames are {width}×{height} and the rig's are {rig.view.width}×{rig.view.height}; "
                "give the robot's settings with --config"
            )
        trust = 1 / (1 + (speed / _STILL_RAD_S) ** 2)
        shots.append(
            PosedPicture(rgb, rig.view.resized((width, height)), camera_from_world(joint_pos), trust)
        )
    return shots


def video_pictures(path: Path) -> Iterator[np.ndarray]:
    """Yield a frame whenever the view has moved by `_STEP`, and the last frame if it adds enough."""
    window, earlier, moved = cv2.createHanningWindow((128, 128), cv2.CV_32F), None, np.zeros(2)
    with closing(PhoneVideo(path)) as video:
        for rgb in video.pictures():
            small = resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (128, 128)).astype(np.float32)
            if earlier is not None:
                moved += cv2.phaseCorrelate(earlier.copy(), small.copy(), window)[0]
            if earlier is None or np.abs(moved).max() > _STEP * 128:
                moved[:] = 0
                yield rgb
            earlier = small
        if np.abs(moved).max() > _STEP * 128 / 4:
            yield rgb


def stitched_shots(pictures: Iterable[np.ndarray], warn: Callable[[str], object]) -> list[PosedPicture]:
    """OpenCV finds each picture's direction and focal length, and levels the horizon."""
    held = list(islice(pictures, MOST_PICTURES + 1))
    if len(held) > MOST_PICTURES:
        raise Unusable(f"it has over {MOST_PICTURES} views; turn round once, or give fewer photos")
    cv2.setRNGSeed(0)
    stitcher = cv2.Stitcher.create(cv2.Stitcher_PANORAMA)
    stitcher.setPanoConfidenceThresh(0.7)
    try:
        fitted = len(held) > 1 and stitcher.estimateTransform(held) == cv2.Stitcher_OK
    except cv2.error:  # a picture with too few features
        fitted = False
    if not fitted:
        raise Unusable("its pictures do not fit together; turn slowly on the spot, and overlap them by half")
    shots = []
    for number, found in zip(np.ravel(stitcher.component()), stitcher.cameras(), strict=True):
        focal, (height, width) = found.focal / stitcher.workScale(), held[number].shape[:2]
        rotation = (_WORLD_FROM_STITCHER @ found.R).T
        shots.append(PosedPicture(held[number], Camera(width, height, focal, focal), rotation))
    if len(shots) < len(held):
        warn(f"left out {len(held) - len(shots)} of {len(held)} pictures, which fit no others")
    return shots
