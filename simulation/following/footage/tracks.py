"""Tracks faces through a clip, and finds the stretches in which it is certain who is present."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np

from ocelot.simulation.following.footage.library import FootageLibrary, Item, Sightings, Still

POSSIBLE_SCORE, SURE_SCORE = 0.5, 0.75
MINOR_SHARE = 0.5
"""A face under this share of the largest one's height is in the background, and is not counted."""
_LONGEST_GAP_S = 0.5
"""The longest that a face may go undetected and still continue its track."""
_REACH = 0.8
"""How far a face may be from where it was last found, in its own heights."""
_FEWEST_SURE_FRAMES = 3
_QUIET_S = 2.0
_STILL_SHARE = 0.001


@dataclass(frozen=True)
class Stretch:
    """Frames that show the same people, or nobody, in the same order from the left."""

    first: int
    boxes: np.ndarray
    """(T, F, 4), from the left. Interpolated where a face was missed."""
    sure: np.ndarray
    """(T,): whether the detector was sure of each of these faces, and suspected no other."""


class _FaceTrack:
    """One face from its first sighting to its last."""

    def __init__(self, rows: np.ndarray) -> None:
        seen = rows[:, 0].astype(int)
        self.first, self.frames = seen[0], np.arange(seen[0], seen[-1] + 1)
        self.boxes = np.stack([np.interp(self.frames, seen, side) for side in rows[:, 1:5].T], axis=1)
        self.sure = np.isin(self.frames, seen[rows[:, 5] >= SURE_SCORE])
        self.is_person = self.sure.sum() >= _FEWEST_SURE_FRAMES

    def box(self, frame: int) -> np.ndarray:
        return self.boxes[frame - self.first]

    def height(self, frame: int) -> float:
        return self.box(frame)[3] - self.box(frame)[1]


def _distance(earlier: np.ndarray, later: np.ndarray) -> float:
    """Between two sightings' centres, in heights of the smaller face."""
    shift = (later[1:3] + later[3:5] - earlier[1:3] - earlier[3:5]) / 2
    return float(np.hypot(*shift) / max(min(earlier[4] - earlier[2], later[4] - later[2]), 1))


def _link(faces: np.ndarray, rate_hz: int) -> list[_FaceTrack]:
    """Each sighting joins the nearest recent track; the nearest pairs are joined first."""
    tracks: list[list[np.ndarray]] = []
    recent: list[list[np.ndarray]] = []
    for frame, rows in groupby(faces, lambda row: row[0]):
        recent = [track for track in recent if frame - track[-1][0] <= 1 + _LONGEST_GAP_S * rate_hz]
        new = dict(enumerate(rows))
        pairs = ((_distance(track[-1], new[n]), t, n) for t, track in enumerate(recent) for n in new)
        for distance, t, n in sorted(pairs):
            if distance <= _REACH and n in new and recent[t][-1][0] < frame:
                recent[t].append(new.pop(n))
        begun = [[row] for row in new.values()]
        tracks += begun
        recent += begun
    return [_FaceTrack(np.array(track)) for track in tracks]


def _surely_empty(sightings: Sightings, rate_hz: int) -> np.ndarray:
    """Return the frames that certainly show nobody: no face, and no motion from someone facing away."""
    signs = sightings.change > _STILL_SHARE
    signs[sightings.faces[:, 0].astype(int)] = True
    at_rim = sightings.change_at_rim > sightings.change / 2
    empty, reach = np.zeros_like(signs), round(_QUIET_S * rate_hz)
    for first, end in runs(~signs):
        opens, closes = first == 0, end == len(signs)
        # People enter and leave at the edges. Motion that stops elsewhere means somebody is still there.
        if (opens or at_rim[first - 1]) and (closes or at_rim[end]):
            empty[first if opens else first + reach : end if closes else max(end - reach, 0)] = True
    return empty


def _far_from_faces(sightings: Sightings, rate_hz: int) -> np.ndarray:
    """For each frame, whether no face is suspected near it in time."""
    signs, reach = np.zeros(len(sightings.change)), round(_QUIET_S * rate_hz)
    signs[sightings.faces[:, 0].astype(int)] = 1
    return np.convolve(signs, np.ones(2 * reach + 1))[reach:-reach] == 0


def runs(marks: np.ndarray) -> list[tuple[int, int]]:
    """The start and the end of each run of true values."""
    edges = np.flatnonzero(np.diff(marks, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def find_stretches(sightings: Sightings, rate_hz: int, faceless_is_empty: bool = True) -> list[Stretch]:
    """Return a clip's stretches in order. Frames with no face are left out unless certainly empty."""
    tracks = _link(sightings.faces, rate_hz)
    if any(track.is_person for track in tracks):
        empty = _surely_empty(sightings, rate_hz)
    elif faceless_is_empty:
        empty = _far_from_faces(sightings, rate_hz)
    else:
        return []
    present: list[list[_FaceTrack]] = [[] for _ in empty]
    for track in tracks:
        for frame in track.frames:
            present[frame].append(track)

    casts, sure = [], empty.copy()
    for frame, here in enumerate(present):
        largest = max((track.height(frame) for track in here if track.is_person), default=np.inf)
        counted = [track for track in here if track.height(frame) >= MINOR_SHARE * largest]
        people = sorted((t for t in counted if t.is_person), key=lambda t: t.box(frame)[::2].sum())
        casts.append(people if people or empty[frame] else None)
        if people:
            sure[frame] = all(track.is_person and track.sure[frame - track.first] for track in counted)

    stretches = []
    for cast, run in groupby(range(len(casts)), casts.__getitem__):
        if cast is not None:
            frames = list(run)
            boxes = np.array([[track.box(frame) for track in cast] for frame in frames])
            stretches.append(Stretch(frames[0], boxes.reshape(len(frames), len(cast), 4), sure[frames]))
    return stretches


def stretches_of(library: FootageLibrary, item: Item, faceless_is_empty: bool) -> list[Stretch]:
    """Return an item's stretches. A still is one stretch of one frame."""
    if not isinstance(item, Still):
        return find_stretches(library.sightings(item), item.rate_hz, faceless_is_empty)
    faces = sorted(item.faces, key=lambda box: box[0] + box[2])
    whole = Stretch(0, np.reshape(faces, (1, len(faces), 4)), np.ones(1, bool))
    return [whole] if faces or faceless_is_empty else []
