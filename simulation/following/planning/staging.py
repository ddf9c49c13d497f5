"""Placing and moving faces so that each command of a scene is true throughout."""

import math
from itertools import combinations, permutations

import numpy as np

from ocelot.simulation.following.assets.library import Asset
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.motion import Motion
from ocelot.simulation.following.world.scenario import Face, paths
from ocelot.simulation.following.world.scene import Extent

_ROAMS_M = (np.inf, 0.8, 0.5, 0.3, 0.2)
"""How far a face may stray from its start. Shrinking this, not the speed, keeps fast faces in every label."""
_CANDIDATES = 192
_ORDER_MARGIN = 0.11 / math.tan(math.radians(62.2 / 2))
"""Between the bearings of the leftmost face and the next, for each unit of the half picture's slope."""
_NEARER_BY = 1.4
_PERSONAL_SPACE_M = 0.2
_TOGETHER = 0.8 / 1.0855947947, 0.55 / 0.8497678937
"""The widest spread of bearings and of elevations at the start, as shares of the field of view."""


def extents(face: Asset, head_m: float) -> tuple[Extent, Extent]:
    """A face's box and its whole card, about the box's centre."""
    assert face.box is not None
    x0, y0, x1, y1 = face.box
    x, y, scale = (x0 + x1) / 2, (y0 + y1) / 2, head_m / (y1 - y0)

    def about_centre(left: float, top: float, right: float, bottom: float) -> Extent:
        return (left - x) * scale, (top - y) * scale, (right - x) * scale, (bottom - y) * scale

    return about_centre(*face.box), about_centre(0, 0, *face.size)


class Staging:
    """One cast under one or two commands, where face n is the target of label n."""

    def __init__(
        self, rng: np.random.Generator, recipe: FollowingRecipe, cast: list[Asset], labels: tuple[str, ...]
    ) -> None:
        self._rng, self._recipe, self._cast, self._labels = rng, recipe, cast, labels
        self._rig, fov_rad = recipe.rig, recipe.rig.view.fov_rad
        self._together_rad = np.multiply(_TOGETHER, fov_rad)
        self._order_margin_rad = _ORDER_MARGIN * math.tan(fov_rad[0] / 2)
        self._extents = [extents(face, recipe.faces.head_m) for face in cast]
        self._boxes, self._cards = np.array(self._extents).swapaxes(0, 1)
        self._low, self._high = np.array([recipe.faces.x_m, recipe.faces.y_m, recipe.faces.z_m]).T
        self._kinds = [recipe.motion.kinds[n] for n in rng.integers(len(recipe.motion.kinds), size=len(cast))]
        self._speeds = rng.uniform(*recipe.motion.speed_m_s, len(cast))

    def attempt(self) -> tuple[Face, ...] | None:
        """The faces with new starts and paths, or None if this try found none that fit."""
        starts = self._rng.uniform(self._low, self._high, (_CANDIDATES, len(self._cast), 3))
        bearing, elevation, _ = _polar(starts - self._rig.position)
        together = (np.ptp(bearing, axis=1) < self._together_rad[0]) & (
            np.ptp(elevation, axis=1) < self._together_rad[1]
        )
        fitting = starts[together & self._fits(starts)]
        for roam in _ROAMS_M if len(fitting) else ():
            motions = [self._motion(face, start, roam) for face, start in enumerate(fitting[0])]
            if self._fits(paths(motions, self._recipe.length, self._rig.dt)).all():
                return tuple(
                    Face(asset=face.id, attributes=face.attributes, box_m=box, card_m=card, motion=motion)
                    for face, (box, card), motion in zip(self._cast, self._extents, motions, strict=True)
                )
        return None

    def _motion(self, face: int, start: np.ndarray, roam_m: float) -> Motion:
        if self._kinds[face] == "sinusoidal":
            roam_m = min(roam_m, self._rng.uniform(0.3, 0.8))
        direction = self._rng.normal(size=3) * (1, 1, 0.5)
        # A face near a bound keeps the whole width of its patch, so that its turns stay gentle.
        low = np.maximum(self._low, np.minimum(start - roam_m, self._high - 2 * roam_m))
        return Motion(
            kind=self._kinds[face],
            start=start.tolist(),
            low=low.tolist(),
            high=np.minimum(self._high, low + 2 * roam_m).tolist(),
            direction=(direction / math.hypot(*direction)).tolist(),
            speed_m_s=self._speeds[face],
            seed=int(self._rng.integers(2**31)),
        )

    def _fits(self, positions: np.ndarray) -> np.ndarray:
        """For each of (T, F, 3) arrangements, whether it is possible and makes every command true."""
        bearing, elevation, ranges = _polar(positions - self._rig.position)
        centres = np.tile(np.stack([-bearing, -np.tan(elevation)], axis=-1), 2)
        boxes, cards = (centres + extent / ranges[..., None] for extent in (self._boxes, self._cards))
        top, bottom = (positions[..., 2] - self._cards[:, edge] for edge in (1, 3))
        pan, tilt = self._rig.joints
        in_reach = (
            (pan.lower < bearing)
            & (bearing < pan.upper)
            & (tilt.lower < -elevation)
            & (-elevation < tilt.upper)
        )
        fits = ((bottom > 0) & (top < self._recipe.room.height_m) & in_reach).all(axis=1)
        for a, b in combinations(range(len(self._cast)), 2):
            fits &= ~_overlap(cards[:, a], cards[:, b]) | (
                np.abs(ranges[:, a] - ranges[:, b]) > _PERSONAL_SPACE_M
            )
        for target, other in permutations(range(len(self._cast)), 2):
            if target >= len(self._labels):
                break
            fits &= ~_overlap(boxes[:, target], cards[:, other]) | (ranges[:, target] < ranges[:, other])
            match self._labels[target]:
                case "person_left":
                    fits &= bearing[:, target] - bearing[:, other] > self._order_margin_rad
                case "person_right":
                    fits &= bearing[:, other] - bearing[:, target] > self._order_margin_rad
                case "closest":
                    fits &= ranges[:, other] > _NEARER_BY * ranges[:, target]
        return fits


def _polar(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bearing, elevation and distance over the floor, of points that are measured from the camera."""
    x, y, z = np.moveaxis(positions, -1, 0)
    ranges = np.hypot(x, y)
    return np.arctan2(y, x), np.arctan2(z, ranges), ranges


def _overlap(a: np.ndarray, b: np.ndarray, margin_rad: float = 0.02) -> np.ndarray:
    return ((a[:, :2] < b[:, 2:] + margin_rad) & (b[:, :2] < a[:, 2:] + margin_rad)).all(axis=1)
