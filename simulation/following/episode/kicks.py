"""Kicks: camera perturbations that move the target off centre, so that the data shows recoveries."""

import math

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.scenario import Kick

_PLASTIC_NUMBER = 1.324717957244746
"""The plastic number. It generates the R2 sequence, any run of which covers the unit square evenly."""
_EDGE_BIAS = 0.3
"""Below 1, landing points are biased to the edges, since every path to them also covers the middle."""
_EDGE_MARGIN = 6 / 640
"""A fraction of the picture's width."""
_EASE_OUT = 2.5
_MAX_VELOCITY = 3.0
_LONG_GAP, _LONG_GAP_SHARE = 4, 0.06
"""A few gaps between kicks are this many times longer, so that some long action chunks are unbroken."""


def landing(serial: int, offset: Pair, across: Pair) -> Pair:
    """Point `serial` of a low-discrepancy sequence over the picture, within the horizontal span `across`."""
    x, y = (2 * ((serial / _PLASTIC_NUMBER**power + shift) % 1) - 1 for power, shift in enumerate(offset, 1))
    outwards = max(abs(x), abs(y), 1e-9) ** (_EDGE_BIAS - 1)
    return across[0] + (across[1] - across[0]) * (1 + x * outwards) / 2, (1 + y * outwards) / 2


def schedule(
    rng: np.random.Generator, recipe: FollowingRecipe, index: int, offset: Pair, across: Pair, length: int
) -> tuple[Kick, ...]:
    """The kicks of episode `index`. Its start uses landing point `index`, and its kicks use later ones."""
    kicks, rig = recipe.kicks, recipe.rig
    planned: list[Kick] = []
    # In a short episode the first kick comes early, or there would be none.
    frame = max(1, round(rng.uniform(*kicks.gap_s) * min(rig.rate_hz, length / 5)))
    while kicks.enabled and frame < length:
        steps = round(rng.uniform(*kicks.duration_s) * rig.rate_hz)
        planned.append(
            Kick(start=frame, steps=steps, landing=landing(index + 1009 * (len(planned) + 1), offset, across))
        )
        gap_s = rng.uniform(*kicks.gap_s) * (_LONG_GAP if rng.random() < _LONG_GAP_SHARE else 1)
        frame += steps + round(gap_s * rig.rate_hz)
    return tuple(planned)


def pose_for(rig: Rig, target_world: np.ndarray, head_m: float, where: Pair) -> Pair:
    """Joint angles that show the target at `where`, with most of its face inside the picture."""
    camera, distance_m = rig.view, math.dist(target_world.tolist(), (0, 0, rig.camera.height_m))
    margin = min(_EDGE_MARGIN * camera.width + 0.3 * head_m * camera.fy / distance_m, 0.45 * min(camera.size))
    u = margin + where[0] * (camera.width - 1 - 2 * margin)
    v = margin + where[1] * (camera.height - 1 - 2 * margin)
    pan, tilt = rig.aim(target_world, camera.ray(u, v))
    return rig.joints[0].clamp(pan), rig.joints[1].clamp(tilt)


def velocity(goal: Pair, joint_pos: Pair, steps_left: int, feedforward: Pair, dt: float) -> Pair:
    """A velocity command that eases out to reach the moving `goal` on the kick's last step."""
    share = 1 - (1 - 1 / steps_left) ** _EASE_OUT
    pan, tilt = (
        min(max(share * (to - at) / dt + drift, -_MAX_VELOCITY), _MAX_VELOCITY)
        for to, at, drift in zip(goal, joint_pos, feedforward, strict=True)
    )
    return pan, tilt
