"""The base class of the planners for simulated scenes and for footage."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from ocelot.robot.rig import Pair
from ocelot.simulation.following.episode import kicks
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.planning import strata, surroundings
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.scenario import BaseScenario
from ocelot_data.episode.signals import Signals

BLOCK, SCENE, LANDINGS, PROBE = range(4)
"""Ids of the independent random number streams."""
_ANYWHERE = (0.0, 1.0)


class BasePlanner(ABC):
    slots: dict[str, int]
    """Episodes of each label in a block."""
    left_out: dict[str, str]
    """The labels that cannot be made, each with the reason."""
    names: Sequence[str] = ()
    """The people whom commands can name."""

    def __init__(self, recipe: FollowingRecipe) -> None:
        self.recipe = recipe
        self._offset: Pair = tuple(self._rng(LANDINGS, 0).random(2).tolist())
        self._block = lru_cache(maxsize=2)(self._plan_block)

    def group(self, index: int) -> strata.Group:
        """An episode's labels and split. This is cheap, as no scene is planned."""
        number, place = divmod(index, sum(self.slots.values()))
        return self._block(number)[place]

    @abstractmethod
    def rehearsal(self, index: int) -> tuple[BaseScenario, Signals]:
        """An episode's scenario, and its signals from a rollout without rendering."""

    def _rng(self, stream: int, *numbers: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.recipe.seed, spawn_key=(stream, *numbers)))

    def _plan_block(self, number: int) -> list[strata.Group]:
        return strata.block(number, self.slots, self.recipe.twins, self._rng(BLOCK, number))

    def _start(self, rng: np.random.Generator, group: strata.Group, face_pos: np.ndarray) -> Pair | None:
        """Initial joint angles with the first face off centre and all faces in view. None if not found."""
        rig = self.recipe.rig
        low, high = LABELS[group.labels[0]].across
        across, down = kicks.landing(group.first, self._offset, _ANYWHERE)
        for _ in range(20):
            pose = kicks.pose_for(
                rig, face_pos[0], self.recipe.faces.head_m, (low + across * (high - low), down)
            )
            offsets = rig.project(face_pos[1:], pose) / rig.view.centre - 1
            if (np.abs(offsets) < 0.9).all():
                return pose
            across, down = rng.random(2).tolist()
        return None

    def _conduct(
        self, rng: np.random.Generator, group: strata.Group, twin: int, length: int
    ) -> dict[str, Any]:
        """A scenario's fields other than its scene, command and target."""
        recipe, name, index = self.recipe, group.labels[twin], group.first + twin
        label = LABELS[name]
        return {
            "seed": recipe.seed,
            "index": index,
            "split": group.split,
            "label": name,
            "length": length,
            "gains": recipe.oracle.slow if label.slow else recipe.oracle.normal,
            "normal_gains": recipe.oracle.normal,
            "searching": label.searches,
            "within_limits": True,
            # A kick could bring a person who should be out of view into the picture.
            "kicks": ()
            if label.walk
            else kicks.schedule(rng, recipe, index, self._offset, label.across, length),
            "rig": recipe.rig,
            "servo": surroundings.servo(rng, recipe.rig.servo),
        }
