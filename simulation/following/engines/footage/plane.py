"""The pose of a real picture in the world: a plane one metre from the camera, facing it."""

from dataclasses import dataclass

import numpy as np

from ocelot.robot.rig import STILL, Pair, Rig, camera_from_world


@dataclass(frozen=True)
class Plane:
    """A "place" is a position in the picture, in pixels from its top left corner, as in face boxes."""

    px_per_m: float
    ahead_px: Pair
    """The place that is nearest to the camera."""
    facing: Pair = STILL
    """The joint angles at which the camera looks at that place."""

    @property
    def ray_from_place(self) -> np.ndarray:
        """(3, 3): from (x, y, 1) to the ray that meets it, in world axes."""
        x, y = self.ahead_px
        in_camera_axes = np.array([[1, 0, -x], [0, 1, -y], [0, 0, self.px_per_m]]) / self.px_per_m
        return camera_from_world(self.facing).T @ in_camera_axes

    def ray_from_texel(self, part: tuple[int, ...], size: tuple[int, ...]) -> np.ndarray:
        """Like `ray_from_place`, for a pixel of the crop `part` (x0, y0, x1, y1) resized to `size`."""
        (x, y), (dx, dy) = part[:2], np.subtract(part[2:], part[:2]) / size
        return self.ray_from_place @ np.array([[dx, 0, x + dx / 2], [0, dy, y + dy / 2], [0, 0, 1]])

    def places(self, points_world: np.ndarray, rig: Rig) -> np.ndarray:
        """Where (..., 2) the rays to world points (..., 3) meet the picture."""
        places = (points_world - rig.position) @ np.linalg.inv(self.ray_from_place).T
        return places[..., :2] / places[..., 2:]

    def points(self, places_px: np.ndarray, rig: Rig) -> np.ndarray:
        """World points (..., 3) of places (..., 2)."""
        matrix = self.ray_from_place
        return places_px @ matrix[:, :2].T + matrix[:, 2] + rig.position

    def centres(self, boxes_px: np.ndarray, rig: Rig) -> np.ndarray:
        """World points (..., 3) of the middles of boxes (..., 4)."""
        return self.points((boxes_px[..., :2] + boxes_px[..., 2:]) / 2, rig)

    def boxes_in_view(self, boxes_px: np.ndarray, rig: Rig, joint_pos: Pair) -> np.ndarray:
        """The bounding box in the camera's view of each box (F, 4) in the picture."""
        corners = self.points(boxes_px[:, [[0, 1], [2, 1], [2, 3], [0, 3]]], rig)
        pixels = rig.project(corners, joint_pos)
        return np.concatenate([pixels.min(axis=1), pixels.max(axis=1)], axis=1)
