"""Plans evaluation trials on footage: the frames to show, the command, and the frames to score."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ocelot.robot.rig import Pair, Rig
from ocelot.simulation.following.engines.footage.engine import Screening
from ocelot.simulation.following.engines.footage.plane import Plane
from ocelot.simulation.following.footage import staging
from ocelot.simulation.following.footage.library import Clip, FootageLibrary, Item, Still
from ocelot.simulation.following.footage.tracks import Stretch, stretches_of

TrialKind = Literal["one_person", "left_or_right", "nobody", "own_command"]
TRACK, LEFT, RIGHT = "track the face", "follow the person on the left", "follow the person on the right"
STILL_S = 3
ASIDE_DEG = 9, 19
CLIP_SETTLING_S = 1.0
SHORTEST_CLIP_S, LONGEST_CLIP_S = 1.5, 10.0


@dataclass(frozen=True)
class FootageTrial:
    item: Item
    kind: TrialKind
    command: str
    target: int
    """The target's index from the left. It is -1 if nobody is there, or for a custom command."""
    plane: Plane
    start: Pair
    frames: np.ndarray
    """(N,): the number of the frame that each step shows."""
    boxes: np.ndarray
    """(N, F, 4) in the picture's pixels, from the left."""
    scored: np.ndarray
    """(N,): whether each step is scored."""

    @property
    def from_s(self) -> float:
        """Where in its clip it begins."""
        return float(self.frames[0] / self.item.rate_hz) if isinstance(self.item, Clip) else 0.0

    @property
    def name(self) -> str:
        return f"{self.item.name} from {self.from_s:.1f} s" if isinstance(self.item, Clip) else self.item.name

    def screening(self, library: FootageLibrary) -> Screening:
        return Screening(self.plane, library.pictures(self.item, self.frames.tolist()))


def _stretches(library: FootageLibrary, item: Item) -> Iterator[Stretch]:
    stretches = stretches_of(library, item, faceless_is_empty=True)
    if isinstance(item, Still):
        yield from stretches
        return
    for whole in stretches:
        length = len(whole.sure)
        # Split long stretches, so that one mistake does not fail the rest of the clip.
        for piece in np.array_split(np.arange(length), math.ceil(length / item.rate_hz / LONGEST_CLIP_S)):
            if len(piece) >= SHORTEST_CLIP_S * item.rate_hz:
                yield Stretch(whole.first + int(piece[0]), whole.boxes[piece], whole.sure[piece])


def _timeline(item: Item, stretch: Stretch, rig: Rig) -> tuple[np.ndarray, np.ndarray]:
    """Return for each step the stretch's frame to show, and whether the step is scored."""
    if isinstance(item, Still):
        steps = np.arange(STILL_S * rig.rate_hz + 1)
        return np.zeros_like(steps), steps == steps[-1]
    steps = np.arange(math.ceil(len(stretch.sure) * rig.rate_hz / item.rate_hz))
    shown = steps * item.rate_hz // rig.rate_hz
    return shown, stretch.sure[shown] & (steps >= CLIP_SETTLING_S * rig.rate_hz)


def _trial_specs(
    item: Item, stretch: Stretch, command: str | None
) -> list[tuple[TrialKind, str, int, float]]:
    """The kind, command, target and starting offset of a stretch's two trials."""
    people = stretch.boxes.shape[1]
    # Seeded by the picture itself, so that its trials do not depend on the rest of the library.
    rng = np.random.default_rng([int(item.id, 16), stretch.first])
    sides = (np.radians(rng.uniform(*ASIDE_DEG, 2)) * (1, -1)).tolist()
    if command is not None:
        # Start from both sides, or a camera that never moved would seem to pick the middle person.
        return [("own_command", command, -1, aside) for aside in sides if people]
    if people > 1:
        return [("left_or_right", LEFT, 0, 0.0), ("left_or_right", RIGHT, people - 1, 0.0)]
    # Start off centre in empty pictures too, so that a visible edge does not reveal that somebody is there.
    return [("one_person" if people else "nobody", TRACK, people - 1, aside) for aside in sides]


def _reachable(plane: Plane, boxes: np.ndarray, rig: Rig) -> bool:
    aims = map(rig.aim, plane.centres(boxes, rig).reshape(-1, 3))
    return all(staging.within_limits(rig, aim) == aim for aim in aims)


def plan_trials(
    library: FootageLibrary, rig: Rig, command: str | None = None
) -> tuple[list[FootageTrial], list[tuple[str, str]]]:
    """The trials, and the name of each still or clip that gives none, with the reason."""
    trials: list[FootageTrial] = []
    left_out = []
    for item in library.items:
        before, reason = len(trials), f"the detector is never sure who is there for {SHORTEST_CLIP_S:g} s"
        for stretch in _stretches(library, item):
            shown, scored = _timeline(item, stretch, rig)
            if not scored.any():
                continue
            plane = staging.place_in_view(item.size, stretch.boxes, rig)
            if plane is None or not _reachable(plane, stretch.boxes, rig):
                reason = "a face is beyond the limits of the rig's joints"
                continue
            reason = "nobody is there to pick"
            frames, boxes = stretch.first + shown, stretch.boxes[shown]
            for kind, text, target, aside_rad in _trial_specs(item, stretch, command):
                start = staging.start(plane, boxes[0], rig, aside_rad)
                trials.append(FootageTrial(item, kind, text, target, plane, start, frames, boxes, scored))
        if len(trials) == before:
            left_out.append((item.name, reason))
    return trials, left_out
