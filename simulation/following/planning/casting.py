"""Which labels a library can support, and which of its faces play in a scene."""

from collections import defaultdict

import numpy as np

from ocelot.simulation.following.assets.library import Asset, Kind, Library
from ocelot.simulation.following.assets.phrases import check_attribute
from ocelot.simulation.following.labels import LABELS, MULTI_FACE, SINGLE_FACE
from ocelot.simulation.following.recipe import FaceRanges
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError


class Casting:
    def __init__(self, library: Library, faces: FaceRanges) -> None:
        self._library = library
        self._fewest, self._most = max(2, faces.count[0]), faces.count[1]
        self._require("face", min(self._fewest, self._most))
        self._require("background", 1)
        self._having: dict[tuple[str, str, bool], list[Asset]] = defaultdict(list)
        for split in SPLITS:
            for face in library.pool("face", split):
                for attribute, has in face.attributes.items():
                    self._having[split, attribute, has].append(face)
        self.attributes = {split: self._usable(split) for split in SPLITS}

        for attribute in sorted(set().union(*self.attributes.values())):
            check_attribute(attribute, "library.json")

        self.left_out: dict[str, str] = {}
        """The labels that cannot be made, each with the reason."""
        if not self.attributes["train"]:
            self.left_out["attribute"] = "no attribute is known to be true of one face and false of others"
        if faces.count[0] > 1:
            self.left_out |= dict.fromkeys(SINGLE_FACE, "faces.count rules out a single face")
        if faces.count[1] < 2:
            self.left_out |= dict.fromkeys(MULTI_FACE, "faces.count rules out a second face")
        self.labels = tuple(label for label in LABELS if label not in self.left_out)

    def _require(self, kind: Kind, needed: int) -> None:
        counts = {split: len(self._library.pool(kind, split)) for split in SPLITS}
        if min(counts.values()) < needed:
            held = ", ".join(f"{count} in {split}" for split, count in counts.items())
            raise InputError(
                f"a leak-free split needs {needed} or more {kind}s in each split, and there are {held}; "
                f"import about {10 * needed} {kind}s in all, or mix in `--assets builtin`"
            )

    def _usable(self, split: str) -> list[str]:
        shown = {attribute for where, attribute, has in self._having if where == split and has}
        return sorted(
            name for name in shown if len(self._having.get((split, name, False), ())) >= self._fewest - 1
        )

    def attribute(self, rng: np.random.Generator, split: str) -> str:
        return self.attributes[split][rng.integers(len(self.attributes[split]))]

    def cast(
        self, rng: np.random.Generator, split: str, labels: tuple[str, ...], attribute: str | None
    ) -> list[Asset]:
        """The faces of a scene. Face n is the target of label n."""
        if labels[0] not in MULTI_FACE:
            return pick(rng, self._library.pool("face", split), int(labels[0] != "absent"))
        count = int(rng.integers(self._fewest, self._most + 1))
        if attribute is None:
            return pick(rng, self._library.pool("face", split), count)
        faces = pick(rng, self._having[split, attribute, False], count - 1)
        faces.insert(labels.index("attribute"), pick(rng, self._having[split, attribute, True], 1)[0])
        return faces


def pick(rng: np.random.Generator, pool: list[Asset], count: int) -> list[Asset]:
    """Up to `count` different assets."""
    return [pool[n] for n in rng.choice(len(pool), min(count, len(pool)), replace=False)]
