"""Counts that are summed over episodes: a histogram of each part of the action, then the task's own."""

from dataclasses import dataclass

import numpy as np

from ocelot_data.episode.features import Features
from ocelot_data.episode.signals import Signals

_BINS = 41


def bin_edges(features: Features) -> np.ndarray:
    """The outer bins are centred on the ends of `action_span`, and also count all values beyond them."""
    low, high = features.action_span
    half = (high - low) / (_BINS - 1) / 2
    return np.linspace(low - half, high + half, _BINS + 1)


def histograms_size(features: Features) -> int:
    return _BINS * len(features.action.names)


def action_histograms(signals: Signals) -> np.ndarray:
    action, size = signals.action, histograms_size(signals.features)
    bins = np.digitize(action, bin_edges(signals.features)[1:-1]) + np.arange(0, size, _BINS)
    return np.bincount(bins.ravel(), minlength=size)


@dataclass(frozen=True)
class Tally:
    features: Features
    counts: np.ndarray

    @property
    def action_histograms(self) -> np.ndarray:
        """(A, bins)."""
        return self.counts[: histograms_size(self.features)].reshape(-1, _BINS)

    @property
    def of_task(self) -> np.ndarray:
        return self.counts[histograms_size(self.features) :]
