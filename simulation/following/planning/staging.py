"""Placing and moving faces so that each command of a scene is true throughout."""

import math
from itertools import combinations, permutations

import numpy as np

from ocelot.simulation.following.labels.catalogue import LABELS, Place
from ocelot.simulation.following.planning.dressing import Person
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.motion import Motion
from ocelot.simulation.following.world.occlusion import hides
from ocelot.simulation.following.world.scenario import Face, paths

_ROAMS_M = (np.inf, 0.8, 0.5, 0.3, 0.2)
"""Limits on a face's distance from its start, tried in order. Speed is kept, so all labels get fast faces."""
_CANDIDATES = 192
_ORDER_MARGIN = 0.11 / math.tan(math.radians(62.2 / 2))
"""The minimum bearing between the leftmost face and the next, divided by tan(horizontal FOV / 2)."""
_READABLE_PX = 28
"""The minimum face height for attribute and name commands. Below it, glasses or a beard are unreadable."""
_MIN_DEPTH_RATIO = 2.0
"""`_READABLE_PX` never cuts the ratio of the furthest to the nearest face distance below this."""
_PERSONAL_SPACE_M = 0.2
_CLEARANCE_M = 0.03 * np.array([-1, -1, 1, 1])
"""The margin around a face's box that nobody else may cover."""
_SWAY_M, _SWAY_SPEED = 0.15, 0.3
"""How far a seated person may move, and at what fraction of the normal speed."""
_MAX_SPREAD = 0.8 / 1.0855947947, 0.55 / 0.8497678937
"""The widest spread of bearings and of elevations at the start, as shares of the field of view."""


class Staging:
    """Places one set of people for one or two commands. Face n is the target of label n."""

    def __init__(
        self, rng: np.random.Generator, recipe: FollowingRecipe, cast: list[Person], labels: tuple[str, ...]
    ) -> None:
        self._rng, self._recipe, self._cast, self._labels = (
            rng,
            recipe,
            cast,
            [LABELS[name] for name in labels],
        )
        self._rig, fov_rad = recipe.rig, recipe.rig.view.fov_rad
        self._max_spread_rad = np.multiply(_MAX_SPREAD, fov_rad)
        self._order_margin_rad = _ORDER_MARGIN * math.tan(fov_rad[0] / 2)
        self._cards = np.array([person.card_m for person in cast])
        faces, (near_m, far_m) = recipe.faces, recipe.faces.x_m
        if any(label.names_attribute or label.names_person for label in self._labels):
            readable_m = self._rig.frame_camera.fy * faces.head_m / _READABLE_PX
            far_m = min(far_m, max(readable_m, _MIN_DEPTH_RATIO * near_m))
        bounds = [
            ((near_m, far_m), faces.y_m, (person.body.drop * faces.head_m,) * 2 if person.body else faces.z_m)
            for person in cast
        ]
        self._low, self._high = np.moveaxis(np.array(bounds), 2, 0)
        self._kinds = [recipe.motion.kinds[n] for n in rng.integers(len(recipe.motion.kinds), size=len(cast))]
        self._speeds = rng.uniform(*recipe.motion.speed_m_s, len(cast))

    def attempt(self) -> tuple[Face, ...] | None:
        """The faces with new starts and paths, or None if this try found none that fit."""
        starts = self._rng.uniform(self._low, self._high, (_CANDIDATES, len(self._cast), 3))
        bearing, elevation, _ = _polar(starts - self._rig.position)
        together = (np.ptp(bearing, axis=1) < self._max_spread_rad[0]) & (
            np.ptp(elevation, axis=1) < self._max_spread_rad[1]
        )
        fitting = starts[together & self._fits(starts)]
        for roam in _ROAMS_M if len(fitting) else ():
            motions = [self._motion(face, start, roam) for face, start in enumerate(fitting[0])]
            if self._fits(paths(motions, self._recipe.length, self._rig.dt)).all():
                return tuple(map(Person.moving, self._cast, motions))
        return None

    def _motion(self, face: int, start: np.ndarray, roam_m: float) -> Motion:
        if self._kinds[face] == "sinusoidal":
            roam_m = min(roam_m, self._rng.uniform(0.3, 0.8))
        if not (person := self._cast[face]).standing:
            roam_m = min(roam_m, _SWAY_M)
        direction = self._rng.normal(size=3) * (1, 1, 0 if person.body else 0.5)
        # Shift the region inside the bounds instead of cropping it, so that turns stay gentle.
        low = np.maximum(self._low[face], np.minimum(start - roam_m, self._high[face] - 2 * roam_m))
        return Motion(
            kind=self._kinds[face],
            start=start.tolist(),
            low=low.tolist(),
            high=np.minimum(self._high[face], low + 2 * roam_m).tolist(),
            direction=(direction / math.hypot(*direction)).tolist(),
            speed_m_s=self._speeds[face] * (1 if person.standing else _SWAY_SPEED),
            seed=int(self._rng.integers(2**31)),
        )

    def _fits(self, positions: np.ndarray) -> np.ndarray:
        """For each of (T, F, 3) arrangements, whether it is possible and makes every command true."""
        seen = positions - self._rig.position
        bearing, elevation, ranges = _polar(seen)
        left, right = (bearing - np.arctan(self._cards[:, edge] / ranges) for edge in (0, 2))
        behind = np.hypot(ranges, np.abs(self._cards[:, ::2]).max(axis=1)) + _PERSONAL_SPACE_M
        top, bottom = (positions[..., 2] - self._cards[:, edge] for edge in (1, 3))
        pan, tilt = self._rig.joints
        in_reach = (
            (pan.lower < bearing)
            & (bearing < pan.upper)
            & (tilt.lower < -elevation)
            & (-elevation < tilt.upper)
        )
        on_the_floor = self._recipe.faces.bodies or bottom > 0
        fits = (on_the_floor & (top < self._recipe.room.height_m[0]) & in_reach).all(axis=1)
        for a, b in combinations(range(len(self._cast)), 2):
            side_by_side = (left[:, a] < right[:, b]) | (left[:, b] < right[:, a])
            fits &= side_by_side | (ranges[:, a] > behind[:, b]) | (ranges[:, b] > behind[:, a])
        places = list(map(Place, bearing.T / self._order_margin_rad, positions[..., 2].T, ranges.T))
        for target, other in permutations(range(len(self._cast)), 2):
            # No face may be hidden, or a command such as "leftmost" could mean someone out of sight.
            box = self._cast[target].box_m + _CLEARANCE_M
            fits &= ~hides(seen[:, other], self._cast[other].outline_m, seen[:, target], box)
            if target < len(self._labels) and (beats := self._labels[target].beats):
                fits &= beats(places[target], places[other])
        return fits


def _polar(positions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Bearing, elevation and horizontal distance of points relative to the camera."""
    x, y, z = np.moveaxis(positions, -1, 0)
    ranges = np.hypot(x, y)
    return np.arctan2(y, x), np.arctan2(z, ranges), ranges
