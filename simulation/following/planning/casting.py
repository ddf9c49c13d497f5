"""Which labels a library, a rig and the wordings can support, and who plays and what is said in a scene."""

from collections import defaultdict

import numpy as np

from ocelot.simulation.following.assets.library import Asset, Kind, Library
from ocelot.simulation.following.assets.phrases import check_attribute
from ocelot.simulation.following.labels import LABELS, mix
from ocelot.simulation.following.labels.catalogue import meanings
from ocelot.simulation.following.language.phrasebook import NAMED_ATTRIBUTES, Wording, open_phrasebook
from ocelot.simulation.following.planning.walking import obstacle
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError


class Casting:
    def __init__(self, library: Library, recipe: FollowingRecipe) -> None:
        self._library, self._recipe, self._phrasebook = library, recipe, open_phrasebook(recipe.wordings)
        self._fewest, self._most = max(2, recipe.faces.count[0]), recipe.faces.count[1]
        self._require("face", min(self._fewest, self._most))
        self._require("background", 1)
        self._having: dict[tuple[str, str, bool], list[Asset]] = defaultdict(list)
        for split in SPLITS:
            for face in library.pool("face", split):
                for attribute, has in face.attributes.items():
                    self._having[split, attribute, has].append(face)
        known = {attribute for _, attribute, _ in self._having}
        if unknown := self._phrasebook.own_attributes() - known - set(NAMED_ATTRIBUTES):
            raise InputError(
                f"`wordings` has commands for the attribute `{min(unknown)}`, and the assets have only "
                f"{', '.join(sorted(known)) or 'faces without attributes'}; name it as they do"
            )
        self.attributes = {split: self._usable(split) for split in SPLITS}
        for attribute in sorted(set().union(*self.attributes.values())):
            check_attribute(attribute, "library.json", self._phrasebook)

        self.left_out = {name: why for name in recipe.labels if (why := self._obstacle(name))}
        """The labels that cannot be made, each with the reason."""
        self.labels = tuple(name for name in recipe.labels if name not in self.left_out)
        if not self.labels:
            raise InputError("no label can be made: `{}`, as {}".format(*next(iter(self.left_out.items()))))
        self.slots = mix.slots({name: recipe.labels[name] for name in self.labels})
        """Episodes of each label in a block."""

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
            name
            for name in shown
            if len(self._having.get((split, name, False), ())) >= self._fewest - 1
            and self._phrasebook.commands("attribute", name)
        )

    def attributes_for(self, labels: tuple[str, ...], split: str) -> list[str]:
        """With nobody to follow, a scene needs one more face that lacks the attribute."""
        needed = self._fewest - LABELS[labels[0]].follows
        return [name for name in self.attributes[split] if len(self._having[split, name, False]) >= needed]

    def _sayable(self, name: str) -> list[str]:
        """The labels whose commands this one can be given."""
        return [
            other
            for other in meanings(name)
            if (
                self.attributes["train"]
                if LABELS[other].names_attribute
                else self._phrasebook.commands(other)
            )
        ]

    def _obstacle(self, name: str) -> str | None:
        label, (fewest, most) = LABELS[name], self._recipe.faces.count
        if label.names_attribute and not self.attributes_for((name,), "train"):
            return "no attribute that has a command is known to be true of one face and false of others"
        if not self._sayable(name):
            return f"`wordings` has no command for `{meanings(name)[0]}`"
        if label.people == "one" and fewest > 1:
            return "faces.count rules out a single face"
        if label.people == "several" and most < 2:
            return "faces.count rules out a second face"
        return obstacle(label, self._recipe.rig)

    def attribute(self, rng: np.random.Generator, labels: tuple[str, ...], split: str) -> str:
        names = self.attributes_for(labels, split)
        return names[rng.integers(len(names))]

    def cast(
        self, rng: np.random.Generator, split: str, labels: tuple[str, ...], attribute: str | None
    ) -> list[Asset]:
        """The faces of a scene. Face n is the target of label n, if that follows anybody."""
        people = {"nobody": (0, 0), "one": (1, 1), "several": (self._fewest, self._most)}
        count = int(
            rng.integers(*people.get(LABELS[labels[0]].people, self._recipe.faces.count), endpoint=True)
        )
        if attribute is None:
            return pick(rng, self._library.pool("face", split), count)
        havers = [n for n, name in enumerate(labels) if LABELS[name].names_attribute and LABELS[name].follows]
        faces = pick(rng, self._having[split, attribute, False], count - len(havers))
        for place in havers:
            faces.insert(place, pick(rng, self._having[split, attribute, True], 1)[0])
        return faces

    def command(
        self, rng: np.random.Generator, name: str, attribute: str | None, split: str
    ) -> tuple[str, Wording]:
        """Borrowed commands come as often as their own labels do, so that the words give nothing away."""
        options = self._sayable(name)
        weights = np.array([self.slots.get(other, 1e-6) for other in options])
        spoken = options[rng.choice(len(options), p=weights / weights.sum())]
        if not LABELS[spoken].names_attribute:
            attribute = None
        elif attribute is None:
            attribute = self.attribute(rng, (spoken,), "train")
        return self._phrasebook.draw(rng, spoken, attribute, split)


def pick(rng: np.random.Generator, pool: list[Asset], count: int) -> list[Asset]:
    """Up to `count` different assets."""
    return [pool[n] for n in rng.choice(len(pool), min(count, len(pool)), replace=False)]
