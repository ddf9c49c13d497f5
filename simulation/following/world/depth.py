"""Depth, and points on the faces, worked out from a scene's planes and its cut-outs' alpha."""

import math
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.assets.library import Library
from ocelot.simulation.following.world.figure import Figure
from ocelot.simulation.following.world.scenario import Face, Scenario
from ocelot.simulation.following.world.scene import Card, Scene, card_image, card_points, corners
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

if TYPE_CHECKING:
    from ocelot_data.dataset.folder import Folder

POINTS_A_FACE = 64
_POINTS_REACH = 0.8
"""Points spread over this fraction of the way from the aim point to the edge of the face's box."""
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


@lru_cache(maxsize=64)
def _solid(texture: Path | Figure) -> np.ndarray:
    """A mask of where a card is at least half opaque."""
    return card_image(texture)[..., 3] >= 128


def _is_solid(card: Card, across: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Whether the card is solid at these points, given in coordinates from 0 to 1."""
    height, width = (solid := _solid(card.texture)).shape
    return solid[
        (down * height).astype(int).clip(0, height - 1), (across * width).astype(int).clip(0, width - 1)
    ]


def cast(
    rig: Rig, scene: Scene, joint_pos: Pair | np.ndarray, face_pos: np.ndarray, x: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Depth in metres along the optical axis at pixels of a dataset frame, and the face seen there or -1."""
    pixel_from_ray = rig.frame_camera.intrinsics @ rig.world_from_camera(joint_pos)[:3, :3].T

    def on_plane(origin: np.ndarray, across: np.ndarray, down: np.ndarray) -> np.ndarray:
        """The matrix that takes a pixel to (across, down, 1) / depth on a plane."""
        return np.linalg.inv(pixel_from_ray @ np.array([across, down, origin - rig.position]).T)

    def at_pixels(row: np.ndarray) -> np.ndarray:
        return row[0] * x + (row[1] * y + row[2])

    # The room is convex, so the surface that a ray meets is the one with the greatest 1 / depth.
    walls = (on_plane(*np.array([wall.origin, wall.across, wall.down])) for wall in scene.room)
    nearness = np.maximum.reduce([at_pixels(wall[2]) for wall in walls])
    faces = np.full(nearness.shape, -1)
    cards = [*zip(scene.faces, face_pos, strict=True), *scene.distractors]
    for number, (card, position) in enumerate(cards):
        top_left, top_right, _, bottom_left = card_points(np.asarray(position, float), corners(card.extent))
        across, down, near = map(at_pixels, on_plane(top_left, top_right - top_left, bottom_left - top_left))
        hit = (near > nearness) & (across >= 0) & (across < near) & (down >= 0) & (down < near)
        if hit.any():
            hit[hit] = _is_solid(card, across[hit] / near[hit], down[hit] / near[hit])
            nearness[hit], faces[hit] = near[hit], number if number < len(scene.faces) else -1
    return 1 / nearness, faces


def _offsets_m(face: Face, card: Card) -> np.ndarray:
    """(P, 2) offsets from the aim point, starting at it: an even spiral over the face's opaque parts."""
    turn = np.arange(POINTS_A_FACE)
    spiral = np.sqrt(turn / POINTS_A_FACE) * np.array(
        [np.cos(turn * _GOLDEN_ANGLE), np.sin(turn * _GOLDEN_ANGLE)]
    )
    offsets = spiral.T * face.box_m[2:] * _POINTS_REACH
    top_left, _, bottom_right, _ = corners(card.extent)
    return offsets[_is_solid(card, *((offsets - top_left) / (bottom_right - top_left)).T)]


class EpisodeGeometry:
    """A stored episode's scene in 3D, as `ocelot_data.exports.tracks.Geometry` describes it."""

    def __init__(self, library: Library, signals: Signals) -> None:
        scenario = Scenario.of(signals)
        self._rig, layout = scenario.rig, scenario.layout
        self._scene, self._signals = layout.scene(library), signals
        offsets = [_offsets_m(face, card) for face, card in zip(layout.faces, self._scene.faces, strict=True)]
        self.point_objects = np.repeat(np.arange(len(offsets)), np.array([len(o) for o in offsets], int))
        anchors = signals.face_pos[:, self.point_objects].astype(float)
        self.points = card_points(anchors, np.concatenate([np.empty((0, 2)), *offsets])[:, None])[:, :, 0]
        self.extras = {
            "face_index": self.point_objects,
            "target": signals.target,
            "joint_pos": signals.joint_pos,
        }

    def cast(self, step: int, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return cast(self._rig, self._scene, self._signals.joint_pos[step], self._signals.face_pos[step], x, y)


def library_of(dataset: "Folder", instead: Iterable[str] = ()) -> Library:
    """The assets of every run in a dataset, from the libraries that it names or from others `instead`."""
    names = sorted(set(instead)) or dataset.libraries()
    try:
        libraries = [open_library([name]).whole for name in names]
    except InputError as error:
        raise InputError(f"{error}, or say with --assets where the dataset's library is now") from error
    return Library(held for each in libraries for held in each.holdings())
