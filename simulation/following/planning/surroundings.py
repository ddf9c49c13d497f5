"""Domain randomisation: sampling the room, light, camera settings and servos from their ranges."""

import math

import numpy as np

from ocelot.robot.rig import ServoRanges
from ocelot.simulation.following.assets.library import Kind
from ocelot.simulation.following.planning.lottery import Lottery
from ocelot.simulation.following.recipe import WALL_CLEARANCE_M, LightRanges, RoomRanges, SensorRanges
from ocelot.simulation.following.world.scenario import Finish, Lighting, OwnRoom, Room, Sensor
from ocelot_data.pan_tilt.servos import ServoFigures

_SIZES = 3
"""The number of room sizes. It is small because the engines cache much of their work per size."""


def room(
    rng: np.random.Generator, rooms: RoomRanges, lottery: Lottery, split: str, faces_m: float
) -> Room | OwnRoom:
    """Sample a room large enough for faces up to `faces_m` from the camera."""

    def finish(kind: Kind) -> Finish:
        asset = lottery.draw(rng, lottery.library.pool(kind, split), 1)[0]
        return Finish(asset=asset.id, tint=rng.uniform(*rooms.tint, 3).tolist())

    distances_m, heights_m = (np.linspace(*span, _SIZES) for span in (rooms.wall_distance_m, rooms.height_m))
    size = rng.integers(min(int(distances_m.searchsorted(faces_m + WALL_CLEARANCE_M)), _SIZES - 1), _SIZES)
    if (own := lottery.library.pool("room", split)) and rng.random() < rooms.own:
        asset = lottery.draw(rng, own, 1)[0]
        return OwnRoom(
            wall_distance_m=distances_m[size],
            height_m=heights_m[size],
            # Any yaw, so that neither a landmark nor a filled-in region predicts where a person is.
            yaw_rad=rng.uniform(-math.pi, math.pi),
            panorama=Finish(asset=asset.id, tint=rng.uniform(*rooms.tint, 3).tolist()),
            shared_with=split if asset.shared and split != "train" else None,
        )
    return Room(
        wall_distance_m=distances_m[size],
        height_m=heights_m[size],
        yaw_rad=rng.uniform(-math.pi / 4, math.pi / 4),
        walls=(finish("background"), finish("background"), finish("background"), finish("background")),
        floor=finish("floor"),
        ceiling=finish("ceiling"),
    )


def lighting(rng: np.random.Generator, lights: LightRanges) -> Lighting:
    return Lighting(**{name: rng.uniform(*span) for name, span in lights})


def sensor(rng: np.random.Generator, sensors: SensorRanges) -> Sensor:
    quality = round(rng.uniform(*sensors.jpeg_quality))
    return Sensor(
        noise=rng.uniform(*sensors.noise),
        brightness=round(rng.uniform(*sensors.brightness)),
        exposure_ev=rng.uniform(*sensors.exposure_ev),
        white_balance=rng.uniform(*sensors.white_balance_ev, 2).tolist(),
        saturation=rng.uniform(*sensors.saturation),
        gamma=rng.uniform(*sensors.gamma),
        defocus_rad=math.radians(rng.uniform(*sensors.defocus_deg)),
        shutter_s=rng.uniform(*sensors.shutter_s),
        jpeg_quality=quality if rng.random() < sensors.compressed else None,
        seed=int(rng.integers(2**31)),
    )


def servo(rng: np.random.Generator, servos: ServoRanges | None) -> ServoFigures | None:
    if not servos:
        return None
    delay_s, backlash_deg, speed = (rng.uniform(*span) for _, span in servos)
    return ServoFigures(delay_s=delay_s, backlash_rad=math.radians(backlash_deg), speed_rad_s=speed)
