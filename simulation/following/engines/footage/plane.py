"""Where a real picture stands in the world: upright, one metre before the camera at rest."""

from dataclasses import dataclass

import numpy as np

from ocelot.robot.rig import Pair, Rig


@dataclass(frozen=True)
class Plane:
    """Places in the picture are counted as in face boxes: (0, 0) is its top left corner."""

    px_per_m: float
    ahead_px: Pair
    """The place that is straight ahead."""

    @property
    def ray_from_place(self) -> np.ndarray:
        """(3, 3): from (x, y, 1) to the ray that meets it, in world axes."""
        x, y = self.ahead_px
        return np.array([[0, 0, self.px_per_m], [-1, 0, x], [0, -1, y]]) / self.px_per_m

    def points(self, places_px: np.ndarray, rig: Rig) -> np.ndarray:
        """World points (..., 3) of places (..., 2)."""
        matrix = self.ray_from_place
        return places_px @ matrix[:, :2].T + matrix[:, 2] + rig.position

    def centres(self, boxes_px: np.ndarray, rig: Rig) -> np.ndarray:
        """World points (..., 3) of the middles of boxes (..., 4)."""
        return self.points((boxes_px[..., :2] + boxes_px[..., 2:]) / 2, rig)

    def boxes_in_view(self, boxes_px: np.ndarray, rig: Rig, joint_pos: Pair) -> np.ndarray:
        """What encloses each of the boxes (F, 4) in the camera's view."""
        corners = self.points(boxes_px[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], rig)
        pixels = rig.project(corners, joint_pos)
        return np.concatenate([pixels.min(axis=1), pixels.max(axis=1)], axis=1)
