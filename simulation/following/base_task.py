"""The parts of `follow-face` that simulated scenes and real footage share."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from ocelot.robot.policies.policy import (
    model_file,
    names_checkpoint,
    names_code,
    require_policy,
    weights_digest,
)
from ocelot.simulation.following.features import features
from ocelot.simulation.following.gates.rules import FollowingGates
from ocelot.simulation.following.illustration import FollowingIllustrator
from ocelot.simulation.following.planning.base import BasePlanner
from ocelot.simulation.following.planning.forecast import forecast
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.task import Origin, RobotTask
from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.features import Features


class Following(RobotTask[FollowingRecipe]):
    name = "follow-face"
    recipe_type = FollowingRecipe
    gates = FollowingGates()
    illustrator = FollowingIllustrator()

    @property
    def features(self) -> Features:
        return features(self.recipe.rig)

    @cached_property
    @abstractmethod
    def planner(self) -> BasePlanner: ...

    @property
    @abstractmethod
    def engine(self) -> str: ...

    @property
    @abstractmethod
    def asset_digest(self) -> str: ...

    def require_feasible(self) -> None:
        # A user's own module is imported only by the workers.
        if self.recipe.driver != "oracle" and not self.runs_user_code:
            require_policy(self.recipe.driver, self.recipe.rig)

    def origin(self) -> Origin:
        slots = self.planner.slots
        return Origin(
            engine=self.engine,
            asset_digest=self.asset_digest,
            driver_digest=weights_digest(self.recipe.driver)[:32],
            labels=tuple(slots),
            label_shares={name: count / sum(slots.values()) for name, count in slots.items()},
            labels_left_out=self.planner.left_out,
        )

    def forecast(self, episodes: int) -> list[str]:
        return forecast(self.planner, episodes).lines()

    @property
    def runs_user_code(self) -> bool:
        return names_code(self.recipe.driver)

    @property
    def runs_checkpoint(self) -> bool:
        return names_checkpoint(self.recipe.driver)

    def _weights(self) -> Path | None:
        file = model_file(self.recipe.driver)
        return Path(os.path.normpath(file.absolute())) if file and file.is_file() else None

    def inputs(self) -> list[Path]:
        return list(filter(None, [self._weights()]))

    def variables(self) -> dict[str, str]:
        return {"OCELOT_YUNET": str(self._weights())} if self.recipe.driver == "yunet" else {}

    def remarks(self, entries: Sequence[Entry]) -> list[str]:
        if self.recipe.driver == "oracle":
            return []
        taken = sum(entry.driver == "oracle" for entry in entries)
        return [
            f"Driver   {self.recipe.driver}; the oracle drove {taken:,} of the episodes, "
            "in which the policy's path would have made a label false"
        ]
