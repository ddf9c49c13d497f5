"""Placing furniture and distractors so that they neither hide a face nor intersect anything."""

import math
from typing import NamedTuple

import numpy as np

from ocelot.simulation.following.assets.library import FURNITURE_PX_PER_M, Asset, Library
from ocelot.simulation.following.planning.lottery import pick
from ocelot.simulation.following.recipe import RoomRanges
from ocelot.simulation.following.world.scenario import BaseRoom, Distractor, Face, OwnRoom

_TRIES = 12
_NEAREST_M = 1.0
_SPREAD_RAD = 1.1
"""Objects are placed up to this angle either side of the first face's starting bearing."""
_GAP_M = 0.1
_BELOW_THE_CHIN_M = 0.12


class _Footprint(NamedTuple):
    """The bearings and distances that a cut-out covers during an episode, measured from the camera."""

    right_rad: float
    left_rad: float
    near_m: float
    far_m: float
    clear_above: float = math.inf
    """Objects in front of it must stay below this slope from the camera."""

    @classmethod
    def of_card(cls, bearing: float, range_m: float, half_width: float) -> "_Footprint":
        half_rad = math.atan(half_width / range_m)
        return cls(bearing - half_rad, bearing + half_rad, range_m, math.hypot(range_m, half_width))

    def allows(self, other: "_Footprint", its_top: float) -> bool:
        if other.left_rad < self.right_rad or self.left_rad < other.right_rad:
            return True
        return other.near_m > self.far_m + _GAP_M or (
            other.far_m + _GAP_M < self.near_m and its_top < self.clear_above
        )


def _swept(face: Face, path: np.ndarray, camera_m: float) -> _Footprint:
    x, y, z = path.T
    bearing, range_m, (left, _, right, _) = np.arctan2(y, x), np.hypot(x, y), face.card_m
    return _Footprint(
        (bearing - np.arctan(right / range_m)).min(),
        (bearing - np.arctan(left / range_m)).max(),
        range_m.min(),
        math.hypot(range_m.max(), max(-left, right)),
        ((z - face.box_m[3] - _BELOW_THE_CHIN_M - camera_m) / range_m).min(),
    )


def furnish(
    rng: np.random.Generator,
    ranges: RoomRanges,
    pools: tuple[Library, str],
    room: BaseRoom,
    faces: tuple[Face, ...],
    paths: np.ndarray,
    camera_m: float,
    screen: Distractor | None = None,
) -> tuple[Distractor, ...]:
    """Place objects around `paths`, (T, F, 3), which in an empty scene is where a face would have been.

    Objects that do not fit are left out. `screen` is an occluder that is already placed, and is returned
    first.
    """
    library, split = pools
    taken = [_swept(face, paths[:, n], camera_m) for n, face in enumerate(faces)]
    ahead, placed = math.atan2(paths[0, 0, 1], paths[0, 0, 0]), []
    if screen:
        (x, y, _), half_width = screen.position, screen.card_m[2]
        taken.append(_Footprint.of_card(math.atan2(y, x), math.hypot(x, y), half_width))
        placed.append(screen)

    def place(asset: Asset, half_height: float, z: float) -> None:
        half_width = half_height * asset.size[0] / asset.size[1]
        furthest_m = math.sqrt(max((0.98 * room.wall_distance_m) ** 2 - half_width**2, 0))
        nearest_m = max(_NEAREST_M, 1.5 * half_width, 1.5 * half_height)
        if furthest_m < nearest_m or z + half_height > room.height_m:
            return
        for turn, depth in rng.random((_TRIES, 2)).tolist():
            bearing, range_m = (
                ahead + (2 * turn - 1) * _SPREAD_RAD,
                nearest_m + (furthest_m - nearest_m) * depth**0.6,
            )
            own, rise = _Footprint.of_card(bearing, range_m, half_width), z + half_height - camera_m
            if all(other.allows(own, max(rise / range_m, rise / own.far_m)) for other in taken):
                taken.append(own)
                position = range_m * math.cos(bearing), range_m * math.sin(bearing), z
                card = -half_width, -half_height, half_width, half_height
                placed.append(Distractor(asset=asset.id, card_m=card, position=position))
                return

    pieces = 0 if isinstance(room, OwnRoom) else int(rng.integers(*ranges.furniture, endpoint=True))
    for asset in pick(rng, library.pool("furniture", split), pieces):
        half_height = asset.size[1] / FURNITURE_PX_PER_M / 2 * rng.uniform(0.85, 1.05)
        place(asset, half_height, half_height)
    for asset in pick(
        rng, library.pool("distractor", split), int(rng.integers(*ranges.distractors, endpoint=True))
    ):
        half_height = rng.uniform(0.1, 0.35)
        place(asset, half_height, rng.uniform(half_height + 0.01, min(2.1, room.height_m) - half_height))
    return tuple(placed)
