"""Recognises a photo that has been resized, saved again, turned grey, brightened or mirrored."""

import numpy as np
from PIL import Image

from simulation.assets.library import Asset

_SIDE, _WAVES = 64, 16
_SAME_WITHIN_BITS = 50
"""Of 256. Unrelated photos differ in about half of them."""


def fingerprint(rgb: np.ndarray) -> str:
    """The signs of the photo's coarsest cosine waves, in hexadecimal."""
    grey = np.asarray(Image.fromarray(rgb).convert("L").resize((_SIDE, _SIDE), Image.Resampling.BOX), float)
    waves = np.cos(np.pi / _SIDE * np.outer(np.arange(_WAVES), np.arange(_SIDE) + 0.5))
    return np.packbits(waves @ grey @ waves.T > 0).tobytes().hex()


def _bits(text: object) -> np.ndarray:
    return np.frombuffer(bytes.fromhex(str(text)), np.uint64)


_MIRROR = _bits("55" * (_WAVES**2 // 8))  # mirroring turns over every odd wave across


class Lookalikes:
    """The imported assets seen so far. Drawn assets have no fingerprint and are like no other."""

    def __init__(self) -> None:
        self._assets: list[Asset] = []
        self._prints = np.zeros((64, len(_MIRROR)), np.uint64)

    def add(self, asset: Asset) -> None:
        if "fingerprint" in asset.notes:
            if len(self._assets) == len(self._prints):
                self._prints = np.concatenate([self._prints, self._prints])
            self._prints[len(self._assets)] = _bits(asset.notes["fingerprint"])
            self._assets.append(asset)

    def find(self, asset: Asset) -> str | None:
        """The id of an asset made from the same photo."""
        if "fingerprint" not in asset.notes or not self._assets:
            return None
        differ = self._prints[: len(self._assets)] ^ _bits(asset.notes["fingerprint"])
        distance = np.minimum(*(np.bitwise_count(bits).sum(axis=1) for bits in (differ, differ ^ _MIRROR)))
        return self._assets[distance.argmin()].id if distance.min() <= _SAME_WITHIN_BITS else None
