"""Figures over many episodes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ocelot_data.codec import FRAME_SHAPE
from ocelot_data.entry import Entry
from ocelot_data.schema import SPLITS, PlainSignals, Signals

GRID = 10
COVERED_SHARE = 0.001
VELOCITY_EDGES = np.linspace(-2.05, 2.05, 42)
"""Histogram bins in rad/s, with zero in the middle of one. The outer two also take all beyond them."""
_BINS = len(VELOCITY_EDGES) - 1
TALLY_SIZE = GRID * GRID + 2 * _BINS


@dataclass(frozen=True)
class Statistics:
    episodes: int
    frames: int
    bytes: int
    splits: dict[str, int]
    labels: dict[str, int]
    action_mean: list[float]
    action_std: list[float]
    idle_share: float
    """Of the frames with a target."""


def summarise(entries: Sequence[Entry]) -> Statistics:
    frames = np.array([entry.frames for entry in entries])
    moments = np.array([(e.pan_vel_mean, e.tilt_vel_mean, e.pan_vel_std, e.tilt_vel_std) for e in entries])
    means, stds = np.hsplit(moments.reshape(-1, 4), 2)
    sound = np.isfinite(stds).all(axis=1)
    weights = frames[sound] / max(frames[sound].sum(), 1)
    mean = weights @ means[sound]
    splits = Counter(entry.split for entry in entries)
    return Statistics(
        episodes=len(entries),
        frames=int(frames.sum()),
        bytes=sum(entry.bytes for entry in entries),
        splits={split: splits[split] for split in SPLITS},
        labels=dict(sorted(Counter(entry.label for entry in entries).items())),
        action_mean=mean.tolist(),
        action_std=np.sqrt(weights @ (stds[sound] ** 2 + (means[sound] - mean) ** 2)).tolist(),
        idle_share=sum(e.idle_frames for e in entries) / max(sum(e.target_frames for e in entries), 1),
    )


def tally(signals: PlainSignals) -> np.ndarray:
    """An episode's counts, to be summed and read through `Tally`."""
    bins = np.digitize(signals.action, VELOCITY_EDGES[1:-1]) + np.array([0, _BINS])
    slots = [GRID * GRID + bins.ravel()]
    if isinstance(signals, Signals) and 0 <= signals.target < signals.face_px.shape[1]:
        cells = (signals.face_px[:, signals.target] + 0.5) / FRAME_SHAPE[1::-1] * GRID
        column, row = cells[((cells >= 0) & (cells < GRID)).all(axis=1)].astype(int).T
        slots.append(row * GRID + column)
    return np.bincount(np.concatenate(slots), minlength=TALLY_SIZE).astype(np.int32)


@dataclass(frozen=True)
class Tally:
    counts: np.ndarray

    @property
    def position_shares(self) -> np.ndarray:
        """(rows, columns): the share of the target's positions in each cell of the picture."""
        cells = self.counts[: GRID * GRID].reshape(GRID, GRID)
        return cells / max(cells.sum(), 1)

    @property
    def coverage(self) -> float:
        return float((self.position_shares >= COVERED_SHARE).mean())

    @property
    def velocity_histograms(self) -> np.ndarray:
        """(2, bins): pan, then tilt."""
        return self.counts[GRID * GRID :].reshape(2, _BINS)
