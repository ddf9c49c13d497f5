"""Episode number to scenario: a pure function of the recipe and the asset library."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from itertools import count

import numpy as np

from ocelot.simulation.following.assets.library import Library
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.labels.truth import unseen, untrue
from ocelot.simulation.following.planning import strata, surroundings
from ocelot.simulation.following.planning.base import PROBE, SCENE, BasePlanner
from ocelot.simulation.following.planning.casting import Casting
from ocelot.simulation.following.planning.dressing import dress
from ocelot.simulation.following.planning.furnishing import furnish
from ocelot.simulation.following.planning.staging import Staging
from ocelot.simulation.following.planning.visibility import invisible
from ocelot.simulation.following.planning.walking import Staged, Walking
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.scenario import Layout, Scenario, paths
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

_CASTS, _TRIES_PER_CAST = 20, 15
_PROBES, _PROBE_CASTS, _MOST_CASTS = 2, 100, 4000
"""A label that succeeds in every probe is almost certain to succeed within `_MOST_CASTS` casts."""

Rehearsal = tuple[Scenario, Signals]


class _NoValidScene(InputError):
    """No scene was found in which a label is true."""


class Planner(BasePlanner):
    def __init__(self, recipe: FollowingRecipe, library: Library) -> None:
        library.require_unchanged()
        super().__init__(recipe)
        self.casting = casting = Casting(library, recipe)
        self.library, self.slots, self.left_out = casting.library, casting.slots, casting.left_out
        self.names = casting.names
        self._scene = lru_cache(maxsize=2)(self._plan_scene)

    def scenario(self, index: int) -> Scenario:
        return self.rehearsal(index)[0]

    def first(self, label: str) -> Scenario:
        """The first scenario with this label."""
        if label not in self.casting.labels:
            raise InputError(f"no scene has the label {label}; use {', '.join(self.casting.labels)}")
        scenarios = (self.scenario(index) for index in count() if label in self.group(index).labels)
        return next(each for each in scenarios if each.label == label)

    def rehearsal(self, index: int) -> Rehearsal:
        group = self.group(index)
        return self._scene(group)[index - group.first]

    def require_room(self) -> None:
        """Fail early if, under these settings, valid scenes for some label are too rare to find reliably."""
        rng = self._rng(PROBE, 0)
        for label in self.casting.labels:
            names = tuple(self.casting.names[:1]) if LABELS[label].names_person else ()
            for probe in range(_PROBES):
                self._draw(rng, strata.Group(probe, (label,), "train", names), _PROBE_CASTS)

    def indices(self, split: str) -> Iterator[int]:
        """An endless iterator over the episode numbers of a split."""
        self.require_split(split)
        return (index for index in count() if self.group(index).split == split)

    def require_split(self, split: str) -> None:
        if not any(group.split == split for number in range(10) for group in self._block(number)):
            raise InputError(f"the assets have too few faces in {split} for these `labels`; import more")

    def _plan_block(self, number: int) -> list[strata.Group]:
        groups = strata.with_names(super()._plan_block(number), number, self.slots, self.casting.names)
        return [each for group in dict.fromkeys(groups) for each in self._castable(group)]

    def _castable(self, group: strata.Group) -> list[strata.Group]:
        """The group of each of its episodes, moved to `train` if its held-out split lacks suitable faces."""
        if group.names and not self.casting.can_name(group):
            if len(group.labels) > 1:
                return [each for single in group.singles() for each in self._castable(single)]
            group = replace(group, split="train")
        if group.names_attribute and not self.casting.attributes_for(group.labels, group.split):
            group = replace(group, split="train")
        return [group] * len(group.labels)

    def _plan_scene(self, group: strata.Group) -> list[Rehearsal]:
        rng = self._rng(SCENE, group.first)
        with suppress(_NoValidScene):
            return self._draw(rng, group, _CASTS)
        # Narrow ranges make some scenes rare. Fall back to one scene per episode, with many more tries.
        return [self._draw(rng, single, _MOST_CASTS)[0] for single in group.singles()]

    def _draw(self, rng: np.random.Generator, group: strata.Group, casts: int) -> list[Rehearsal]:
        """Sample scenes until an unrendered rollout passes the gates' label and visibility checks."""
        rig, attribute, faint = self.recipe.rig, None, None
        for number in range(casts):
            if group.names_attribute and number % _CASTS == 0:
                attribute = self.casting.attribute(rng, group.labels, group.split)
            for staged in self._arrangements(rng, group, attribute):
                if not (layout := self._layout(rng, group, staged)):
                    continue
                scene, rehearsed = layout.scene(self.library), []
                for twin in range(len(group.labels)):
                    scenario = self._scenario(rng, group, twin, layout, attribute)
                    rehearsed.append((scenario, rollout(BlindEngine(rig.frame, rig), scenario, scene)))
                if any(untrue(signals) or unseen(signals) for _, signals in rehearsed):
                    continue
                if not (
                    faint := next(filter(None, (invisible(s, scene, run) for s, run in rehearsed)), None)
                ):
                    return rehearsed
        if faint:
            raise _NoValidScene(f"under these settings {faint}; change `light`, `sensor` or `faces`")
        raise _NoValidScene(
            f"the ranges leave no room for `{group.labels[0]}`; "
            "widen faces.x_m and faces.y_m, lower faces.count or motion.speed_m_s, check the rig's limits, "
            f"or set `labels: {{{group.labels[0]}: 0}}`"
        )

    def _arrangements(
        self, rng: np.random.Generator, group: strata.Group, attribute: str | None
    ) -> Iterator[Staged]:
        """Choose one set of people, and yield several placements of them."""
        recipe, label = self.recipe, LABELS[group.labels[0]]
        if (cast := self.casting.cast(rng, group, attribute)) is None:
            return
        unhidden, walks = attribute is not None or bool(group.names), bool(label.walk)
        people = [dress(rng, recipe.faces, self.library, face, unhidden, walks) for face in cast]
        if group.names:
            people = [replace(person, name=self.library.name_of(person.asset)) for person in people]
        if label.walk:
            walking = Walking(rng, recipe, (self.library, group.split), people[0], label)
            yield from filter(None, (walking.attempt() for _ in range(_TRIES_PER_CAST)))
            return
        stage = Staging(rng, recipe, people, group.labels) if cast else None
        for _ in range(_TRIES_PER_CAST):
            if (faces := stage.attempt() if stage else ()) is not None:
                yield Staged(faces)

    def _layout(self, rng: np.random.Generator, group: strata.Group, staged: Staged) -> Layout | None:
        recipe, faces = self.recipe, staged.faces
        volume = recipe.faces.x_m, recipe.faces.y_m, recipe.faces.z_m
        vacancy = None if faces else rng.uniform(*np.transpose(volume)).tolist()
        motions = [face.motion for face in faces]
        positions = paths(motions, recipe.length, recipe.rig.dt) if faces else np.array([[vacancy]])
        if (start := staged.start or self._start(rng, group, positions[0])) is None:
            return None
        furthest_m = np.linalg.norm(positions[..., :2], axis=-1).max()
        room = surroundings.room(rng, recipe.room, self.casting.lottery, group.split, furthest_m)
        pools, camera_m = (self.library, group.split), recipe.rig.camera.height_m
        return Layout(
            faces=faces,
            distractors=furnish(rng, recipe.room, pools, room, faces, positions, camera_m, staged.screen),
            room=room,
            lighting=surroundings.lighting(rng, recipe.light),
            sensor=surroundings.sensor(rng, recipe.sensor),
            start_joint_pos=start,
            vacancy=vacancy,
            screened_rad=staged.screened_rad,
        )

    def _scenario(
        self, rng: np.random.Generator, group: strata.Group, twin: int, layout: Layout, attribute: str | None
    ) -> Scenario:
        label = LABELS[name := group.labels[twin]]
        attribute = group.names[twin] if group.names else attribute if label.names_attribute else None
        cmd, wording = self.casting.command(rng, name, attribute, group.split)
        return Scenario(
            cmd=cmd,
            wording=wording,
            target=twin if label.follows else -1,
            attribute=attribute,
            layout=layout,
            **self._conduct(rng, group, twin, self.recipe.length),
        )
