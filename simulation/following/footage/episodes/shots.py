"""Shots: the parts of stills and clips in which it is certain who is where."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.footage.patchwork import FADE, Patchwork
from ocelot.simulation.following.footage.library import Clip, FootageLibrary, Item, Still
from ocelot.simulation.following.footage.tracks import Stretch, runs, stretches_of

SHORTEST_S = 1.5
_LONGEST_DOUBT_S = 0.2
"""Uncertain gaps up to this long are bridged, if the face is certain on both sides."""
_SMOOTHING_S = 0.1
"""Smooths the detector's jitter, which the oracle would otherwise copy into the actions."""
_HEAD, _BODY = (-0.4, -0.5, 0.4, 0.4), (-1.4, 0.9, 1.4, np.inf)
"""Offsets from a face's box to the edges of the head and of the body, in face heights."""
_SCRAP_TRIES, _NARROWEST_SCRAP = 400, 0.06
_MIDDLE = 0.35, 0.35, 0.65, 0.65
"""The part of an empty picture that cropping always keeps."""
_MOST_CUT = 1, 1, 1, 0.5
"""The most that is cropped from each edge, as a share of the way to the heads. Some body always stays."""


@dataclass(frozen=True)
class Cut:
    """What one episode shows of a shot."""

    item: Item
    frames: np.ndarray
    """(N,): the number of the frame that each step shows."""
    boxes: np.ndarray
    """(N, F, 4), from the left."""
    suspects: np.ndarray
    """(S, 5): a frame's number and a box, for all that may be a face in these frames."""

    def is_outermost(self, face: int, sign: int) -> bool:
        """Whether no other face, even a doubtful or background one, is further left (-1) or right (1)."""
        steps = np.searchsorted(self.frames, self.suspects[:, 0]).clip(max=len(self.frames) - 1)
        edge = self.boxes[steps, face, 1 + sign]
        return bool((sign * (self.suspects[:, 1::2].mean(axis=1) - edge) < 0).all())

    def patchwork(self, rng: np.random.Generator) -> Patchwork | None:
        """Choose a crop, and a scrap of background to fill the surroundings.

        None if faces fill the picture.
        """
        size = np.tile(self.item.size, 2)
        faces = np.concatenate([self.boxes[0], self.suspects[self.suspects[:, 0] == self.frames[0], 1:]])
        shares = np.sort(rng.uniform(-0.2, 1.2, (_SCRAP_TRIES, 2, 2)).clip(0, 1), axis=1)
        tried = shares[(np.ptp(shares, axis=1) >= _NARROWEST_SCRAP).all(axis=1)].reshape(-1, 4) * size
        people = np.concatenate([_expanded(faces, _HEAD), _expanded(faces, _BODY)]).clip(0, size)
        for taken in people, people[: len(faces)]:
            apart = (tried[:, None, :2] >= taken[:, 2:]) | (tried[:, None, 2:] <= taken[:, :2])
            if len(free := tried[apart.any(axis=2).all(axis=1)]):
                break
        else:
            return None
        scrap = free[(free[:, 2:] - free[:, :2]).prod(axis=1).argmax()]
        # The window never cuts a face, nor anything that may be one.
        kept = _expanded(np.concatenate([self.boxes.reshape(-1, 4), self.suspects[:, 1:]]), _HEAD)
        kept = kept + FADE * size.min() * np.array([-1, -1, 1, 1]) if len(kept) else size[None] * _MIDDLE
        least = np.concatenate([np.min(kept, axis=0)[:2], np.max(kept, axis=0)[2:]]).clip(0, size)
        whole = size * (0, 0, 1, 1)
        window = whole + rng.uniform(-0.2, 1, 4).clip(0) * _MOST_CUT * (least - whole)
        window, scrap, *boxes = map(tuple, np.rint([window, scrap, *people]).astype(int).tolist())
        return Patchwork(window, tuple(boxes), scrap, int(rng.integers(2**31)))


def _expanded(faces: np.ndarray, reach: tuple[float, ...]) -> np.ndarray:
    return faces + (faces[:, 3:] - faces[:, 1:2]) * reach


@dataclass(frozen=True)
class Shot:
    """Frames that show the same people in the same order, or surely nobody."""

    item: Item
    first: int
    boxes: np.ndarray
    """(T, F, 4), from the left."""
    suspects: np.ndarray
    """As in a `Cut`."""

    @property
    def people(self) -> int:
        return self.boxes.shape[1]

    @property
    def seconds(self) -> float:
        """The duration. A still counts as one second."""
        return len(self.boxes) / self.item.rate_hz if isinstance(self.item, Clip) else 1.0

    @cached_property
    def travel(self) -> float:
        """How far across the picture the first face goes, in its own heights."""
        box = self.boxes[:, 0]
        return float(np.ptp(box[:, ::2].mean(axis=1)) / np.median(box[:, 3] - box[:, 1]))

    def cut(self, rng: np.random.Generator, rig: Rig, most_steps: int) -> Cut:
        """Choose the frames for one episode. A clip plays in real time, so it may give under `most_steps`."""
        pace = self.item.rate_hz / rig.rate_hz if isinstance(self.item, Clip) else 0
        last = len(self.boxes) - 1
        times = np.arange(min(most_steps, int(last / pace) + 1) if pace else most_steps) * pace
        times = times + rng.integers(int(max(last - times[-1], 0)) + 1)
        # Interpolate the boxes, or they would move in jerks on a rig with a higher frame rate than the clip.
        before, share = times.astype(int), (times % 1)[:, None, None]
        boxes = (1 - share) * self.boxes[before] + share * self.boxes[np.minimum(before + 1, last)]
        frames = self.first + np.rint(times).astype(int)
        return Cut(self.item, frames, boxes, _between(self.suspects, frames[0], frames[-1] + 1))


def _between(suspects: np.ndarray, first: int, end: int) -> np.ndarray:
    return suspects[slice(*np.searchsorted(suspects[:, 0], (first, end)))]


def _smoothed(boxes: np.ndarray, rate_hz: int) -> np.ndarray:
    if not boxes.size:
        return boxes
    sigma = _SMOOTHING_S * rate_hz
    reach = int(3 * sigma) + 1
    # Odd reflection extends the motion at constant speed beyond each end.
    padded = np.pad(boxes.reshape(len(boxes), -1), [(reach, reach), (0, 0)], "reflect", reflect_type="odd")
    return cv2.GaussianBlur(padded, (1, 2 * reach + 1), sigma)[reach:-reach].reshape(boxes.shape)


def _clear_of_the_edge(stretch: Stretch, item: Item) -> np.ndarray:
    """Return the frames in which every face's middle is clear of the picture's faded border."""
    boxes, seam = stretch.boxes, FADE * min(item.size)
    inset = (boxes[..., 2:] - boxes[..., :2]) / 4
    inside = (boxes[..., :2] + inset >= seam) & (boxes[..., 2:] - inset <= np.subtract(item.size, seam))
    return inside.all(axis=(1, 2))


def shots_of(library: FootageLibrary, item: Item) -> list[Shot]:
    stretches = stretches_of(library, item, item.faceless_is_empty)
    if isinstance(item, Still):
        suspects = np.insert(np.reshape([*item.faces, *item.minor_faces], (-1, 4)), 0, 0, axis=1)
        return [Shot(item, 0, s.boxes, suspects) for s in stretches if _clear_of_the_edge(s, item).all()]
    shots, suspects = [], library.sightings(item).faces[:, :5]
    for stretch in stretches:
        usable = stretch.sure.copy()
        for start, end in runs(~stretch.sure):
            usable[start:end] = (
                0 < start < end < len(usable) and end - start <= _LONGEST_DOUBT_S * item.rate_hz
            )
        for start, end in runs(usable & _clear_of_the_edge(stretch, item)):
            if end - start >= SHORTEST_S * item.rate_hz:
                first, boxes = stretch.first + start, _smoothed(stretch.boxes[start:end], item.rate_hz)
                shots.append(Shot(item, first, boxes, _between(suspects, first, stretch.first + end)))
    return shots
