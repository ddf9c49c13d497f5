"""Picks the person whom a command means among detected faces, and re-identifies them in later frames."""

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
# Weights of the matching cost. A face matches a track if the cost is below 1. The distance term is capped
# below 1, so that a person with unchanged appearance is matched anywhere in the view.
_DISTANCE_WEIGHT, _MAX_DISTANCE_COST = 0.4, 0.8
_APPEARANCE_WEIGHT, _LOG_SIZE_WEIGHT = 2.0, 1.0
# The cap between consecutive frames, as a hand or shadow changes appearance abruptly.
_MAX_APPEARANCE_COST = 0.7
_MISSED_COST = 0.1  # Breaks ties in favour of a person seen in the previous frame.


@dataclass(frozen=True)
class Sighting:
    face: Detection
    appearance: np.ndarray
    """An appearance descriptor of unit length. The dot product of two is 1 for identical pictures."""
    sure: bool = True
    """If False, the face can continue a track, but cannot start one or be picked."""


def choose(command: str, sightings: Sequence[Sighting]) -> Sighting | None:
    """Pick the leftmost or rightmost face if the command says so, else the largest, taken as the closest."""
    cue = _CUES.search(" ".join(command.lower().split()))
    preference = _PREFERENCES.get(cue[1] if cue else "", lambda face: face.size)
    return max(
        (each for each in sightings if each.sure), key=lambda each: preference(each.face), default=None
    )


@dataclass(eq=False)
class _PersonTrack:
    last: Sighting
    missed: int = 0
    step_px: tuple[float, float] = (0.0, 0.0)
    """The person's smoothed motion in pixels per frame, excluding the camera's."""

    def mismatch(self, seen: Sighting) -> float:
        before, now = self.last.face, seen.face
        away_px = math.dist((now.u - before.u, now.v - before.v), (0, 0) if self.missed else self.step_px)
        changed = _APPEARANCE_WEIGHT * (1 - float(self.last.appearance @ seen.appearance))
        return (
            min(
                _DISTANCE_WEIGHT * away_px / before.size + _MISSED_COST * bool(self.missed),
                _MAX_DISTANCE_COST,
            )
            + _LOG_SIZE_WEIGHT * abs(math.log(now.size / before.size))
            + (changed if self.missed else min(changed, _MAX_APPEARANCE_COST))
        )

    def update(self, seen: Sighting | None) -> None:
        if seen is None:
            self.missed += 1
            return
        before, now, (du, dv) = self.last.face, seen.face, self.step_px
        self.step_px = (0, 0) if self.missed else ((du + now.u - before.u) / 2, (dv + now.v - before.v) / 2)
        self.last, self.missed = seen, 0


class PersonLock:
    """Tracks bystanders too, so that none is mistaken for the target while the target is hidden."""

    def __init__(self, command: str, rate_hz: float) -> None:
        self._command, self._patience = command, math.ceil(PATIENCE_S * rate_hz)
        self._tracks: list[_PersonTrack] = []
        self._target: _PersonTrack | None = None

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
        """Update the tracks with one frame's faces. Returns the target's face, if it is among them."""
        owners = self._owners(sightings)
        own = {track: sightings[index] for index, track in owners.items()}
        for track in self._tracks:
            track.update(own.get(track))
        self._tracks += [
            _PersonTrack(seen) for index, seen in enumerate(sightings) if seen.sure and index not in owners
        ]
        self._tracks = [track for track in self._tracks if track.missed <= self._patience]
        if self._target not in self._tracks:
            picked = choose(self._command, sightings)
            self._target = next((track for track in self._tracks if track.last is picked), None)
        return self._target.last.face if self._target and not self._target.missed else None

    def _owners(self, sightings: Sequence[Sighting]) -> dict[int, _PersonTrack]:
        """Match faces to tracks greedily, lowest cost first. Returns the tracks by face index."""
        pairs = [
            (track.mismatch(seen), index, track)
            for track in self._tracks
            for index, seen in enumerate(sightings)
        ]
        owners: dict[int, _PersonTrack] = {}
        for mismatch, index, track in sorted(pairs, key=lambda pair: pair[0]):
            if mismatch < 1 and index not in owners and track not in owners.values():
                owners[index] = track
        return owners
