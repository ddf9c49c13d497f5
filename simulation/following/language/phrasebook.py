"""All the commands of a run, indexed by meaning and by split."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocelot.robot.commands import normalised
from ocelot.robot.config.model import Model
from ocelot.robot.config.yaml_file import read_yaml
from ocelot.simulation.following.labels.catalogue import LABELS
from ocelot.simulation.following.language.typed_wordings import (
    MOST_WORDINGS,
    NAME,
    OTHER,
    PLACEHOLDER,
    Meaning,
    list_commands,
    parse_wordings,
)
from ocelot_data.episode.features import SPLITS

NAMED_ATTRIBUTES = ("hat", "glasses", "beard")
"""These are nouns. Any other attribute is a phrase that can follow "the person"."""
_UNSEEN_SHARE = 0.5


class Wording(Model):
    """Where an episode's command came from."""

    label: str
    attribute: str | None
    """The attribute or the person's name that the command mentions."""
    own: bool
    """Whether it comes from the user's `wordings` setting."""
    unseen: bool
    """Whether it is held out of the train split."""


class _Phrase(NamedTuple):
    meaning: Meaning
    split: str
    command: str
    own: bool


def _named(meaning: Meaning) -> str:
    return ".".join(filter(None, meaning))


def _filled(entry: _Phrase, attribute: str | None) -> str:
    placeholder = NAME if LABELS[entry.meaning[0]].names_person else PLACEHOLDER
    return entry.command.replace(placeholder, attribute or "")


class Phrasebook:
    def __init__(self, entries: Iterable[_Phrase]) -> None:
        """Raises `ValueError` for a command that has two meanings, or is both trained on and held out."""
        self.entries: dict[str, _Phrase] = {}
        for entry in entries:
            earlier = self.entries.setdefault(key := normalised(entry.command), entry)
            if earlier.meaning != entry.meaning:
                remedy = "keep one" if earlier.own else "reword it, or set `replace: true`"
                raise ValueError(
                    f"{entry.command!r} is a command of both `{_named(earlier.meaning)}` and "
                    f"`{_named(entry.meaning)}`; {remedy}"
                )
            if earlier.own == entry.own and earlier.split != entry.split:
                raise ValueError(f"{entry.command!r} is in both {earlier.split} and {entry.split}; keep one")
            if entry.own:
                self.entries[key] = entry
        self._groups: dict[tuple[Meaning, str], list[_Phrase]] = defaultdict(list)
        for entry in self.entries.values():
            self._groups[entry.meaning, entry.split].append(entry)
        for meaning, split in self._groups:
            if (meaning, "train") not in self._groups:
                raise ValueError(f"`{_named(meaning)}` has commands for {split} alone; give some for train")

    def meaning(self, command: str) -> Meaning | None:
        entry = self.entries.get(normalised(command))
        return entry.meaning if entry else None

    def _options(self, label: str, attribute: str | None, split: str) -> list[_Phrase]:
        if LABELS[label].names_person:
            attribute = None
        generic = (
            attribute not in (None, *NAMED_ATTRIBUTES) and ((label, attribute), "train") not in self._groups
        )
        return self._groups.get(((label, OTHER if generic else attribute), split), [])

    def commands(self, label: str, attribute: str | None = None, split: str = "train") -> list[str]:
        """Return a label's commands in one split. For `named`, `attribute` is the person's name."""
        return [_filled(entry, attribute) for entry in self._options(label, attribute, split)]

    def in_any_split(self, label: str, attribute: str | None) -> list[str]:
        return [command for split in SPLITS for command in self.commands(label, attribute, split)]

    def own_attributes(self) -> set[str]:
        named = {entry.meaning[1] for entry in self.entries.values() if entry.own}
        return {name for name in named if name and name != OTHER}

    def draw(
        self, rng: np.random.Generator, label: str, attribute: str | None, split: str
    ) -> tuple[str, Wording]:
        """Choose a command at random.

        In val and test, half are held-out wordings, so that scores separate new wordings from new scenes.
        """
        unseen = (
            split != "train" and rng.random() < _UNSEEN_SHARE and bool(self._options(label, attribute, split))
        )
        options = self._options(label, attribute, split if unseen else "train")
        # Favour the user's commands, or the hundreds of built-in ones would swamp them.
        own = [entry for entry in options if entry.own]
        if own and rng.random() < 0.5:
            options = own
        entry = options[rng.integers(len(options))]
        wording = Wording(label=label, attribute=attribute, own=entry.own, unseen=unseen)
        return _filled(entry, attribute), wording


@cache
def built_in() -> Phrasebook:
    plainest = [
        ((name, OTHER if label.names_attribute else None), "train", label.command)
        for name, label in LABELS.items()
        if label.command
    ]
    more = list_commands(parse_wordings(read_yaml(Path(__file__).with_name("wordings.yaml"))))
    return Phrasebook(_Phrase(*entry, own=False) for entry in chain(plainest, more))


def open_phrasebook(wordings: Mapping[str, Any]) -> Phrasebook:
    """Build the phrasebook for a `wordings` setting that `parse_wordings` has normalised."""
    if not wordings:
        return built_in()
    own = [_Phrase(*entry, own=True) for entry in islice(list_commands(wordings), MOST_WORDINGS + 1)]
    if len(own) > MOST_WORDINGS:
        raise ValueError(f"there are over {MOST_WORDINGS:,} commands; give fewer")
    return Phrasebook(chain(() if wordings.get("replace") else built_in().entries.values(), own))
