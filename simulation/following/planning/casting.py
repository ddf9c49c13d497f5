"""Which labels the library, rig and wordings can support, and the choice of a scene's faces and command."""

from collections import defaultdict
from collections.abc import Collection

import numpy as np

from ocelot.simulation.following.assets.library import Asset, Kind, Library
from ocelot.simulation.following.assets.phrases import check_attribute, check_names
from ocelot.simulation.following.labels import LABELS, mix
from ocelot.simulation.following.labels.catalogue import meanings
from ocelot.simulation.following.language.phrasebook import NAMED_ATTRIBUTES, Wording, open_phrasebook
from ocelot.simulation.following.planning.lottery import Lottery, people
from ocelot.simulation.following.planning.strata import Group
from ocelot.simulation.following.planning.walking import obstacle
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError

_NAMED_BYSTANDERS = 0.6
"""Under a command with a name, the share of the other faces that have names too."""


class Casting:
    def __init__(self, library: Library, recipe: FollowingRecipe) -> None:
        self._recipe, self._phrasebook = recipe, open_phrasebook(recipe.wordings)
        self._fewest, self._most = max(2, recipe.faces.count[0]), recipe.faces.count[1]
        needed = min(self._fewest, self._most)
        short = [split for split in SPLITS if len(people(library.pool("face", split))) < needed]
        self.library = library = library.borrowing(short)
        """The library, plus built-in faces for each split that had too few."""
        self.lottery = Lottery(library, recipe.weights, short)
        self._require("face", needed)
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
        self.names = list(library.names.values())
        check_names(self.names, "library.json", self._phrasebook, known)
        self._known: dict[tuple[str, str | None], list[Asset]] = defaultdict(list)
        """Faces by split and name. Strangers have the name ""."""
        for split in SPLITS:
            for face in library.pool("face", split):
                self._known[split, library.name_of(face)].append(face)

        wanted = [name for name in recipe.labels if not self.unasked(name)]
        self.left_out = {name: why for name in wanted if (why := self._obstacle(name))}
        """The labels that cannot be made, each with the reason."""
        self.labels = tuple(name for name in wanted if name not in self.left_out)
        if not self.labels:
            raise InputError("no label can be made: `{}`, as {}".format(*next(iter(self.left_out.items()))))
        self.slots = mix.slots({name: recipe.labels[name] for name in self.labels})
        """Episodes of each label in a block."""

    def unasked(self, label: str) -> bool:
        """Whether to drop a label silently: it is a default one that needs names, and nobody has a name."""
        usual = (
            len(self._recipe.labels) > len(LABELS) / 2 and self._recipe.labels[label] == LABELS[label].share
        )
        return usual and LABELS[label].names_person and not self.names

    def _require(self, kind: Kind, needed: int) -> None:
        counts = {split: len(self.library.pool(kind, split)) for split in SPLITS}
        if min(counts.values()) < needed:
            held = ", ".join(f"{count} in {split}" for split, count in counts.items())
            raise InputError(
                f"a leak-free split needs {needed} or more {kind}s in each split, and there are {held}; "
                f"import about {10 * needed} {kind}s in all, or mix in `--assets builtin`"
            )

    def _lacking(self, split: str, attribute: str, beside_one: bool) -> int:
        """Count the people who lack an attribute. `beside_one` reserves one, if needed, to show it."""
        without = people(self._having[split, attribute, False])
        return len(without) - (beside_one and people(self._having[split, attribute, True]) <= without)

    def _usable(self, split: str) -> list[str]:
        shown = {attribute for where, attribute, has in self._having if where == split and has}
        return sorted(
            name
            for name in shown
            if self._lacking(split, name, beside_one=True) >= self._fewest - 1
            and self._phrasebook.commands("attribute", name)
        )

    def attributes_for(self, labels: tuple[str, ...], split: str) -> list[str]:
        """The attributes usable with these labels.

        Without a target, one more face must lack the attribute.
        """
        if LABELS[labels[0]].follows:
            return self.attributes[split]
        return [name for name in self.attributes[split] if self._lacking(split, name, False) >= self._fewest]

    def _others(self, split: str, names: Collection[str]) -> tuple[list[Asset], list[Asset]]:
        """The faces that are known to be none of these people: those with other names, and strangers."""
        named = [face for name in self.names if name not in names for face in self._known[split, name]]
        return named, self._known[split, ""]

    def can_name(self, group: Group) -> bool:
        """Whether the group's split has the faces that its commands need."""
        shown = group.names if LABELS[group.labels[0]].follows else ()
        others = sum(len(people(faces)) for faces in self._others(group.split, group.names))
        return (
            all(self._known[group.split, name] for name in shown)
            and len(set(shown)) == len(shown) <= self._most
            and len(shown) + others >= self._recipe.faces.count[0]
        )

    def _command_labels(self, name: str) -> list[str]:
        """The labels whose commands can be used for an episode of this label."""
        return [
            other
            for other in meanings(name)
            if (
                self.attributes["train"]
                if LABELS[other].names_attribute
                else self._phrasebook.commands(other) and (self.names or not LABELS[other].names_person)
            )
        ]

    def _obstacle(self, name: str) -> str | None:
        label, (fewest, most) = LABELS[name], self._recipe.faces.count
        if label.names_attribute and not self.attributes_for((name,), "train"):
            return "no attribute that has a command is known to be true of one face and false of others"
        if label.names_person and not self.names:
            return "no face has a name; give the sheet of attributes a `name` column"
        if label.names_person:
            for person in self.names:
                if not self.can_name(Group(0, (name,), "train", (person,))):
                    return f'train lacks "{person}", or faces known to be others; mix in `--assets builtin`'
        if not self._command_labels(name):
            return f"`wordings` has no command for `{meanings(name)[0]}`"
        if label.people == "one" and fewest > 1:
            return "faces.count rules out a single face"
        if label.people == "several" and most < 2:
            return "faces.count rules out a second face"
        return obstacle(label, self._recipe.rig)

    def attribute(self, rng: np.random.Generator, labels: tuple[str, ...], split: str) -> str:
        names = self.attributes_for(labels, split)
        return names[rng.integers(len(names))]

    def cast(self, rng: np.random.Generator, group: Group, attribute: str | None) -> list[Asset] | None:
        """Choose a scene's faces. Face n is the target of label n, if that label has a target.

        Returns None if this draw would need the same person twice.
        """
        split, labels, draw = group.split, group.labels, self.lottery.draw
        counts = {"nobody": (0, 0), "one": (1, 1), "several": (self._fewest, self._most)}
        count = int(
            rng.integers(*counts.get(LABELS[labels[0]].people, self._recipe.faces.count), endpoint=True)
        )
        if group.names:
            return self._named_cast(rng, group, count)
        if attribute is None:
            return draw(rng, self.library.pool("face", split), count)
        attribute_targets = [
            n for n, name in enumerate(labels) if LABELS[name].names_attribute and LABELS[name].follows
        ]
        faces = draw(rng, self._having[split, attribute, False], count - len(attribute_targets))
        for place in attribute_targets:
            if not (with_attribute := draw(rng, self._having[split, attribute, True], 1, faces)):
                return None
            faces.insert(place, with_attribute[0])
        return faces

    def _named_cast(self, rng: np.random.Generator, group: Group, count: int) -> list[Asset]:
        shown = group.names if LABELS[group.labels[0]].follows else ()
        faces = [self.lottery.draw(rng, self._known[group.split, name], 1)[0] for name in shown]
        named, strangers = self._others(group.split, group.names)
        for _ in range(count - len(shown)):
            # If all bystanders were synthetic, a policy could just follow whichever face is a photo.
            first, second = (named, strangers) if rng.random() < _NAMED_BYSTANDERS else (strangers, named)
            faces += self.lottery.draw(rng, first, 1, faces) or self.lottery.draw(rng, second, 1, faces)
        return faces

    def command(
        self, rng: np.random.Generator, name: str, attribute: str | None, split: str
    ) -> tuple[str, Wording]:
        spoken = mix.borrowed(rng, self._command_labels(name), self.slots)
        if LABELS[spoken].names_person:
            attribute = attribute or self.names[rng.integers(len(self.names))]
        elif not LABELS[spoken].names_attribute:
            attribute = None
        elif attribute is None:
            attribute = self.attribute(rng, (spoken,), "train")
        return self._phrasebook.draw(rng, spoken, attribute, split)
