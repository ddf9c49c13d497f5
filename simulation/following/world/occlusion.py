"""Whether one upright cut-out hides a face on another. Positions are measured from the camera."""

import numpy as np


def hides(cutout: np.ndarray, outline_m: np.ndarray, face: np.ndarray, box_m: np.ndarray) -> np.ndarray:
    """(T,): whether a cut-out at (T, 3) is in front of a face at (T, 3) and overlaps its box.

    `outline_m` is (B, 4): boxes that together cover the cut-out.
    """
    near_m, far_m = np.hypot(*cutout.T[:2]), np.hypot(*face.T[:2])
    if not (nearer := near_m < far_m).any():
        return nearer
    # The rays through the box's corners, followed back to the cut-out's plane.
    sides, levels = box_m[::2, None], box_m[1::2, None, None]
    angle = (
        np.arctan2(cutout[:, 1], cutout[:, 0]) - np.arctan2(face[:, 1], face[:, 0]) + np.arctan(sides / far_m)
    )
    reach_m = near_m / np.maximum(np.cos(angle), 1e-3)
    x = reach_m * np.sin(angle)
    y = cutout[:, 2] - (face[:, 2] - levels) * reach_m / np.hypot(far_m, sides)
    left, top, right, bottom = outline_m.T[..., None]
    overlap = (
        (left < x.max(axis=0))
        & (x.min(axis=0) < right)
        & (top < y[1].max(axis=0))
        & (y[0].min(axis=0) < bottom)
    )
    return nearer & (np.cos(angle) > 0).any(axis=0) & overlap.any(axis=0)
