"""The footage engine for training data, in which the picture's edge does not stand out.

People are mostly filmed near the middle of a picture. With a plain colour beyond its edge, a policy could
find them by that edge alone. So the camera is surrounded with decoys: copies of the picture with its people
painted out, laid at random. The picture fades into them just as they fade into each other.
"""

import math
import random
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.rig import Pair, Rig, camera_from_world
from ocelot.simulation.following.assets.pictures import lay_over
from ocelot.simulation.following.assets.rooms.sphere import camera_rays, look_up
from ocelot.simulation.following.engines.base import Observation
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.engines.footage.engine import Screening
from ocelot.simulation.following.engines.warping import warp

FADE = 0.04
"""The width of the fade at each edge, as a fraction of the picture's shorter side."""
_DENSITY = 1.3
"""Texels per pixel at the frame's centre."""
_MOST_PER_RAD = 600
_SPACING, _JITTER = 0.8, 0.12
"""The decoys' grid spacing and random offset, as fractions of a decoy's width and height."""

Rectangle = tuple[int, int, int, int]
"""x0, y0, x1, y1 in the picture."""


@dataclass(frozen=True)
class Patchwork:
    window: Rectangle
    """The part of the picture that is shown. Usually a crop, since the decoys are partly covered too."""
    people: tuple[Rectangle, ...]
    """The regions painted out of the first picture to make the decoy."""
    scrap: Rectangle
    """The region of the picture that is used to paint over them."""
    seed: int


@dataclass(frozen=True)
class PatchedScreening(Screening):
    """The scene type of `PatchworkEngine`."""

    patchwork: Patchwork


@lru_cache(maxsize=2)
def _fading(size: tuple[int, int], reach: Pair) -> np.ndarray:
    """RGBA: opaque, but for a ramp of `reach` texels at each edge."""
    across, down = (
        np.minimum(1, np.minimum(np.arange(n), np.arange(n)[::-1]) / max(texels, 1)).astype(np.float32)
        for n, texels in zip(size, reach, strict=True)
    )
    return cv2.merge([cv2.convertScaleAbs(down[:, None] * across, alpha=255)] * 4)


def _faded(rgb: np.ndarray, reach: Pair) -> np.ndarray:
    """Return the picture as premultiplied RGBA that fades out at its edges."""
    fading = _fading(rgb.shape[1::-1], reach)
    return cv2.multiply(cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA), fading, scale=1 / 255)


def _scaled(picture: np.ndarray, part: tuple[int, ...], scale: np.ndarray) -> np.ndarray:
    x0, y0, x1, y1 = part
    width, height = np.maximum(1, (x1 - x0, y1 - y0) * scale).round().astype(int).tolist()
    return resize(picture[y0:y1, x0:x1], (width, height))


def _composite(layer: np.ndarray, canvas: np.ndarray, corner: np.ndarray) -> None:
    """Composite the layer onto the canvas at `corner`, clipped to the canvas."""
    left, top = corner.astype(int).tolist()
    patch = canvas[max(top, 0) : max(top + len(layer), 0), max(left, 0) : max(left + layer.shape[1], 0)]
    if patch.size:
        lay_over(layer[max(-top, 0) :, max(-left, 0) :][: len(patch), : patch.shape[1]], patch)


def _decoy(picture: np.ndarray, patchwork: Patchwork, scale: np.ndarray) -> np.ndarray:
    """Return the picture with its people painted out, as a faded RGBA layer."""
    decoy = cv2.cvtColor(_scaled(picture, (0, 0, *picture.shape[1::-1]), scale), cv2.COLOR_RGB2RGBA)
    scrap, reach = _scaled(picture, patchwork.scrap, scale), FADE * min(picture.shape[:2]) * scale
    for box in np.reshape(patchwork.people, (-1, 2, 2)) * scale:
        width, height = np.ceil(box[1] - box[0] + 2 * reach).astype(int).tolist()
        paint = cv2.copyMakeBorder(scrap, 0, height, 0, width, cv2.BORDER_REFLECT)[:height, :width]
        _composite(_faded(paint, tuple(reach)), decoy, box[0] - reach)
    return _faded(decoy[..., :3], tuple(reach))


def surroundings(
    picture: np.ndarray, patchwork: Patchwork, scale: np.ndarray, size: np.ndarray
) -> np.ndarray:
    """Cover a canvas of this size with decoys. Their layout is independent of the real picture's position."""
    decoy, rng = _decoy(picture, patchwork, scale), random.Random(patchwork.seed)
    decoys, extent = (decoy, cv2.flip(decoy, 1)), np.array(decoy.shape[1::-1])
    canvas = np.empty((*size[::-1], 4), np.uint8)
    cv2.rectangle(canvas, (0, 0), size.tolist(), cv2.mean(decoy), cv2.FILLED)
    # Only `random()` is sure to give the same numbers in every version of Python.
    corners = [
        np.arange(-side + _SPACING * side * (rng.random() - 0.5), span, _SPACING * side)
        for side, span in zip(extent, size, strict=True)
    ]
    for corner in sorted(product(*corners), key=lambda _: rng.random()):
        _composite(
            decoys[rng.random() < 0.5], canvas, corner + _JITTER * extent * (rng.random(), rng.random())
        )
    return canvas


class PatchworkEngine(BlindEngine):
    def __init__(self, size: tuple[int, int], rig: Rig) -> None:
        super().__init__(size, rig)
        self._camera = camera = rig.view.resized(size)
        self._focal = _DENSITY * np.array([camera.fx, camera.fy])
        self._per_rad = np.minimum(self._focal, _MOST_PER_RAD)

    def load(self, scene: Any, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        """`scene` is a `PatchedScreening`."""
        self._scene: PatchedScreening = scene
        self._picture: np.ndarray | None = None
        return super().load(scene, joint_pos, face_pos)

    def _prepare(self, picture: np.ndarray) -> None:
        plane, patchwork = self._scene.plane, self._scene.patchwork
        if self._picture is None:
            size = np.ceil(self._per_rad * (math.tau, math.pi)).astype(int)
            self._around = surroundings(picture, patchwork, self._per_rad / plane.px_per_m, size)
            """Equirectangular."""
        # A warp skips the pixels between its samples, so a picture finer than the frame is averaged first.
        scale = np.minimum(1, self._focal / plane.px_per_m)
        texture = _scaled(picture, patchwork.window, scale)
        self._layer = _faded(texture, tuple(FADE * min(picture.shape[:2]) * scale))
        self._picture, self._ray_from_texel = (
            picture,
            plane.ray_from_texel(patchwork.window, texture.shape[1::-1]),
        )

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        if (picture := next(self._scene.pictures)) is not self._picture:
            self._prepare(picture)
        rotation = camera_from_world(self._joint_pos)
        view = look_up(self._around, camera_rays(self._camera, rotation.T))
        lay_over(
            warp(self._layer, self._camera.intrinsics @ rotation @ self._ray_from_texel, self.size), view
        )
        return cv2.cvtColor(view, cv2.COLOR_RGBA2RGB)
