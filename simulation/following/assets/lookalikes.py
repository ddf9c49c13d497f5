"""Near-duplicate detection for pictures that were cropped, resized, re-encoded, recoloured or mirrored.

Each imported asset stores a small grey thumbnail: of the whole wall, or of the face alone so that its
background does not count. Blurred thumbnails select a few candidates, which are then aligned and compared in
detail.
"""

import base64
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ocelot.simulation.following.assets.library import Asset

_WIDTH, _HEIGHT = 32, 40
_FACE_HEIGHTS = (0.96, 1.2)
"""The width and height of a face's thumbnail, in heights of its box."""
_Y, _X = np.mgrid[:_HEIGHT, :_WIDTH].astype(np.float32)
_CENTRE = np.array([_WIDTH - 1, _HEIGHT - 1]) / 2
_OVAL = np.hypot((_X - _CENTRE[0]) / 11, (_Y - _CENTRE[1]) / 16) < 1
"""The part that is compared: the face without its surroundings, or what a crop leaves of a wall."""
_SAMPLES = _OVAL & (_X % 2 == 0) & (_Y % 2 == 0)
_SHORTLIST = 3
_SAME_WITHIN_BITS = 12
"""The most differing bits, of 256, for a duplicate. Different people at one wall can differ by only 15."""


def _misalignments(zoom: float, shift_px: float) -> np.ndarray:
    """Affine maps between two thumbnails of one picture, mirrored or not."""
    zooms, shifts = (1 / zoom, 1, zoom), (-shift_px, 0, shift_px)
    maps = []
    for side, across, down, *shift in product((1, -1), zooms, zooms, shifts, shifts):
        scale = np.array([side * across, down])
        maps.append(np.column_stack([np.diag(scale), _CENTRE * (1 - scale) + shift]))
    return np.array(maps, np.float32)


@dataclass(frozen=True)
class _Tolerance:
    misalignments: np.ndarray
    blurred: float
    """The minimum correlation of blurred thumbnails for a candidate."""
    detailed: float
    """The minimum correlation of aligned detail for a duplicate."""


# A face's box moves only a little from copy to copy, and different faces reach a correlation of 0.955.
# A crop moves all of a wall, but different walls stay under 0.7.
_TOLERANCES = {
    "face": _Tolerance(_misalignments(1.06, 1.2), blurred=0.92, detailed=0.965),
    "background": _Tolerance(_misalignments(1.18, 1.8), blurred=0.8, detailed=0.88),
}


def _thumbnail(grey: np.ndarray, box: tuple[float, ...] | None) -> np.ndarray:
    if box:
        x0, y0, x1, y1 = box
        size = [round(share * (y1 - y0)) for share in _FACE_HEIGHTS]
        grey = cv2.getRectSubPix(grey, size, ((x0 + x1) / 2, (y0 + y1) / 2))
    return cv2.resize(grey, (_WIDTH, _HEIGHT), interpolation=cv2.INTER_AREA)


def _fingerprint(rgb: np.ndarray) -> str:
    """Return a perceptual hash in hexadecimal: the signs of the photo's lowest 16×16 DCT coefficients."""
    grey = np.asarray(Image.fromarray(rgb).convert("L").resize((64, 64), Image.Resampling.BOX), float)
    waves = np.cos(np.pi / 64 * np.outer(np.arange(16), np.arange(64) + 0.5))
    return np.packbits(waves @ grey @ waves.T > 0).tobytes().hex()


def likeness_notes(photo: np.ndarray, picture: np.ndarray, box: tuple[float, ...] | None) -> dict[str, str]:
    """Return the notes that `Lookalikes` needs, for a photo and the card or wall made from it."""
    thumbnail = _thumbnail(cv2.cvtColor(picture[..., :3], cv2.COLOR_RGB2GRAY), box)
    return {"fingerprint": _fingerprint(photo), "thumbnail": base64.b64encode(thumbnail.tobytes()).decode()}


def _thumbnail_of(asset: Asset, folder: Path | None) -> np.ndarray | None:
    """Return an asset's thumbnail. Older libraries store none, so it is then made from the picture."""
    with suppress(OSError, ValueError):
        if "thumbnail" in asset.notes:
            data = base64.b64decode(str(asset.notes["thumbnail"]))
            return np.frombuffer(data, np.uint8).reshape(_HEIGHT, _WIDTH)
        if folder:
            with Image.open(folder / asset.file) as picture:
                return _thumbnail(np.asarray(picture.convert("L")), asset.box)
    return None


def _detail(thumbnail: np.ndarray, finest: float, coarsest: float) -> np.ndarray:
    """Band-pass filter (difference of Gaussians), which removes brightness and smooth shading."""
    sharp, soft = (
        cv2.GaussianBlur(thumbnail.astype(np.float32), (0, 0), blur) for blur in (finest, coarsest)
    )
    return sharp - soft


def _unit(values: np.ndarray) -> np.ndarray:
    """Normalise rows so that their dot products are correlations. A constant row becomes zero."""
    centred = values - values.mean(axis=-1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=-1, keepdims=True) + np.float32(0.01))


def _outlines(thumbnail: np.ndarray, maps: np.ndarray) -> np.ndarray:
    """A row of samples of the blurred thumbnail for each affine map."""
    places = maps @ np.array([_X[_SAMPLES], _Y[_SAMPLES], np.ones(_SAMPLES.sum())], np.float32)
    blurred = _detail(thumbnail, 1.5, 5)
    return _unit(cv2.remap(blurred, places[:, 0], places[:, 1], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE))


def _correlation(fixed: np.ndarray, moved: np.ndarray, start: np.ndarray) -> float:
    """Align `moved` to `fixed`, starting from the affine map `start`, and correlate their fine detail."""
    try:
        _, fit = cv2.findTransformECC(
            _detail(fixed, 0.8, 4),
            _detail(moved, 0.8, 4),
            start.copy(),
            cv2.MOTION_AFFINE,
            (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3),
            _OVAL.astype(np.uint8),
            1,
        )
    except cv2.error:  # Too different to align.
        return 0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    laid = cv2.warpAffine(moved.astype(np.float32), fit, (_WIDTH, _HEIGHT), None, flags, cv2.BORDER_REPLICATE)
    return float(_unit(_detail(fixed, 0.6, 2)[_OVAL]) @ _unit(_detail(laid, 0.6, 2)[_OVAL]))


def _bits_apart(first: Asset, second: Asset) -> int:
    try:
        differ = int(str(first.notes["fingerprint"]), 16) ^ int(str(second.notes["fingerprint"]), 16)
    except ValueError:
        return 256
    mirror = int("55" * 32, 16)  # Mirroring negates every odd horizontal frequency.
    return min(differ.bit_count(), (differ ^ mirror).bit_count())


class _ThumbnailIndex:
    """A searchable index of the assets of one kind."""

    def __init__(self) -> None:
        self.unread: list[tuple[Asset, Path | None]] = []
        self._pictured: list[tuple[Asset, np.ndarray]] = []
        self._unpictured: list[Asset] = []
        self._outlines = np.zeros((0, _SAMPLES.sum()), np.float32)

    def _read(self) -> None:
        """Load pending thumbnails. This waits for the first search, so opening a single library skips it."""
        outlines = []
        for asset, folder in self.unread:
            thumbnail = _thumbnail_of(asset, folder)
            if thumbnail is None:
                self._unpictured.append(asset)
            else:
                self._pictured.append((asset, thumbnail))
                outlines.append(_outlines(thumbnail, np.eye(2, 3, dtype=np.float32)[None]))
        if outlines:
            self._outlines = np.concatenate([self._outlines, *outlines])
        self.unread.clear()

    def find(self, asset: Asset, folder: Path | None) -> Asset | None:
        self._read()
        thumbnail = _thumbnail_of(asset, folder)
        if thumbnail is not None:
            tolerance = _TOLERANCES[asset.kind]
            rough = self._outlines @ _outlines(thumbnail, tolerance.misalignments).T
            best = rough.max(axis=1)
            for row in np.argsort(-best, kind="stable")[:_SHORTLIST]:
                other, fixed = self._pictured[row]
                start = tolerance.misalignments[rough[row].argmax()]
                if (
                    best[row] >= tolerance.blurred
                    and _correlation(fixed, thumbnail, start) >= tolerance.detailed
                ):
                    return other
        # Without a thumbnail, fall back to the whole photo's fingerprint.
        others = self._unpictured + ([other for other, _ in self._pictured] if thumbnail is None else [])
        return next((other for other in others if _bits_apart(asset, other) <= _SAME_WITHIN_BITS), None)


class Lookalikes:
    """An index of imported assets. Built-in assets have no fingerprint and never match.

    `folder` is the asset's library. Without it, an older library's assets are compared as whole photos.
    """

    def __init__(self) -> None:
        self._indexes: dict[str, _ThumbnailIndex] = defaultdict(_ThumbnailIndex)

    def add(self, asset: Asset, folder: Path | None = None) -> None:
        if "fingerprint" in asset.notes and asset.kind in _TOLERANCES:
            self._indexes[asset.kind].unread.append((asset, folder))

    def find(self, asset: Asset, folder: Path | None = None) -> str | None:
        """The id of an asset made from the same photo."""
        if "fingerprint" not in asset.notes or asset.kind not in self._indexes:
            return None
        duplicate = self._indexes[asset.kind].find(asset, folder)
        return duplicate.id if duplicate else None
