"""Driving the target off centre, so that the data shows how to come back from everywhere."""

import math

import numpy as np

from robot import rig
from robot.rig import CAMERA, Pair
from simulation.scenario import Kick
from simulation.settings import Kicks

_PLASTIC = 1.324717957244746
"""Multiples of its first two inverse powers fill the unit square evenly, in any stretch."""
_EDGE_BIAS = 0.3
"""Below 1, landings crowd towards the edges, as every path to them also crosses the middle."""
_EDGE_MARGIN_PX = 6
_EASE_OUT = 2.5
_MAX_VELOCITY = 3.0


def landing(serial: int, offset: Pair, across: Pair) -> Pair:
    """The `serial`th point of a sequence that is stratified over the picture, within a span of its width."""
    x, y = (2 * ((serial / _PLASTIC**power + shift) % 1) - 1 for power, shift in enumerate(offset, 1))
    outwards = max(abs(x), abs(y), 1e-9) ** (_EDGE_BIAS - 1)
    return across[0] + (across[1] - across[0]) * (1 + x * outwards) / 2, (1 + y * outwards) / 2


def schedule(
    rng: np.random.Generator, kicks: Kicks, length: int, index: int, offset: Pair, across: Pair
) -> tuple[Kick, ...]:
    """The kicks of episode `index`. Its start takes landing `index`, and its kicks take later stretches."""
    planned: list[Kick] = []
    # In a short episode the first kick comes early, or there would be none.
    frame = max(1, round(rng.uniform(*kicks.gap_s) * min(rig.RATE_HZ, length / 5)))
    while kicks.enabled and frame < length:
        steps = round(rng.uniform(*kicks.duration_s) * rig.RATE_HZ)
        planned.append(
            Kick(start=frame, steps=steps, landing=landing(index + 1009 * (len(planned) + 1), offset, across))
        )
        frame += steps + round(rng.uniform(*kicks.gap_s) * rig.RATE_HZ)
    return tuple(planned)


def pose_for(target_world: np.ndarray, head_m: float, where: Pair) -> Pair:
    """Joint angles that show the target at `where`, with most of its face inside the picture."""
    margin = _EDGE_MARGIN_PX + 0.3 * head_m * CAMERA.fy / math.dist(
        target_world.tolist(), rig.CAMERA_POSITION
    )
    u = margin + where[0] * (CAMERA.width - 1 - 2 * margin)
    v = margin + where[1] * (CAMERA.height - 1 - 2 * margin)
    pan, tilt = rig.aim(target_world, CAMERA.ray(u, v))
    return rig.PAN.clamp(pan), rig.TILT.clamp(tilt)


def velocity(goal: Pair, joint_pos: Pair, steps_left: int, feedforward: Pair) -> Pair:
    """A command that eases into `goal`, which moves with the target, on the kick's last step."""
    share = 1 - (1 - 1 / steps_left) ** _EASE_OUT
    pan, tilt = (
        min(max(share * (to - at) / rig.DT + drift, -_MAX_VELOCITY), _MAX_VELOCITY)
        for to, at, drift in zip(goal, joint_pos, feedforward, strict=True)
    )
    return pan, tilt
