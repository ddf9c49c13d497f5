"""Summary statistics of a dataset."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.features import SPLITS, Features


@dataclass(frozen=True)
class Statistics:
    episodes: int
    frames: int
    bytes: int
    splits: dict[str, int]
    labels: dict[str, int]
    action_mean: list[float]
    action_std: list[float]
    shares: dict[str, float]
    """The value of each ratio in `Features.shares`."""

    def as_json(self) -> dict[str, Any]:
        figures = asdict(self)
        shares = figures.pop("shares")
        return figures | shares


def summarise(entries: Sequence[Entry], features: Features) -> Statistics:
    frames, width = np.array([entry.frames for entry in entries]), len(features.action.names)
    means = np.array([entry.action_mean for entry in entries]).reshape(-1, width)
    stds = np.array([entry.action_std for entry in entries]).reshape(-1, width)
    totals = {name: sum(e.frame_counts[n] for e in entries) for n, name in enumerate(features.frame_counts)}
    finite = np.isfinite(stds).all(axis=1)
    weights = frames[finite] / max(frames[finite].sum(), 1)
    mean = weights @ means[finite]
    splits = Counter(entry.split for entry in entries)
    return Statistics(
        episodes=len(entries),
        frames=int(frames.sum()),
        bytes=sum(entry.bytes for entry in entries),
        splits={split: splits[split] for split in SPLITS},
        labels=dict(sorted(Counter(entry.label for entry in entries).items())),
        action_mean=mean.tolist(),
        action_std=np.sqrt(weights @ (stds[finite] ** 2 + (means[finite] - mean) ** 2)).tolist(),
        shares={
            name: totals[part] / max(totals[whole], 1) for name, (part, whole) in features.shares.items()
        },
    )
