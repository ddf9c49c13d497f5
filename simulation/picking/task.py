"""The `RobotTask` implementation of `pick-place`. It imports without MuJoCo, which the gates do not need."""

import itertools
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from ocelot.robot.own_policy import names_module
from ocelot.simulation.picking import arm, planner, policy
from ocelot.simulation.picking.engine import ENGINE, INSTALL, panda
from ocelot.simulation.picking.features import NAME, features
from ocelot.simulation.picking.gates.rules import PickingGates
from ocelot.simulation.picking.illustration import PickingIllustrator
from ocelot.simulation.picking.recipe import ORACLE, PickingRecipe
from ocelot.simulation.picking.scoring import PickingScores
from ocelot.simulation.task import Attempt, Origin, RobotTask
from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.features import Features
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import Recording
from ocelot_data.errors import InputError
from ocelot_data.exports.tracks import GeometryOf

if TYPE_CHECKING:
    from ocelot_data.dataset.folder import Folder

_USUAL_FRAMES = 140
_NEEDED_S = 8
"""Slightly more than the oracle's longest episodes, which include a missed grasp."""


def _require_mujoco() -> None:
    if not find_spec("mujoco"):
        raise InputError(f"`{NAME}` needs MuJoCo; {INSTALL}")


def _require_drawing() -> None:
    _require_mujoco()
    from ocelot.simulation.picking.engine import opengl

    opengl.make_current()


class PickPlace(RobotTask[PickingRecipe]):
    name = NAME
    recipe_type = PickingRecipe
    gates = PickingGates()
    illustrator = PickingIllustrator()
    unused_in_evaluation = ("misses", "failures", "assets")
    pixel_bytes: ClassVar = {"raw": 1.0, "jpeg": 0.2}

    @property
    def features(self) -> Features:
        return features(self.recipe.cameras.size)

    def make(self, index: int) -> Recording:
        _require_mujoco()
        from ocelot.simulation.picking.episode.recording import record, record_trial

        if self.evaluating:
            return record_trial(self.recipe, index, self._policy)
        return record(self.recipe, index)

    @cached_property
    def _policy(self) -> policy.ArmPolicy | None:
        return None if self.recipe.driver == ORACLE else policy.load_policy(self.recipe.driver)

    @property
    def usual_length(self) -> int:
        return self.length if self.evaluating else min(self.length, _USUAL_FRAMES)

    def require_feasible(self) -> None:
        super().require_feasible()
        driver = self.recipe.driver
        if not self.evaluating and driver != ORACLE:
            raise InputError(
                f"only the oracle collects `{NAME}`; drop `driver`, or score it with `ocelot evaluate`"
            )
        if not self.evaluating and self.recipe.seconds < _NEEDED_S:
            raise InputError(
                f"`seconds` is the time limit of `{NAME}`, and the oracle needs {_NEEDED_S}; raise it"
            )
        if self.runs_checkpoint:
            policy.require_checkpoint(driver, self.features)
        panda.load_panda()

    def require_engine(self) -> None:
        _require_drawing()

    def origin(self) -> Origin:
        return Origin(ENGINE, panda.load_panda().digest, labels=self.recipe.objects.shapes)

    @property
    def runs_user_code(self) -> bool:
        return names_module(self.recipe.driver)

    @property
    def runs_checkpoint(self) -> bool:
        return self.recipe.driver != ORACLE and not self.runs_user_code

    def inputs(self) -> list[Path]:
        return [panda.load_panda().file]

    def variables(self) -> dict[str, str]:
        return {panda.VARIABLE: str(panda.load_panda().file)}

    def remarks(self, entries: Sequence[Entry]) -> list[str]:
        tried, solved, perturbed = np.array([entry.frame_counts for entry in entries]).reshape(-1, 3).T
        return [
            f"Oracle   solved {solved.sum():,} of {tried.sum():,} scenes; "
            f"{tried.sum() - len(entries):,} were dropped and {(solved == 0).sum():,} are marked failures; "
            f"{(solved * perturbed > 0).sum():,} had a missed grasp to recover from"
        ]

    @classmethod
    def remake(
        cls, dataset: "Folder", stored: EpisodeFile, assets: Sequence[str], driver: str | None
    ) -> Recording:
        if assets or driver:
            raise InputError(
                f"`{NAME}` is replayed by its oracle, with no library; drop --assets and --driver"
            )
        _require_mujoco()
        from ocelot.simulation.picking.episode.recording import record_again

        return record_again(stored.signals(), stored.encoding)

    @classmethod
    def geometry(cls, dataset: "Folder", assets: Sequence[str]) -> GeometryOf:
        _require_drawing()
        from ocelot.simulation.picking.engine.geometry import geometries

        return geometries

    def test_episodes(self, count: int) -> list[int]:
        return list(itertools.islice((n for n in itertools.count() if planner.split_of(n) == "test"), count))

    def score(self, episodes: Iterable[Signals]) -> PickingScores:
        return PickingScores.of(episodes, self.recipe.driver)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """The state's bounds have a margin, because a collision can push a joint past its limits."""
        either_way = np.array([[-1], [1]])
        state = [
            arm.JOINT_LIMITS_RAD + 0.2 * either_way,
            5 * arm.JOINT_SPEEDS_RAD_S * either_way,
            np.array([[0], [arm.FINGER_TRAVEL_M]]) + np.full(2, 0.02) * either_way,
            np.array([1.4] * 3 + [1.001] * 4) * either_way,
        ]
        return np.hstack(state), np.hstack([arm.JOINT_LIMITS_RAD, [[arm.CLOSED], [arm.OPEN]]])

    def split_of(self, index: int) -> str:
        return planner.split_of(index)

    def attempt(self, index: int) -> Attempt:
        from ocelot.simulation.picking.episode.recording import simulate
        from ocelot.simulation.picking.episode.rollout import Rollout

        # Failed scenes are resampled, so simulate to find the scene that a dataset would contain.
        return Rollout(self.recipe, simulate(self.recipe, index)[0].assignment)
