"""Augmented crops of a dataset's frames, from which train_policy.py learns to detect faces."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from ocelot_data import Dataset

TILE = 56
"""A crop's side, in pixels."""
MOST_FACES = 4
Labels = Mapping[str, tuple[np.ndarray, ...]]
"""By episode: face labels (N, F, features), starting with x, y and height, and prop pixels (N, D, 2)."""


def recolour(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """Randomise sharpness, saturation, colour balance, exposure, haze and contrast."""
    sharpness, saturation, exposure, lift = rng.uniform((-1, 0.4, -0.35, -12), (1.5, 1.6, 0.5, 20))
    haze = 0.6 * rng.random() ** 3
    picture = cv2.addWeighted(picture, 1 + sharpness, cv2.GaussianBlur(picture, (3, 3), 0), -sharpness, 0)
    mix = saturation * np.eye(3) + (1 - saturation) / 3 + rng.normal(0, 0.03, (3, 3))
    picture = cv2.transform(
        picture, np.column_stack([mix * np.exp(exposure) * (1 - haze), [lift + 120 * haze] * 3])
    )
    curve = 128 * (np.arange(256) / 128) ** rng.uniform(0.7, 1.5)
    return cv2.LUT(picture, curve.clip(0, 255).astype(np.uint8))


def roughen(rng: np.random.Generator, tile: np.ndarray, scrap: np.ndarray) -> np.ndarray:
    """Add uneven light, fine texture and occlusion by `scrap`, which photographs have and renders lack."""
    coarse, fine = (rng.standard_normal((side, side), np.float32) for side in rng.integers((3, 12), (12, 40)))
    light = cv2.resize(coarse * 0.4 * rng.random(), (TILE, TILE), interpolation=cv2.INTER_CUBIC)
    gain = np.exp(light + cv2.resize(fine * 0.15 * rng.random(), (TILE, TILE)))
    tile = cv2.multiply(tile, cv2.merge([gain] * 3), dtype=cv2.CV_8U)
    share = 0.35 * rng.random() ** 2
    tile = cv2.addWeighted(tile, 1 - share, scrap, share, 0)
    top, left, height, width = rng.integers((0, 0, 1, 1), (TILE, TILE, 16, 32))
    tile[top : top + height, left : left + width] = scrap[top : top + height, left : left + width]
    return tile


def crops(rng: np.random.Generator, data: Dataset, labels: Labels) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield (crop, face labels) forever: warped crops around faces, props and random points of frames."""
    scrap: np.ndarray = np.zeros((TILE, TILE, 3), np.uint8)
    while True:
        sample = data[rng.integers(len(data))]
        faces, props = (part[sample["step"]] for part in labels[sample["episode"]])
        size = np.array(sample["frame"].shape[1::-1])
        centres = np.concatenate([faces[:, :2], faces[:, :2], props, rng.uniform(0, size, (2, 2))])
        for centre in centres[((centres >= 0) & (centres <= size - 1)).all(axis=1)]:
            zoom, stretch, roll, shear, *shift = rng.normal(0, (0.22, 0.1, 0.2, 0.08, 10, 10))
            warp = np.exp(zoom) * np.array([[np.exp(stretch), shear], [roll, 1]])
            warp[0] *= 1 if rng.random() < 0.5 else -1
            offset = np.add(shift, TILE / 2) - warp @ centre
            picture = cv2.warpAffine(sample["frame"], np.column_stack([warp, offset]), (TILE, TILE))
            moved = np.full((MOST_FACES, faces.shape[1]), 1000, np.float32)  # unused rows are far outside
            nearest = np.sort(np.abs(faces[:, :2] - centre).max(axis=1).argsort()[:MOST_FACES])
            moved[: len(faces)] = faces[nearest]
            moved[:, :2] = moved[:, :2] @ warp.T + offset
            moved[:, 2] *= warp[1, 1]
            if np.abs(moved[:, :2] - TILE / 2).max(axis=1).min() > TILE:
                # If no face is near, mix two crops to get more clutter than a rendered room has.
                blots = cv2.resize(rng.random((rng.integers(2, 12),) * 2, np.float32), (TILE, TILE)) > 0.5
                earlier, scrap = scrap, np.rot90(picture, int(rng.integers(4))).copy()
                picture = np.where(blots[..., None], earlier, picture) if rng.random() < 0.5 else picture
            yield recolour(rng, roughen(rng, picture, scrap)), moved
