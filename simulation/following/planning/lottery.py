"""Sampling assets, uniformly or by the weights of their libraries and people."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ocelot.simulation.following.assets.library import Asset, Library
from ocelot_data.errors import InputError


def pick(rng: np.random.Generator, pool: Sequence[Asset], count: int) -> list[Asset]:
    """Up to `count` different assets."""
    return [pool[n] for n in rng.choice(len(pool), min(count, len(pool)), replace=False)]


def people(faces: Sequence[Asset]) -> set[str]:
    return {face.person for face in faces}


class Lottery:
    def __init__(self, library: Library, weights: Mapping[str, float], borrowed: Collection[str]) -> None:
        """In the splits listed in `borrowed`, each library has equal weight unless `weights` is given."""
        self.library, self._weights, self._borrowed = library, weights, borrowed
        names = Counter(library.sources.values())
        for name in weights:
            if not names[name]:
                raise InputError(
                    f"`weights` names `{name}`, and the libraries are {', '.join(sorted(names))}"
                )
            if names[name] > 1:
                raise InputError(f"`weights` names `{name}`, and so are two libraries called; rename one")

    def _chances(self, pool: Sequence[Asset], by_library: bool) -> np.ndarray:
        photos = Counter(asset.person for asset in pool)
        chances = np.array([asset.weight / photos[asset.person] for asset in pool])
        if by_library:
            folders = [self.library.folders[asset.id] for asset in pool]
            for folder in set(folders):
                own = np.array([each == folder for each in folders])
                chances[own] *= self._weights.get(self.library.sources[folder], 1) / chances[own].sum()
        return chances

    def draw(
        self, rng: np.random.Generator, pool: Sequence[Asset], count: int, beside: Sequence[Asset] = ()
    ) -> list[Asset]:
        """Sample up to `count` assets of one kind and split, with no person repeated or also in `beside`."""
        by_library = bool(self._weights) or any(
            a.kind == "face" and a.split in self._borrowed for a in pool[:1]
        )
        if not by_library and all(asset.weight == 1 and not asset.name for asset in pool):
            return pick(rng, pool, count)
        chances, persons = self._chances(pool, by_library), np.array([asset.person for asset in pool])
        drawn: list[Asset] = []
        for _ in range(count):
            free = chances * ~np.isin(persons, [asset.person for asset in (*beside, *drawn)])
            if free.any():
                drawn.append(pool[rng.choice(len(pool), p=free / free.sum())])
        return drawn
