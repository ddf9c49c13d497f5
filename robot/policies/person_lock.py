"""Picks the person whom a command means among detected faces, and knows them again in later frames."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ocelot.robot.policies.detector import Detection

PATIENCE_S = 1.5
"""How long a person may be out of sight before anyone else is considered."""

_CUES = re.compile(r"\b(left|right|close|near)(?:most|st|est|r|er)?\b(?! (?:now|away|here|there)\b)")
_PREFERENCES: dict[str, Callable[[Detection], float]] = {
    "left": lambda face: -face.u,
    "right": lambda face: face.u,
}
# A face is a known person's if their mismatch is under 1. Being elsewhere counts for less than that, so that
# someone who looks just the same is known again anywhere.
_PER_FACE_AWAY, _MOST_FOR_PLACE = 0.4, 0.8
_PER_LOOK, _PER_LOG_SIZE = 2.0, 1.0
_MOST_FOR_LOOK = 0.7  # from one frame to the next, as a hand or a shadow changes a look at once
_FOR_ABSENCE = 0.1  # in a close call, a face is that of whoever was seen in the frame before


@dataclass(frozen=True)
class Sighting:
    face: Detection
    look: np.ndarray
    """A unit vector. The dot product of two is 1 for the same picture."""
    sure: bool = True
    """A doubtful face may be a known person's, but is never picked."""


def choose(command: str, sightings: Sequence[Sighting]) -> Sighting | None:
    """The leftmost or rightmost face if the command's first cue says so, else the largest: the closest."""
    cue = _CUES.search(" ".join(command.lower().split()))
    preference = _PREFERENCES.get(cue[1] if cue else "", lambda face: face.size)
    return max(
        (each for each in sightings if each.sure), key=lambda each: preference(each.face), default=None
    )


@dataclass(eq=False)
class _Track:
    last: Sighting
    missed: int = 0
    step_px: tuple[float, float] = (0.0, 0.0)
    """The person's own motion a frame, smoothed."""

    def mismatch(self, seen: Sighting) -> float:
        before, now = self.last.face, seen.face
        away_px = math.dist((now.u - before.u, now.v - before.v), (0, 0) if self.missed else self.step_px)
        changed = _PER_LOOK * (1 - float(self.last.look @ seen.look))
        return (
            min(_PER_FACE_AWAY * away_px / before.size + _FOR_ABSENCE * bool(self.missed), _MOST_FOR_PLACE)
            + _PER_LOG_SIZE * abs(math.log(now.size / before.size))
            + (changed if self.missed else min(changed, _MOST_FOR_LOOK))
        )

    def update(self, seen: Sighting | None) -> None:
        if seen is None:
            self.missed += 1
            return
        before, now, (du, dv) = self.last.face, seen.face, self.step_px
        self.step_px = (0, 0) if self.missed else ((du + now.u - before.u) / 2, (dv + now.v - before.v) / 2)
        self.last, self.missed = seen, 0


class PersonLock:
    """Keeps track of bystanders too, so that none is taken for a target who is hidden."""

    def __init__(self, command: str, rate_hz: float) -> None:
        self._command, self._patience = command, math.ceil(PATIENCE_S * rate_hz)
        self._tracks: list[_Track] = []
        self._target: _Track | None = None

    @property
    def expected(self) -> Detection | None:
        """Where the picked person should be, if there is one."""
        return self._target.last.face if self._target else None

    def turn(self, moved: Callable[[Detection], Detection]) -> None:
        """Allow for a turn of the camera, which has moved every face."""
        for track in self._tracks:
            track.last = replace(track.last, face=moved(track.last.face))

    def shows_target(self, sightings: Sequence[Sighting]) -> bool:
        return self._target in self._owners(sightings).values()

    def update(self, sightings: Sequence[Sighting]) -> Detection | None:
        """Take one frame's faces, and return the picked person's. A pick is made among these faces alone."""
        owners = self._owners(sightings)
        own = {track: sightings[index] for index, track in owners.items()}
        for track in self._tracks:
            track.update(own.get(track))
        self._tracks += [
            _Track(seen) for index, seen in enumerate(sightings) if seen.sure and index not in owners
        ]
        self._tracks = [track for track in self._tracks if track.missed <= self._patience]
        if self._target not in self._tracks:
            picked = choose(self._command, sightings)
            self._target = next((track for track in self._tracks if track.last is picked), None)
        return self._target.last.face if self._target and not self._target.missed else None

    def _owners(self, sightings: Sequence[Sighting]) -> dict[int, _Track]:
        """Whose each face is, by its index. The best matches are settled first."""
        pairs = [
            (track.mismatch(seen), index, track)
            for track in self._tracks
            for index, seen in enumerate(sightings)
        ]
        owners: dict[int, _Track] = {}
        for mismatch, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < 1 and index not in owners and track not in owners.values():
                owners[index] = track
        return owners
