"""Fills the gaps in a panorama by mirroring the covered parts, so that no view is blank."""

import cv2
import numpy as np

from ocelot.simulation.following.assets.rooms.sphere import Coverage, sample

_LEAST_HEIGHT = 15 / 180
"""Columns that cover less of the height than this are ignored: they are the corners of pictures."""
_SEAM = 8 / 360
_POLE = 25 / 180
_COARSE_PX = 256, 128
_GRAIN_LEVELS = 3.0


def _triangle_wave(steps: np.ndarray, span: np.ndarray | float) -> np.ndarray:
    """A triangle wave between 0 and `span`."""
    return span - np.abs(steps % (2 * span) - span)


def _useful_columns(known: np.ndarray) -> np.ndarray:
    return np.flatnonzero(known.mean(axis=0) >= _LEAST_HEIGHT)


def span_deg(known: np.ndarray) -> tuple[float, float]:
    """Return the covered width and the median covered height, in degrees."""
    columns = _useful_columns(known)
    height = float(np.median(known[:, columns].mean(axis=0))) if columns.size else 0
    return 360 * len(columns) / known.shape[1], 180 * height


def _without_holes(coverage: Coverage) -> np.ndarray:
    rgb, known = coverage
    unknown = cv2.resize((~known).astype(np.float32), _COARSE_PX, interpolation=cv2.INTER_AREA) > 0
    coarse = cv2.resize(rgb, _COARSE_PX, interpolation=cv2.INTER_AREA)
    smooth = cv2.inpaint(coarse, unknown.astype(np.uint8), 3, cv2.INPAINT_TELEA)
    return np.where(known[..., None], rgb, cv2.resize(smooth, known.shape[::-1]))


def _to_the_poles(rgb: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Extend to the poles. Only the outer quarters are mirrored, so floor stays floor and ceiling ceiling."""
    (height, width), useful = known.shape, _useful_columns(known)
    x, y = np.arange(width, dtype=np.float32), np.arange(height, dtype=np.float32)[:, None]
    top, below = (
        np.interp(x, useful, each[:, useful].argmax(axis=0)).astype(np.float32)
        for each in (known, known[::-1])
    )
    bottom = height - 1 - below
    band = (bottom - top) / 4
    rows = np.where(
        y < top,
        top + _triangle_wave(top - y, band),
        np.where(y > bottom, bottom - _triangle_wave(y - bottom, band), y),
    )
    return sample(rgb, x, rows)


def _all_round(rgb: np.ndarray, first: int, last: int) -> np.ndarray:
    """Mirror the covered columns, which are in the middle, both ways round, and cross-fade at the back."""
    width = rgb.shape[1]
    x = np.arange(width)
    one_way, other_way = (
        rgb[:, first + _triangle_wave(each - first, last - first).astype(int)]
        for each in (x, np.where(x < width / 2, x + width, x - width))
    )
    other = (0.5 - np.minimum(x + 0.5, width - x - 0.5) / (2 * _SEAM * width)).clip(0).astype(np.float32)
    weights = np.tile(other, (len(rgb), 1))
    return cv2.blendLinear(
        np.ascontiguousarray(one_way), np.ascontiguousarray(other_way), 1 - weights, weights
    )


def filled(coverage: Coverage) -> np.ndarray:
    """Return the filled sphere, rotated so that the covered part is straight ahead."""
    if coverage.known.all():
        return coverage.rgb
    height, width = coverage.known.shape
    useful = _useful_columns(coverage.known)
    gaps = np.diff(useful, append=useful[0] + width) - 1
    gap = int(gaps.max())
    turn = gap // 2 - int(np.roll(useful, -1)[gaps.argmax()]) if gap else 0
    rgb, known = (np.roll(each, turn, axis=1) for each in coverage)
    rgb = _to_the_poles(_without_holes(Coverage(rgb, known)), known)
    if gap:
        rgb = _all_round(rgb, gap // 2, gap // 2 + width - gap - 1)
    # Mirrored columns would meet in a star at each pole, so there they fade to one colour.
    for rows in np.s_[: round(_POLE * height)], np.s_[: -round(_POLE * height) - 1 : -1]:
        cap = rgb[rows]
        fade = (np.linspace(1, 0, len(cap))[:, None] * ~known[rows])[..., None].astype(np.float32)
        rgb[rows] = np.rint(cap + fade * (cap.mean(axis=(0, 1), dtype=float) - cap))
    return rgb


def with_grain(rgb: np.ndarray) -> np.ndarray:
    """Add faint noise to featureless areas, where the gates would take a turning camera for a frozen one."""
    grey = cv2.resize(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), _COARSE_PX, interpolation=cv2.INTER_AREA)
    down, across = (cv2.blur(np.gradient(grey.astype(np.float32), axis=n) ** 2, (12, 12)) for n in (0, 1))
    bare = (1 - np.minimum(across, down) / _GRAIN_LEVELS**2).clip(0)
    coarse = _GRAIN_LEVELS * bare * np.random.default_rng(0).standard_normal(grey.shape, np.float32)
    grain = cv2.resize(coarse, rgb.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    return np.rint(rgb + grain[..., None]).clip(0, 255).astype(np.uint8)
