"""The control loop of `pick-place`, shared by collection, evaluation and the Gymnasium environment."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.engine.cameras import Cameras
from ocelot.simulation.picking.engine.physics import Physics, Reading
from ocelot.simulation.picking.episode.oracle import Oracle
from ocelot.simulation.picking.episode.success import REST_FRAMES, shortfall
from ocelot.simulation.picking.features import HIGH, WRIST, features
from ocelot.simulation.picking.recipe import PickingRecipe
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError


class Rollout:
    """A running episode, which implements `Attempt`. Frames are rendered only on request."""

    def __init__(self, recipe: PickingRecipe, assignment: Assignment, may_miss: bool = False) -> None:
        self.assignment, self.command = assignment, assignment.command
        self._recipe, self.features = recipe, features(recipe.cameras.size)
        self._physics, self.oracle = Physics(assignment, recipe.cameras.size), Oracle(assignment, may_miss)
        self._readings: list[Reading] = []
        self._phases: list[int] = []
        self._actions: list[np.ndarray] = []
        self._observe()

    def act(self, action: np.ndarray) -> float:
        """The reward is 1 on success, and otherwise 0."""
        # Round to the stored precision, so that stored actions reproduce the episode exactly.
        action = np.asarray(action, np.float32)
        if not np.isfinite(action).all():
            raise InputError(
                "the action holds NaN or infinity; give 7 joint angles and the gripper's opening"
            )
        self._actions.append(action)
        self._physics.step(action.astype(float))
        self._observe()
        return float(self.success)

    def _observe(self) -> None:
        self._readings.append(self._physics.reading)
        self.oracle_action = self.oracle.act(self._physics)
        self._phases.append(self.oracle.phase)
        self._frames: dict[str, np.ndarray] = {}

    @property
    def state(self) -> np.ndarray:
        assert self.features.state
        return np.concatenate([getattr(self._readings[-1], name) for name in self.features.state.arrays])

    @property
    def frames(self) -> dict[str, np.ndarray]:
        self._frames = self._frames or self._draw(self._readings[-1])
        return self._frames

    @property
    def success(self) -> bool:
        recent = self._readings[-REST_FRAMES:]
        touching = np.array([reading.touching for reading in recent])
        return not shortfall(self.assignment, np.array([reading.object_pos for reading in recent]), touching)

    @property
    def out_of_time(self) -> bool:
        return len(self._readings) >= round(self._recipe.seconds * arm.RATE_HZ)

    def film(self) -> Iterator[dict[str, np.ndarray]]:
        """Render every frame so far."""
        return map(self._draw, self._readings)

    @cached_property
    def _cameras(self) -> Cameras:
        return Cameras(self.assignment.scene, self._recipe.cameras)

    def _draw(self, reading: Reading) -> dict[str, np.ndarray]:
        self._cameras.pose(reading._asdict())
        return self._cameras.frames()

    def signals(self) -> Signals:
        """Return the signals so far. The last frame's action is the oracle's, and was not executed."""
        assignment, size = self.assignment, self._recipe.cameras.size
        arrays = dict(zip(Reading._fields, map(np.array, zip(*self._readings, strict=True)), strict=True))
        actions, perturbed = np.array([*self._actions, self.oracle_action]), np.zeros(len(self._phases), bool)
        for frames in self.oracle.missed:
            perturbed[frames] = True
        hand = arm.poses(arrays["hand_pos"], arm.rotations(arrays["hand_quat"]))
        arrays |= {
            "joint_target": actions[:, :7],
            "gripper": actions[:, 7],
            "target": np.array(assignment.target),
            "place": np.array(assignment.place),
            "phase": np.array(self._phases),
            "perturbed": perturbed,
            "success": np.array(self.success),
            f"extrinsics_{HIGH}": assignment.scene.high.pose,
            f"extrinsics_{WRIST}": hand @ assignment.scene.wrist.pose,
            f"intrinsics_{HIGH}": assignment.scene.high.intrinsics(size),
            f"intrinsics_{WRIST}": assignment.scene.wrist.intrinsics(size),
        }
        metadata = {"scenario": assignment.model_dump(mode="json"), "scenario_id": assignment.scene.id}
        return Signals(self.features, self.command, metadata, arrays)


def demonstrate(recipe: PickingRecipe, assignment: Assignment) -> Rollout:
    """Run the oracle until it finishes, gives up or runs out of time."""
    rollout = Rollout(recipe, assignment, may_miss=True)
    while not (rollout.oracle.finished or rollout.out_of_time):
        rollout.act(rollout.oracle_action)
    return rollout
