"""Reruns the oracle from any frame of a stored episode, without perturbations, to make action chunks.

People's motion does not depend on the camera, so the stored arrays are enough and no simulator is needed.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from ocelot_data.episode.features import Rows
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt.mount import STILL, Mount, Pair
from ocelot_data.pan_tilt.oracle import Oracle, Orders
from ocelot_data.pan_tilt.servos import ServoFigures, Servos


def orders_of(scenario: Mapping[str, Any]) -> Orders:
    """Read the oracle's parameters from the scenario in an episode's metadata."""
    return Orders(
        **scenario["gains"],
        searching=scenario.get("searching", False),
        screened_rad=scenario["layout"].get("screened_rad"),
        within_limits=scenario.get("within_limits", False),
    )


class Decision(NamedTuple):
    action: Pair
    joint_pos: Pair
    visible: bool


@dataclass(frozen=True, slots=True)
class Replanner:
    orders: Orders
    servo: ServoFigures | None
    target: int
    rig: Mapping[str, Any]

    @classmethod
    def of(cls, episode: Signals) -> Self:
        scenario = episode.metadata["scenario"]
        servo = ServoFigures(**scenario["servo"]) if scenario.get("servo") else None
        return cls(orders_of(scenario), servo, episode.target, episode.features.rig)

    def run(self, rows: Rows, step: int, count: int) -> Iterator[Decision]:
        """Yield the decisions for `count` frames from `step`. `rows` returns a whole array by name."""
        mount, joint_pos = Mount.of(self.rig), tuple(rows("joint_pos")[step].tolist())
        if self.target < 0:
            yield from [Decision(STILL, joint_pos, False)] * count
            return
        path, oracle = rows("face_pos")[:, self.target], Oracle(self.orders, mount)
        servos = Servos(mount, self.servo, rows("commanded_pos")[: step + 1].tolist() if self.servo else ())
        if step:
            oracle.command(path[step - 1].tolist(), joint_pos)  # Initialises the feed-forward term.
        for target in path[step : step + count].tolist():
            commanded = servos.commanded_pos(joint_pos)
            action = oracle.decide(target, joint_pos, commanded)
            yield Decision(action, joint_pos, oracle.visible)
            joint_pos = mount.advance(joint_pos, servos.drive(mount.admissible(commanded, action), joint_pos))

    def __call__(self, rows: Rows, step: int, count: int) -> np.ndarray:
        """Return only the actions of `run`, with shape (count, 2)."""
        return np.array([decision.action for decision in self.run(rows, step, count)])
