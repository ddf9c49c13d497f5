"""The built-in engine. The camera only rotates, so one exact homography maps each card to the frame."""

from dataclasses import replace
from operator import truediv

import cv2
import numpy as np

from ocelot.robot.rig import Pair, Rig, camera_from_world
from ocelot.simulation.following.assets.pictures import lay_over
from ocelot.simulation.following.engines.base import Observation
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.engines.planar.cutout import UNIT_SQUARE, Cutout
from ocelot.simulation.following.engines.planar.panorama import Panorama
from ocelot.simulation.following.engines.warping import warp
from ocelot.simulation.following.world.scene import Scene

_DISTRACTOR_DENSITY = 1.4
"""Extra texture density for distractors, which are resampled twice and must be as sharp as faces."""


def _far_to_near(cards: list[Cutout]) -> list[Cutout]:
    return sorted(cards, key=lambda card: -card.range_m)


class PlanarEngine(BlindEngine):
    def __init__(self, size: tuple[int, int], rig: Rig) -> None:
        super().__init__(size, rig)
        self._camera = rig.view.resized(size)
        self._intrinsics, self._position = self._camera.intrinsics, rig.position
        self._room = Panorama(self._camera, rig)
        self._backdrop: Scene | None = None
        # A homogeneous pixel is in the frame where all four rows give a positive number.
        self._frustum = np.array([[1, 0, 1], [0, 1, 1], [-1, 0, size[0]], [0, -1, size[1]]], float)

    def load(self, scene: Scene, joint_pos: Pair, face_pos: np.ndarray) -> Observation:
        self._faces = [Cutout(card, scene.light, self._camera) for card in scene.faces]
        # Keep the panorama if only the faces changed, as between twins (episodes that share a scene).
        if (backdrop := replace(scene, faces=())) != self._backdrop:
            self._furnish(backdrop)
        self._room_seen: tuple[Pair, np.ndarray] | None = None
        return super().load(scene, joint_pos, face_pos)

    def _furnish(self, scene: Scene) -> None:
        self._distractors = [
            Cutout(card, scene.light, self._camera, _DISTRACTOR_DENSITY) for card, _ in scene.distractors
        ]
        for distractor, (_, position) in zip(self._distractors, scene.distractors, strict=True):
            distractor.move(*(position - self._position).tolist())
        self._room.load(scene, _far_to_near(self._distractors))
        self._backdrop = scene

    def _draw(self, face_pos: np.ndarray) -> np.ndarray:
        # Reuse the view of the room while the camera is not moving.
        if not self._room_seen or self._room_seen[0] != self._joint_pos:
            self._room_seen = self._joint_pos, self._room.view(self._joint_pos)
        canvas = self._room_seen[1].copy()
        for face, position in zip(self._faces, (face_pos - self._position).tolist(), strict=True):
            face.move(*position)
        # The panorama holds the distractors, so one is drawn again only if it may hide a face.
        cards: list[Cutout] = []
        for card in _far_to_near(self._faces + self._distractors):
            if card in self._faces or any(map(card.overlaps, cards)):
                cards.append(card)
        pixel_from_ray = self._intrinsics @ camera_from_world(self._joint_pos)
        homographies = pixel_from_ray @ np.array([card.basis for card in cards]).reshape(-1, 3, 3)
        quads = homographies @ UNIT_SQUARE
        for card, homography, quad, sides in zip(
            cards, homographies.tolist(), quads.tolist(), (self._frustum @ quads).tolist(), strict=True
        ):
            if min(map(max, sides)) > 0 and max(quad[2]) > 0:
                self._paint(canvas, card.texture(), homography, quad)
        return cv2.cvtColor(canvas, cv2.COLOR_RGBA2RGB)

    def _paint(self, canvas: np.ndarray, texture: np.ndarray, homography: list, quad: list) -> None:
        """Blend a card over the part of the canvas that its corners, as homogeneous pixels, enclose."""
        x0, y0, (x1, y1) = 0, 0, self.size
        if min(quad[2]) > 0:
            xs, ys = list(map(truediv, quad[0], quad[2])), list(map(truediv, quad[1], quad[2]))
            x0, y0, x1, y1 = max(int(min(xs)), 0), max(int(min(ys)), 0), int(max(xs)) + 2, int(max(ys)) + 2
        patch = canvas[y0:y1, x0:x1]
        if not patch.size:
            return
        du, dv = 1 / texture.shape[1], 1 / texture.shape[0]
        x, y, w = [(a * du, b * dv, c + (a * du + b * dv) / 2) for a, b, c in homography]
        patch_from_texel = np.array(
            [
                (a - shift * w[0], b - shift * w[1], c - shift * w[2])
                for (a, b, c), shift in ((x, x0), (y, y0), (w, 0))
            ]
        )
        lay_over(warp(texture, patch_from_texel, patch.shape[1::-1]), patch)
