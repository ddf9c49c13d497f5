"""Textures for the table, the floor and the objects. All are grey; a material gives each its colour."""

import cv2
import numpy as np

from ocelot.simulation.picking.scene import Surface

_SIDE = 512


def _noise(rng: np.random.Generator, columns: int, rows: int, side: int = _SIDE) -> np.ndarray:
    return cv2.resize(
        rng.standard_normal((rows, columns), np.float32), (side, side), interpolation=cv2.INTER_CUBIC
    )


def _levels(shade: np.ndarray) -> np.ndarray:
    return np.repeat((shade.clip(0, 1) * 255).astype(np.uint8)[..., None], 3, axis=2)


def surface_texture(surface: Surface) -> np.ndarray:
    """(side, side, 3). Every pattern has blotches a few centimetres wide, for the `alignment` gate."""
    rng = np.random.default_rng(surface.seed)
    shade = 0.82 + 0.045 * _noise(rng, 36, 36)
    if surface.pattern == "wood":
        grain = 0.05 * _noise(rng, 5, int(rng.integers(60, 200))) + 0.025 * _noise(rng, 16, 256)
        shade += grain.T if rng.random() < 0.5 else grain
    elif surface.pattern == "stone":
        shade += 0.04 * _noise(rng, 8, 8) + rng.uniform(0.01, 0.05) * _noise(rng, 200, 200)
    else:
        tile, within = np.divmod(np.arange(_SIDE), rng.integers(24, 80))
        shade += 0.06 * rng.standard_normal((tile[-1] + 1,) * 2)[tile[:, None], tile]
        shade[within == 0] = shade[:, within == 0] = rng.uniform(0.5, 1)
    return _levels(shade)


def mottle(seed: int, number: int) -> np.ndarray:
    """(6 * side, side, 3): a cube map for an object, faint enough not to change its named colour."""
    rng = np.random.default_rng([seed, number])
    columns, rows = rng.integers(1, 12, 2).tolist()
    return np.tile(_levels(0.95 + rng.uniform(0, 0.07) * _noise(rng, columns, rows, 32)), (6, 1, 1))
