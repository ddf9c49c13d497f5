"""Where in the picture the target is seen, on a grid."""

import numpy as np

from ocelot.simulation.following.features import frame_size
from ocelot_data.episode.signals import Signals

GRID = 10
COVERED_SHARE = 0.001


def visits(episode: Signals) -> np.ndarray:
    """The number of frames in which the target is in each cell, in row-major order."""
    if episode.target not in range(episode.face_px.shape[1]):
        return np.zeros(GRID * GRID, int)
    cells = (episode.face_px[episode.target_visible, episode.target] + 0.5) / frame_size(episode) * GRID
    column, row = cells[((cells >= 0) & (cells < GRID)).all(axis=1)].astype(int).T
    return np.bincount(row * GRID + column, minlength=GRID * GRID)


def position_shares(visits: np.ndarray) -> np.ndarray:
    """(rows, columns): the share of the target's positions in each cell."""
    return visits.reshape(GRID, GRID) / max(visits.sum(), 1)


def covered_share(visits: np.ndarray) -> float:
    return float((position_shares(visits) >= COVERED_SHARE).mean())
