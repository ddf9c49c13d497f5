"""Drawing the room, its distractors, the light and the sensor from their ranges."""

import math

import numpy as np

from ocelot.simulation.following.assets.library import Kind, Library
from ocelot.simulation.following.planning.casting import pick
from ocelot.simulation.following.recipe import LightRanges, RoomRanges, SensorRanges
from ocelot.simulation.following.world.scenario import Distractor, Finish, Lighting, Room, Sensor

_SECTORS = 8
_SECTOR_RAD = math.radians(20)
"""Each distractor has a sector to itself, so that no two pass through each other."""


def room(rng: np.random.Generator, rooms: RoomRanges, library: Library, split: str) -> Room:
    def finish(kind: Kind) -> Finish:
        return Finish(
            asset=pick(rng, library.pool(kind, split), 1)[0].id, tint=rng.uniform(*rooms.tint, 3).tolist()
        )

    return Room(
        wall_distance_m=rooms.wall_distance_m,
        height_m=rooms.height_m,
        yaw_rad=rng.uniform(-math.pi / 4, math.pi / 4),
        walls=(finish("background"), finish("background"), finish("background"), finish("background")),
        floor=finish("floor"),
        ceiling=finish("ceiling"),
    )


def distractors(
    rng: np.random.Generator, rooms: RoomRanges, library: Library, split: str, beyond_m: float
) -> tuple[Distractor, ...]:
    """Cut-outs further off than `beyond_m`, so that they never hide a face."""
    count = int(rng.integers(rooms.distractors[0], rooms.distractors[1] + 1))
    placed = []
    for asset, sector in zip(
        pick(rng, library.pool("distractor", split), count), rng.permutation(_SECTORS), strict=False
    ):
        range_m = rng.uniform(beyond_m + 0.25, 0.97 * rooms.wall_distance_m)
        aspect = asset.size[0] / asset.size[1]
        half_height = min(rng.uniform(0.12, 0.5), 0.4 * _SECTOR_RAD * range_m / aspect)
        half_width = half_height * aspect
        slack = _SECTOR_RAD / 2 - half_width / range_m
        bearing = (sector - (_SECTORS - 1) / 2) * _SECTOR_RAD + rng.uniform(-slack, slack)
        x, y = range_m * np.array([math.cos(bearing), math.sin(bearing)])
        z = rng.uniform(half_height + 0.01, min(2.1, rooms.height_m) - half_height)
        card = (-half_width, -half_height, half_width, half_height)
        placed.append(Distractor(asset=asset.id, card_m=card, position=(x, y, z)))
    return tuple(placed)


def lighting(rng: np.random.Generator, lights: LightRanges) -> Lighting:
    return Lighting(**{name: rng.uniform(*span) for name, span in lights})


def sensor(rng: np.random.Generator, sensors: SensorRanges) -> Sensor:
    brightness = round(rng.uniform(*sensors.brightness))
    return Sensor(noise=rng.uniform(*sensors.noise), brightness=brightness, seed=int(rng.integers(2**31)))
