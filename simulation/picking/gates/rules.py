"""Combines the checks of `pick-place` into its gates."""

from collections.abc import Mapping
from typing import ClassVar

from pydantic import ValidationError

from ocelot.simulation.picking.gates import labels, outcomes
from ocelot.simulation.picking.gates.pictures import black_or_frozen, misaligned
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.dataset.statistics import Statistics
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import Pictures
from ocelot_data.gates.tally import Tally
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.gates.verdict import Gate

LEAST_SUCCESS = 0.8
"""Below this success rate, resampling failed scenes biases the dataset too much."""


class PickingGates(TaskGates):
    rules: ClassVar = {
        "placed": "the object ends at rest within 2 cm of its place, and no other has moved",
        "grasp": f"the object is lifted, and moves with the fingers to within {1000 * outcomes.SLIP_M:g} mm",
        "contact": f"no collision with the table or another object is over {outcomes.STRAY_FORCE_N:g} N",
        "joints": "joints and their targets keep to the Panda's limits and speeds",
        "command": "the command names what was moved and where it went",
        "marks": "missed grasps and failures are marked as such",
        "actions": "each action leads to the next frame",
        "cameras": "neither camera is black, or frozen while the hand moves",
        "calibration": "each camera's calibration reprojects the hand",
        "alignment": "through their calibrations, both cameras show the same table",
    }
    outcomes = ("placed", "grasp", "contact", "joints")

    def faults(self, episode: Signals, pictures: Mapping[str, Pictures] | None) -> Mapping[str, str | None]:
        try:
            assignment = Assignment.of(episode)
        except (KeyError, ValidationError):
            return {"files": "`metadata` lacks a valid scenario"}
        if (named := len(assignment.scene.items)) != episode.object_pos.shape[1]:
            return {"files": f"`object_pos` is {episode.object_pos.shape}, and the scene has {named} objects"}
        failed = outcomes.failures(episode)
        found = {
            "command": None if episode.success and failed else labels.wrong_command(episode, assignment),
            "marks": labels.wrong_marks(episode, assignment, bool(failed)),
            "actions": labels.wrong_action(episode),
            "calibration": labels.miscalibrated(episode, assignment),
        }
        if pictures:
            found["cameras"] = black_or_frozen(episode, pictures)
            # `alignment` depends on both the pixels and the calibration, so skip it if either has failed.
            if not (found["cameras"] or found["calibration"]):
                found["alignment"] = misaligned(episode, pictures)
        kept_on_request = not episode.success and episode.metadata.get("failures") == "keep"
        return found if kept_on_request else failed | found

    def frame_counts(self, episode: Signals) -> list[int]:
        tried = 1 + len(episode.metadata.get("redrawn", ()))
        return [tried, int(episode.success), int(episode.perturbed.sum())]

    def balance(self, statistics: Statistics, tally: Tally) -> list[Gate]:
        share, rule = (
            statistics.shares["success_share"],
            f"the oracle solves ≥ {LEAST_SUCCESS:.0%} of its scenes",
        )
        return [Gate.balance("success_share", rule, share, LEAST_SUCCESS, share >= LEAST_SUCCESS, statistics)]
