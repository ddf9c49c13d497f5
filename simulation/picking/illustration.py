"""Frames with the named object, its place and the oracle's phase drawn on."""

from collections.abc import Sequence

import cv2
import numpy as np

from ocelot.simulation.picking.features import Phase
from ocelot.simulation.picking.scene import Assignment, project
from ocelot_data.episode.signals import Signals
from ocelot_data.report.illustration import HEIGHT, Illustrator

_TARGET, _PLACE = (60, 255, 110), (255, 220, 40)
_NEAREST_M = 0.02
"""A point that is nearer to a camera than this, or behind it, is not marked."""


def _mark_task(picture: np.ndarray, camera: str, episode: Signals, step: int) -> None:
    """Draw the target and its destination on one camera's picture, which is `HEIGHT` pixels high."""
    assignment, scale = Assignment.of(episode), HEIGHT / episode.features.cameras[camera][1]
    intrinsics, poses = (episode.arrays[f"{name}_{camera}"] for name in ("intrinsics", "extrinsics"))
    pose = poses[step] if poses.ndim == 3 else poses

    def locate(point: np.ndarray) -> tuple[list[int], float] | None:
        """Return a point's pixel, and the scale there in pixels per metre."""
        if (depth_m := (point - pose[:3, 3]) @ pose[:3, 2]) < _NEAREST_M:
            return None
        pixel = (project(point, intrinsics, pose) + 0.5) * scale - 0.5
        return pixel.clip(-1e4, 1e4).round().astype(int).tolist(), scale * intrinsics[0, 0] / depth_m

    if place := locate(assignment.goal):
        cv2.drawMarker(picture, place[0], _PLACE, cv2.MARKER_CROSS, 14, 2)
    if target := locate(episode.object_pos[step, episode.target]):
        radius_m = np.hypot(assignment.item.reach_m, assignment.item.height_m / 2)
        cv2.circle(picture, target[0], min(round(radius_m * target[1]), HEIGHT), _TARGET, 2, cv2.LINE_AA)


class PickingIllustrator(Illustrator):
    legend = (
        "Left: cam_high. Right: cam_wrist. The green ring is the named object, and the yellow cross is where "
        "it must go. The oracle's phase is red in a frame that is `perturbed`."
    )

    def draw(self, frames: Sequence[np.ndarray], episode: Signals, step: int) -> np.ndarray:
        views = [Illustrator().draw([frame], episode, step) for frame in frames]
        for camera, view in zip(episode.features.cameras, views, strict=True):
            _mark_task(view, camera, episode, step)
        picture, phase = np.hstack(views), Phase(episode.phase[step]).name.lower()
        picture[-22:, :84] = (200, 30, 30) if episode.perturbed[step] else picture[-22:, :84] // 3
        cv2.putText(
            picture, phase, (6, HEIGHT - 7), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255,) * 3, 1, cv2.LINE_AA
        )
        return picture

    def telling_step(self, episode: Signals) -> int:
        """Pick a frame for the report: the first in which the object is lowered, or else the last."""
        lowering = np.flatnonzero(episode.phase == Phase.LOWER)
        return int(lowering[0]) if len(lowering) else len(episode) - 1
