"""Checks that the frames agree with the signals. Each returns the fault, or None."""

from collections.abc import Mapping

import cv2
import numpy as np

from ocelot.simulation.picking.features import HIGH, WRIST, Phase
from ocelot.simulation.picking.scene import project
from ocelot_data.episode.features import in_picture
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import Pictures

_BLACK_LEVEL = 12
_LEAST_CONTRAST, _MOST_MISMATCH = 1.5, 0.7
_SHIFTS = np.array([[0, 0, 0], [1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])


def black_or_frozen(episode: Signals, pictures: Mapping[str, Pictures]) -> str | None:
    hand_px, size = episode.arrays[f"hand_px_{HIGH}"], episode.features.cameras[HIGH]
    moved = {
        HIGH: (np.linalg.norm(np.diff(hand_px, axis=0), axis=1) > 1) & in_picture(hand_px[1:], size),
        WRIST: np.linalg.norm(np.diff(episode.hand_pos, axis=0), axis=1) > 0.003,
    }
    for camera, seen in pictures.items():
        thumbnails = np.reshape(seen.thumbnails, (len(episode), -1))
        if (black := thumbnails.mean(axis=1) < _BLACK_LEVEL).any():
            return f"frame {black.argmax()} of {camera} is black"
        if (frozen := moved[camera] & (thumbnails[1:] == thumbnails[:-1]).all(axis=1)).any():
            return f"frame {frozen.argmax() + 1} of {camera} repeats the one before while the hand moves"
    return None


def misaligned(episode: Signals, pictures: Mapping[str, Pictures]) -> str | None:
    """Check that both cameras' pictures of the table line up, with the hand at rest and at speed."""
    speeds = np.linalg.norm(np.gradient(episode.hand_pos[:, :2], axis=0), axis=1)
    # Later, the object fills much of the wrist camera's view.
    empty_handed = np.logical_and.accumulate(episode.phase == Phase.APPROACH)
    for step in {0, int((speeds * empty_handed).argmax())}:
        # Try two frames of the fixed camera: the first, where the arm hides less of the table, and the
        # simultaneous one, where the shadows match.
        if all(mismatch(episode, pictures, step, other) > _MOST_MISMATCH for other in {0, step}):
            return f"frame {step} of {WRIST} does not show the table where {HIGH} has it"
    return None


def mismatch(episode: Signals, pictures: Mapping[str, Pictures], step: int, high_step: int) -> float:
    """Return the median difference between the cameras' pictures of the table.

    It is relative to the difference after a small deliberate shift, so about 1 means misaligned. It is 0 if
    there is too little overlap or contrast to tell.
    """
    size, arrays = episode.features.cameras[WRIST], episode.arrays
    # The hand fills the lower part of the picture.
    pixels = np.stack(np.meshgrid(np.linspace(0.02, 0.98, 40), np.linspace(0.02, 0.55, 24)), -1) * size
    pose = arrays[f"extrinsics_{WRIST}"][step]
    rays = np.insert(pixels, 2, 1, axis=-1) @ np.linalg.inv(arrays[f"intrinsics_{WRIST}"]).T @ pose[:3, :3].T
    on_table = pose[:3, 3] - rays * pose[2, 3] / rays[..., 2:]
    shift_m = max(0.015, 2 / arrays[f"intrinsics_{HIGH}"][0, 0])
    there = project(
        on_table + shift_m * _SHIFTS[:, None, None],
        arrays[f"intrinsics_{HIGH}"],
        arrays[f"extrinsics_{HIGH}"],
    )
    if (shared := in_picture(there, size).all(axis=0)).mean() < 0.25:
        return 0
    ours, theirs = pictures[WRIST].grey(step), pictures[HIGH].grey(high_step)
    medians = [np.median(np.abs(_sample(theirs, each) - _sample(ours, pixels))[shared]) for each in there]
    return float(medians[0] / shifted) if (shifted := np.mean(medians[1:])) > _LEAST_CONTRAST else 0


def _sample(grey: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    x, y = np.moveaxis(pixels, -1, 0).astype("f4")
    return cv2.remap(grey.astype("f4"), x, y, cv2.INTER_LINEAR)
