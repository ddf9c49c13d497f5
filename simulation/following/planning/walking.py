"""Scenes in which one person is unseen for a while: they walk out, in or behind a cupboard, or are elsewhere.

The person walks an arc about the camera. The moment at which they cross an edge is placed within the episode,
however short that is.
"""

import math
from dataclasses import dataclass

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.assets.library import FURNITURE_PX_PER_M, Library
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.labels import Label
from ocelot.simulation.following.labels.promises import SEARCH_S
from ocelot.simulation.following.planning.dressing import Person
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.motion import Walk
from ocelot.simulation.following.world.scenario import Distractor, Face
from ocelot.simulation.following.world.scene import card_image
from ocelot_data.pan_tilt.search import Sweep

_BEYOND_RAD = 0.45
"""How far past the picture's edge somebody goes, so that their whole body is out of it."""
_NEAREST_M = {"out": 1.0, "in": 1.0, "behind": 1.6, "elsewhere": 0.8}
_STROLL_RAD = 0.4
_STARTS = 300
_OPAQUE = 250


@dataclass(frozen=True)
class Staged:
    faces: tuple[Face, ...]
    start: Pair | None = None
    """The initial joint angles. If None, the planner chooses ones that show every face."""
    screen: Distractor | None = None
    screened_rad: Pair | None = None


def _exits(rig: Rig) -> list[float]:
    """The limits of the pan past which somebody can get out of view."""
    pan, beyond = rig.joints[0], rig.view.fov_rad[0] / 2 + _BEYOND_RAD
    return [limit for limit in (pan.lower, pan.upper) if abs(limit) + beyond < 0.97 * math.pi]


def obstacle(label: Label, rig: Rig) -> str | None:
    """Why this rig cannot produce the label's scenes, or None if it can."""
    travel_rad = rig.joints[0].upper - rig.joints[0].lower
    if label.walk == "out" and not _exits(rig):
        return "the camera turns so far that nobody can walk out of its view"
    if label.walk and travel_rad < 0.6:
        return "the camera pans too little to follow somebody who walks"
    if label.searches and travel_rad < 0.75 * rig.view.fov_rad[0]:
        return "the camera sees nearly all that it can turn to"
    return None


class Walking:
    def __init__(
        self,
        rng: np.random.Generator,
        recipe: FollowingRecipe,
        pools: tuple[Library, str],
        person: Person,
        label: Label,
    ) -> None:
        self._rng, self._recipe, self._pools, self._person, self._label = rng, recipe, pools, person, label
        self._rig, self._duration_s = recipe.rig, (recipe.length - 1) * recipe.rig.dt
        self._reach = recipe.rig.joints[0].lower + 0.05, recipe.rig.joints[0].upper - 0.05

    def attempt(self) -> Staged | None:
        rng, faces, person, rig = self._rng, self._recipe.faces, self._person, self._rig
        assert self._label.walk
        nearest_m = min(max(faces.x_m[0], _NEAREST_M[self._label.walk]), faces.x_m[1])
        self._range_m = rng.uniform(nearest_m, faces.x_m[1])
        self._z_m = person.body.drop * faces.head_m if person.body else rng.uniform(*faces.z_m)
        self._tilt = -math.atan2(self._z_m - rig.camera.height_m, self._range_m)
        if rig.joints[1].clamp(self._tilt) != self._tilt or self._z_m - person.card_m[1] > self._ceiling_m:
            return None
        self._edge_rad = rig.view.fov_rad[0] / 2 / math.cos(self._tilt)
        """From the camera's pan to the bearing at which a face leaves the picture."""
        pace = rng.uniform(*self._recipe.motion.walk_m_s) / self._range_m
        self._pace = min(pace, 0.5 * self._recipe.oracle.normal.cap, rig.view.fov_rad[0])
        ways = {"out": self._out, "in": self._in, "behind": self._behind, "elsewhere": self._elsewhere}
        return ways[self._label.walk]()

    @property
    def _ceiling_m(self) -> float:
        return self._recipe.room.height_m[0]

    def _side(self) -> int:
        return int(self._rng.choice([-1, 1]))

    def _pacing(self, start: float, heading: int, span: Pair) -> list[float]:
        """Turning points of a walk back and forth within `span`, enough for a whole episode."""
        points, seconds = [start], 0.0
        while seconds < self._duration_s:
            points.append(min(max(points[-1] + heading * self._rng.uniform(0.3, 0.9), span[0]), span[1]))
            seconds, heading = seconds + self._leg_s(*points[-2:]), -heading
        return points[1:]

    def _leg_s(self, start: float, end: float) -> float:
        return max(math.pi / 2 * abs(end - start) / self._pace, 0.3)

    def _walker(self, bearings: list[float], leg: int, crossing_rad: float, when: Pair) -> tuple[Face, ...]:
        """A person who passes `crossing_rad` on leg `leg`, at a fraction of the episode within `when`."""
        times = np.cumsum([0, *map(self._leg_s, bearings, bearings[1:])])
        done = np.clip((crossing_rad - bearings[leg]) / (bearings[leg + 1] - bearings[leg] or 1), 0, 1)
        then_s = times[leg] + (times[leg + 1] - times[leg]) * math.acos(1 - 2 * done) / math.pi
        times += self._rng.uniform(*when) * self._duration_s - then_s
        kept = slice(max(int(times.searchsorted(0)) - 1, 0), int(times.searchsorted(self._duration_s)) + 1)
        walk = Walk(
            range_m=self._range_m,
            z_m=self._z_m,
            times_s=times[kept].tolist(),
            bearings_rad=tuple(bearings[kept]),
        )
        return (self._person.moving(walk),)

    def _out(self) -> Staged:
        limit = float(self._rng.choice(_exits(self._rig)))
        side = 1 if limit == self._rig.joints[0].upper else -1
        last = float(np.clip(limit - side * self._rng.uniform(0.3, 1.0), *self._reach))
        before = self._pacing(last, side, self._reach)[::-1]
        edge = limit + side * self._edge_rad
        gone = float(np.clip(edge + side * _BEYOND_RAD, -0.99 * math.pi, 0.99 * math.pi))
        return Staged(self._walker([*before, last, gone], len(before), edge, (0.55, 0.9)))

    def _in(self) -> Staged | None:
        rng, side, pan = self._rng, self._side(), self._rng.uniform(*self._reach)
        tilt = self._rig.joints[1].clamp(self._tilt + rng.uniform(-0.35, 0.35) * self._rig.view.fov_rad[1])
        edge = pan + side * self._edge_rad
        if abs(outside := edge + side * _BEYOND_RAD) > 0.97 * math.pi:
            return None
        inside = float(np.clip(pan - side * rng.uniform(0, 0.5), *self._reach))
        bearings = [outside, inside, *self._pacing(inside, side, self._reach)]
        return Staged(self._walker(bearings, 0, edge, (0.1, 0.4)), (pan, tilt))

    def _behind(self) -> Staged | None:
        """Walk behind a cupboard narrow enough that the person reappears in the waiting camera's view."""
        rng, side, across = self._rng, self._side(), self._rig.view.fov_rad[0]
        face_rad = 2 * math.atan(self._person.box_m[2] / self._range_m)
        half_rad = max(rng.uniform(0.1, 0.18) * min(across, 1.2), 0.8 * face_rad)
        if 2 * half_rad > 0.42 * across or (room := np.ptp(self._reach) / 2 - half_rad - 0.1) < 0:
            return None
        middle = np.mean(self._reach) + rng.uniform(-1, 1) * max(room - 0.5, 0)
        if not (screen := self._cupboard(middle, half_rad)):
            return None

        def turning_points(heading: int) -> list[float]:
            legs = math.ceil(self._duration_s * self._pace / (2 * half_rad + 0.4)) + 1
            far = half_rad + rng.uniform(0.2, 0.7, legs)
            return np.clip(middle + far * heading * (-1) ** np.arange(legs), *self._reach).tolist()

        before, after = turning_points(-side)[::-1], turning_points(side)
        faces = self._walker([*before, *after], len(before) - 1, rng.choice(screen[1]), (0.2, 0.6))
        return Staged(faces, None, *screen)

    def _cupboard(self, bearing: float, half_rad: float) -> tuple[Distractor, Pair] | None:
        """A cupboard that hides the whole head, and the bearings at which it is opaque at face height."""
        rng, (library, split), camera_m = self._rng, self._pools, self._rig.camera.height_m
        pool = [each for each in library.pool("furniture", split) if each.notes.get("object") == "cupboard"]
        asset, nearer = pool[rng.integers(len(pool))], rng.uniform(0.55, 0.75)
        range_m, half_m = nearer * self._range_m, nearer * self._range_m * math.tan(half_rad)
        top_m, face_m, chin_m = (
            camera_m + (self._z_m - below - camera_m) * nearer
            for below in (self._person.card_m[1], 0, self._person.box_m[3])
        )
        height_m = max(asset.size[1] / FURNITURE_PX_PER_M, 1.12 * top_m)
        alpha = card_image(library.path(asset.id))[..., 3]
        top, row, chin = (round((1 - z / height_m) * (len(alpha) - 1)) for z in (top_m, face_m, chin_m))
        if height_m > self._ceiling_m or chin_m < 0:
            return None
        solid = np.flatnonzero(alpha[row] >= _OPAQUE)
        if not solid.size or alpha[top : chin + 1, solid[0] + 3 : solid[-1] - 2].min() < _OPAQUE:
            return None
        edges_m = (np.array([solid[-1] + 1, solid[0]]) / alpha.shape[1] * 2 - 1) * half_m
        right, left = (bearing - np.arctan(edges_m / range_m)).tolist()
        position = range_m * math.cos(bearing), range_m * math.sin(bearing), height_m / 2
        card = -half_m, -height_m / 2, half_m, height_m / 2
        return Distractor(asset=asset.id, card_m=card, position=position), (right, left)

    def _elsewhere(self) -> Staged | None:
        """Place the person anywhere in the pan range, and start the camera with them out of view."""
        rng, rig, mount = self._rng, self._rig, mount_of(self._rig)
        home = rng.uniform(*self._reach)
        span = max(home - _STROLL_RAD, self._reach[0]), min(home + _STROLL_RAD, self._reach[1])
        self._pace *= rng.uniform(0.3, 0.8)
        faces = self._walker([home, *self._pacing(home, self._side(), span)], 0, home, (0, 0))
        aims = list(map(mount.aim, faces[0].motion.positions(self._recipe.length, rig.dt).tolist()))
        sweep, level = Sweep(mount, self._recipe.oracle.normal.cap), 0.7 * mount.fov_rad[1]
        low, high = (
            (mount.lower[0], max(mount.lower[1], -level)),
            (mount.upper[0], min(mount.upper[1], level)),
        )
        # Let half of the short searches fail, or none would start where the sweep turns and sees little new.
        must_find = self._duration_s >= SEARCH_S or rng.random() < 0.5
        for start in map(tuple, rng.uniform(low, high, (_STARTS, 2)).tolist()):
            if mount.sees(aims[0], pose := start):
                continue
            for aim in aims[1 : 12 * rig.rate_hz]:
                pose = mount.advance(pose, mount.admissible(pose, sweep.velocity(pose)))
                if not must_find or mount.sees(aim, pose):
                    return Staged(faces, start)
            if self._duration_s >= SEARCH_S:  # a full search sweep missed the person
                return None
        return None
