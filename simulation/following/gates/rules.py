"""The quality gates of the task `follow-face`."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from ocelot.robot.commands import normalised
from ocelot.robot.rig import Rig
from ocelot.simulation.following.features import CAMERA
from ocelot.simulation.following.gates import coverage, picture_gates, signal_gates
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.labels.catalogue import meanings
from ocelot.simulation.following.labels.truth import unseen, untrue
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.statistics import Statistics
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import Pictures
from ocelot_data.gates.tally import Tally
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.gates.verdict import Gate

IDLE_RAD_S = 0.1
_USUAL_FOV_DEG = 48.7
"""The default rig's vertical field of view."""


def idle(velocities: np.ndarray) -> np.ndarray:
    return (np.abs(velocities) < IDLE_RAD_S).all(axis=1)


def _two_meanings(entries: Sequence[Entry]) -> dict[str, str]:
    """Find episodes whose command has another meaning in most episodes, as can happen after a merge."""
    meant = {name: meanings(name) for name in LABELS}
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for entry in entries:
        votes[normalised(entry.cmd)].update(meant.get(entry.label, ()))
    usual = {command: counts.most_common(1)[0][0] for command, counts in votes.items() if counts}
    return {
        entry.episode: f"{entry.cmd!r} means `{meaning}` in other episodes"
        for entry in entries
        if entry.label in meant and (meaning := usual[normalised(entry.cmd)]) not in meant[entry.label]
    }


class FollowingGates(TaskGates):
    rules: ClassVar = {
        "frozen": "no frame is frozen while the camera moves",
        "motion": "the picture shifts as the joints turn",
        "target": "the target shows in its box, unless it is behind something",
        "calibration": "calibration is the rig's and reprojects face_pos onto face_px",
        "actions": "each action is the oracle's for the stored state",
        "labels": "each label and command is true of its episode",
        "in_view": "the target is seen when its label and target_visible say so",
    }
    outcomes = ("in_view",)
    tally_size = coverage.GRID**2

    def faults(self, episode: Signals, pictures: Mapping[str, Pictures] | None) -> Mapping[str, str | None]:
        if missing := [key for key in ("seed", "engine", "scenario") if key not in episode.metadata]:
            return {"files": f"`metadata` lacks {missing[0]}"}
        if (named := len(episode.metadata["face_ids"])) != episode.face_pos.shape[1]:
            return {"files": f"`face_pos` is {episode.face_pos.shape}, and `face_ids` names {named} faces"}
        seen = pictures[CAMERA] if pictures else None
        found = {
            "frozen": picture_gates.frozen(episode, seen.thumbnails) if seen else None,
            "calibration": signal_gates.miscalibrated(episode),
            "actions": signal_gates.wrong_action(episode),
            "labels": untrue(episode),
            "in_view": unseen(episode),
        }
        # These compare the pixels with the calibration, so skip them if either has already failed.
        if seen and not (found["frozen"] or found["calibration"]):
            found["motion"] = picture_gates.misaligned(episode, seen.thumbnails, seen.grey)
            found["target"] = None if found["in_view"] else picture_gates.target_missing(episode, seen.grey)
        return found

    def frame_counts(self, episode: Signals) -> list[int]:
        """Count the frames with a visible target, and the idle frames among those."""
        return [int(episode.target_visible.sum()), int(idle(episode.action[episode.target_visible]).sum())]

    def across(self, entries: Sequence[Entry]) -> list[Gate]:
        return [Gate.faultless("commands", "no command has two meanings", _two_meanings(entries))]

    def tally(self, episode: Signals) -> np.ndarray:
        return coverage.visits(episode)

    def balance(self, statistics: Statistics, tally: Tally) -> list[Gate]:
        # The tracking error is bounded by the field of view, so a narrow lens gets a lower threshold.
        narrowest_deg = math.degrees(min(Rig.model_validate(tally.features.rig).view.fov_rad))
        least = round(0.3 * min(1, narrowest_deg / _USUAL_FOV_DEG), 2)
        std, still = min(statistics.action_std), statistics.shares["idle_share"]
        covered = coverage.covered_share(tally.of_task)
        spread = f"action std > {least:g} rad/s on both axes"
        gates = [
            Gate.balance("action_std", spread, std, least, std > least, statistics, "rad/s"),
            Gate.balance(
                "idle", "≤ 35% of frames with a target are idle", still, 0.35, still <= 0.35, statistics
            ),
            Gate.balance(
                "coverage", "the target covers ≥ 80% of the picture", covered, 0.8, covered >= 0.8, statistics
            ),
        ]
        if any(label.follows for name, label in LABELS.items() if statistics.labels.get(name)):
            return gates
        # All three judge how targets are followed, and footage of empty rooms has none.
        return [replace(gate, status="not enforced") for gate in gates]
