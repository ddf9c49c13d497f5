"""Checks that the robot completed the task cleanly. Each returns the fault, or None."""

import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.episode.oracle import in_grasp
from ocelot.simulation.picking.episode.success import shortfall
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.episode.signals import Signals

STRAY_FORCE_N = 2.0
SLIP_M = 0.005
_ALOFT_M, _LEAST_LIFT_M, _PUSHED_M = 0.01, 0.04, 0.01


def failures(episode: Signals) -> dict[str, str]:
    """Return the faults by gate name. An episode with any fault is a failure."""
    assignment = Assignment.of(episode)
    found = {
        "placed": shortfall(assignment, episode.object_pos, episode.touching),
        "grasp": not_carried(episode, assignment),
        "contact": stray_contact(episode),
        "joints": beyond_limits(episode),
    }
    return {gate: fault for gate, fault in found.items() if fault}


def not_carried(episode: Signals, assignment: Assignment) -> str | None:
    item, path, judged = assignment.item, episode.object_pos[:, assignment.target], ~episode.perturbed
    lift_m = path[:, 2] - path[0, 2]
    if lift_m.max() < _LEAST_LIFT_M:
        return f"the {item.name} was never lifted"
    held = episode.touching & in_grasp(item, path, episode.hand_pos, episode.finger_pos)
    aloft = judged & (lift_m > _ALOFT_M)
    if (loose := aloft & ~held).any():
        return f"in frame {loose.argmax()} the {item.name} is in the air, and not between the fingers"
    in_hand = np.einsum("nij,ni->nj", arm.rotations(episode.hand_quat), path - episode.hand_pos)[aloft]
    if (slip_m := np.linalg.norm(in_hand - in_hand[:1], axis=1).max(initial=0)) > SLIP_M:
        return f"the {item.name} slips {1000 * slip_m:.0f} mm in the grip"
    steps_m = np.linalg.norm(np.diff(path, axis=0), axis=1)
    if (pushed_m := steps_m[(judged & ~held)[1:]].sum()) > _PUSHED_M:
        return f"the {item.name} moves {100 * pushed_m:.1f} cm while it is not held"
    return None


def stray_contact(episode: Signals) -> str | None:
    if (force_n := episode.stray_force.max()) > STRAY_FORCE_N:
        return f"a collision of {force_n:.0f} N in frame {episode.stray_force.argmax()}"
    return None


def beyond_limits(episode: Signals) -> str | None:
    (lower, upper), speeds = arm.JOINT_LIMITS_RAD, arm.JOINT_SPEEDS_RAD_S
    target_speed = np.diff(episode.joint_target, axis=0, prepend=episode.joint_pos[:1]) * arm.RATE_HZ
    faults = {
        "is past its limit": (episode.joint_pos < lower) | (episode.joint_pos > upper),
        "has a target past its limit": (episode.joint_target < lower) | (episode.joint_target > upper),
        "is too fast": np.abs(episode.joint_vel) > speeds,
        "has a target that moves too fast": np.abs(target_speed) > speeds,
    }
    for fault, where in faults.items():
        for step, joint in np.argwhere(where)[:1]:
            return f"in frame {step} joint {joint + 1} {fault}"
    return None
