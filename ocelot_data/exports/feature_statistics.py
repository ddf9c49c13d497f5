"""The statistics that LeRobot uses for normalisation, computed exactly over every frame and pixel."""

import cv2
import numpy as np

Figures = dict[str, list]
_QUANTILES = {"min": 0, "max": 1, "q01": 0.01, "q10": 0.1, "q50": 0.5, "q90": 0.9, "q99": 0.99}
_SHARES = np.array(list(_QUANTILES.values()))


def of_values(values: np.ndarray) -> Figures:
    """Return the statistics of each column of `values`, which has shape (N,) or (N, D)."""
    columns = values.reshape(len(values), -1).astype(float)
    figures = dict(zip(_QUANTILES, np.quantile(columns, _SHARES, axis=0), strict=True))
    figures |= {"mean": columns.mean(axis=0), "std": columns.std(axis=0)}
    return {name: figure.tolist() for name, figure in figures.items()} | {"count": [len(values)]}


def histogram(frame: np.ndarray) -> np.ndarray:
    """(3, 256): how many pixels have each level, in each channel."""
    counts = [cv2.calcHist([frame], [channel], None, [256], [0, 256]) for channel in range(3)]
    return np.array(counts, np.int64).reshape(3, 256)


def of_pixels(counts: np.ndarray, frames: int) -> Figures:
    """Return per-channel statistics from summed histograms, with shape (3, 1, 1) and a scale of 0 to 1."""
    levels, pixels = np.arange(256) / 255, counts[0].sum()
    mean = counts @ levels / pixels
    std = np.sqrt((counts * (levels - mean[:, None]) ** 2).sum(axis=1) / pixels)
    below, share = np.divmod(_SHARES[:, None] * (pixels - 1), 1)
    low, high = (
        (counts.cumsum(axis=1) <= rank[..., None]).sum(axis=-1) / 255 for rank in (below, below + (share > 0))
    )
    figures = dict(zip(_QUANTILES, low + share * (high - low), strict=True)) | {"mean": mean, "std": std}
    return {name: figure.reshape(3, 1, 1).tolist() for name, figure in figures.items()} | {"count": [frames]}
