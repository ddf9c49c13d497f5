"""Maps an episode's number to a scenario on footage. It depends only on the recipe and the library.

A rehearsal is a run of a scenario without rendering, to check its label before any frames are made.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.footage.episodes import placing
from ocelot.simulation.following.footage.episodes.repertoire import Repertoire
from ocelot.simulation.following.footage.episodes.scenario import FootageLayout, FootageScenario
from ocelot.simulation.following.footage.episodes.shots import Cut
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.gates.appearance import SMALLEST_PX
from ocelot.simulation.following.labels import LABELS, mix
from ocelot.simulation.following.labels.catalogue import Place, meanings
from ocelot.simulation.following.labels.truth import unseen, untrue
from ocelot.simulation.following.language.phrasebook import open_phrasebook
from ocelot.simulation.following.planning import strata, surroundings, walking
from ocelot.simulation.following.planning.base import PROBE, SCENE, BasePlanner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

_TRIES, _PROBES, _MOST_TRIES = 200, 3, 4000
"""A label that succeeds `_PROBES` times in `_TRIES` is almost certain to succeed in `_MOST_TRIES`."""
_SIDES = {"person_left": -1, "person_right": 1}

Rehearsal = tuple[FootageScenario, Signals]


class FootagePlanner(BasePlanner):
    def __init__(self, recipe: FollowingRecipe, library: FootageLibrary) -> None:
        library.require_whole()
        super().__init__(recipe)
        self.library, self._repertoire = library, Repertoire(library)
        self._phrasebook, self.slots = open_phrasebook(recipe.wordings), {}
        self.left_out = {name: why for name in recipe.labels if (why := self._obstacle(name))}
        shares = {name: share for name, share in recipe.labels.items() if name not in self.left_out}
        if not shares:
            name, why = next(iter(self.left_out.items()))
            raise InputError(f"{library.folder} gives no label: not `{name}`, as {why}")
        self.slots = mix.slots(shares)

    def rehearsals(self, index: int) -> Iterator[Rehearsal]:
        """Yield an episode's scenario, then fallbacks for use if its frames turn out too faint."""
        group = self.group(index)
        rng, twin = self._rng(SCENE, group.first), index - group.first
        yield from (scene[twin] for scene in self._draw(rng, group, _TRIES))
        # The footage may not support these twins or this split. Fall back to a single episode, then to train.
        single, rng = group.singles()[twin], self._rng(SCENE, index, 1)
        for alone, tries in (single, _TRIES), (replace(single, split="train"), _MOST_TRIES):
            yield from (scene[0] for scene in self._draw(rng, alone, tries))

    def rehearsal(self, index: int) -> Rehearsal:
        return next(self.rehearsals(index))

    def _labels_with_commands(self, name: str) -> list[str]:
        return [
            other
            for other in meanings(name)
            if not (LABELS[other].names_attribute or LABELS[other].names_person)
            and self._phrasebook.commands(other)
        ]

    def _obstacle(self, name: str) -> str | None:
        if why := self._repertoire.obstacle(name) or walking.obstacle(LABELS[name], self.recipe.rig):
            return why
        if not self._labels_with_commands(name):
            return f"`wordings` has no command for `{meanings(name)[0]}`"
        scenes = self._draw(self._rng(PROBE, 0), strata.Group(0, (name,), "train"), _TRIES)
        found = len(list(islice(scenes, _PROBES)))
        return None if found == _PROBES else "the footage seldom or never proves it"

    def _plan_block(self, number: int) -> list[strata.Group]:
        groups = super()._plan_block(number)
        return [
            g if self._repertoire.has(g.labels[0], g.split) else replace(g, split="train") for g in groups
        ]

    def _draw(self, rng: np.random.Generator, group: strata.Group, tries: int) -> Iterator[list[Rehearsal]]:
        """Yield scenes whose rehearsals pass the gates' label checks."""
        recipe, rig = self.recipe, self.recipe.rig
        for _ in range(tries):
            cut = self._repertoire.draw(rng, group.labels[0], group.split).cut(rng, rig, recipe.length)
            targets = [_target(cut, name) for name in group.labels]
            if None in targets or not (layout := self._layout(rng, group, cut, targets[0] or 0)):
                continue
            scenarios = (
                self._scenario(rng, group, n, layout, target or 0) for n, target in enumerate(targets)
            )
            scene = [(each, rollout(BlindEngine(rig.frame, rig), each, None)) for each in scenarios]
            if all(_passes_label_checks(signals) for _, signals in scene):
                yield scene

    def _layout(
        self, rng: np.random.Generator, group: strata.Group, cut: Cut, target: int
    ) -> FootageLayout | None:
        recipe, label, start = self.recipe, LABELS[group.labels[0]], None
        plane = placing.draw_plane(rng, cut, recipe)
        if label.walk:
            if not (staged := placing.unseen_for_a_while(rng, cut, plane, recipe.rig, label)):
                return None
            plane, start = staged
        faces = placing.filmed_faces(cut, plane, recipe)
        vacancy = None if faces else plane.points(np.array(plane.ahead_px), recipe.rig).tolist()
        points = np.array([face.path[0] for face in faces] if faces else [vacancy])
        start = start or self._start(rng, group, np.roll(points, -max(target, 0), axis=0))
        if not (start and (patchwork := cut.patchwork(rng))):
            return None
        return FootageLayout(
            faces=faces,
            distractors=(),
            sensor=surroundings.sensor(rng, recipe.sensor),
            start_joint_pos=start,
            vacancy=vacancy,
            item=cut.item.id,
            frames=cut.frames.tolist(),
            plane=plane,
            patchwork=patchwork,
        )

    def _scenario(
        self, rng: np.random.Generator, group: strata.Group, twin: int, layout: FootageLayout, target: int
    ) -> FootageScenario:
        spoken = mix.borrowed(rng, self._labels_with_commands(group.labels[twin]), self.slots)
        cmd, wording = self._phrasebook.draw(rng, spoken, None, group.split)
        conduct = self._conduct(rng, group, twin, len(layout.frames))
        return FootageScenario(
            cmd=cmd, wording=wording, target=target, attribute=None, layout=layout, **conduct
        )


def _target(cut: Cut, name: str) -> int | None:
    """Return the index of the face that a label's command means: -1 for nobody, None if ambiguous."""
    label = LABELS[name]
    if not label.picks:
        return 0 if label.follows else -1
    if sign := _SIDES.get(name):
        face = 0 if sign < 0 else cut.boxes.shape[1] - 1
        return face if cut.is_outermost(face, sign) else None
    # Heads differ in size, so the closest face must be larger by the margin that simulated scenes keep.
    ranges = 1 / (cut.boxes[..., 3] - cut.boxes[..., 1])
    face = int(ranges.mean(axis=0).argmin())
    target, others = (
        Place(each, each, each) for each in (ranges[:, [face]], np.delete(ranges, face, axis=1))
    )
    return face if label.beats and label.beats(target, others).all() else None


def _passes_label_checks(rehearsal: Signals) -> bool:
    if untrue(rehearsal) or unseen(rehearsal):
        return False
    if rehearsal.target < 0:
        return True
    # A search that finds nobody would show nothing but the patchwork.
    heights = np.ptp(rehearsal.face_box[rehearsal.target_visible, rehearsal.target, 1::2], axis=1)
    return bool(heights.size and heights.min() >= SMALLEST_PX)
