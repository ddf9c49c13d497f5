"""Tells which photos show one person, and gives them their splits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from ocelot.simulation.following.assets.importer.attributes import Facts
from ocelot.simulation.following.assets.library import Asset, Split
from ocelot_data.errors import InputError

_TENTHS: dict[Split, int] = {"train": 8, "val": 1, "test": 1}
_NAMED_TURNS: tuple[Split, ...] = ("train", "test", "train", "train", "val", *("train",) * 5)
"""For a named person's photos. The second is held out, so that two are enough for a score."""


def _shared(assets: Sequence[Asset], said: Mapping[str, Facts], key: str, whom: str) -> dict[str, Any]:
    """What the sheet says under `key` of any of one person's photos, if it says anything."""
    facts = Facts()
    for asset in assets:
        if asset.id in said and key in said[asset.id].particulars:
            facts.note([(key, said[asset.id].particulars[key])], f'the photos of "{whom}"')
    return facts.particulars


def _people(assets: Sequence[Asset], by_name: bool) -> list[tuple[str, list[Asset]]]:
    """What to call each person in a message, and their photos. Without a name, `person` groups them."""
    groups: dict[object, tuple[str, list[Asset]]] = {}
    for asset in assets:
        private = str(asset.notes.get("person", asset.id))
        key, whom = (asset.person, asset.name) if by_name and asset.name else ((private,), private)
        groups.setdefault(key, (whom, []))[1].append(asset)
    return list(groups.values())


def identify(assets: Sequence[Asset], said: Mapping[str, Facts]) -> list[Asset]:
    """Each with the name and the weight that the sheet gives any photo of the same person.

    `said` is by the asset's id. Where it is silent, what an earlier sheet said of the person stays.
    """
    found = {asset.id: asset for asset in assets}
    for key, default in ("name", None), ("weight", 1.0):
        for whom, photos in _people(list(found.values()), by_name=key != "name"):
            earlier = next((getattr(each, key) for each in photos if getattr(each, key) != default), None)
            shared = _shared(photos, said, key, whom)
            # An empty cell takes an earlier answer back only if the sheet lists that photo.
            listed = all(each.id in said for each in photos if getattr(each, key) != default)
            value = shared[key] if shared and (listed or shared[key] is not None) else earlier
            found |= {
                each.id: each.model_copy(update={key: default if value is None else value}) for each in photos
            }
    return list(found.values())


def place(old: Sequence[Asset], new: Sequence[Asset], said: Mapping[str, Facts]) -> list[Asset]:
    """All of them in their splits. An old one moves only if the sheet names another split for it."""
    asked: dict[str, Split] = {}
    for whom, photos in _people([*old, *new], by_name=True):
        # A name is the user's request to score on other photos of the same person.
        for together in [[photo] for photo in photos] if photos[0].name else [photos]:
            if split := _shared(together, said, "split", whom).get("split"):
                asked |= {photo.id: split for photo in together}
    fixed = [*old, *(asset for asset in new if asset.id in asked)]
    fixed = [asset.model_copy(update={"split": asked.get(asset.id, asset.split)}) for asset in fixed]
    for asset in sorted(new, key=lambda asset: asset.id):
        if asset.name and asset.id not in asked:
            held = Counter(other.split for other in fixed if other.person == asset.person)
            fixed.append(asset.model_copy(update={"split": _next_turn(held)}))
    for whom, photos in _people(fixed, by_name=True):
        if photos[0].name and all(photo.split != "train" for photo in photos):
            raise InputError(
                f'no photo of "{whom}" is in train, so the name could not be learnt; '
                'write "train" for one in a column headed "split"'
            )
    return fixed + assign_splits(fixed, [asset for asset in new if not asset.name and asset.id not in asked])


def _next_turn(held: Counter[Split]) -> Split:
    """The first of the turns that a person's photos have not filled."""
    due: Counter[Split] = Counter()
    for split in cycle(_NAMED_TURNS):
        due[split] += 1
        if due[split] > held[split]:
            break
    return split


def assign_splits(old: Sequence[Asset], new: Sequence[Asset]) -> list[Asset]:
    """`new`, each in the split that is furthest below its share, or else with its person's other photos."""
    counts = Counter((asset.kind, asset.split) for asset in old)
    people: dict[object, Split] = {}
    for asset in (asset for asset in old if not asset.name):
        person = asset.notes.get("person")
        if person and people.setdefault(person, asset.split) != asset.split:
            raise InputError(
                f'photos of "{person}" are already in both {people[person]} and {asset.split}; '
                'choose one in a column headed "split"'
            )
    sizes = Counter(asset.notes.get("person") for asset in new)

    def turn(asset: Asset) -> tuple[object, ...]:
        # People with many photos go first, for single photos to even out. Like follows like, so that each
        # split gets its share of every attribute.
        person = asset.notes.get("person", "")
        return -sizes[person], str(person), sorted(asset.attributes.items()), asset.id

    placed = []
    for asset in sorted(new, key=turn):
        total = 1 + sum(counts[asset.kind, split] for split in _TENTHS)
        shortfall = {
            split: share * total - 10 * counts[asset.kind, split] for split, share in _TENTHS.items()
        }
        split = people.setdefault(
            asset.notes.get("person", asset.id), max(shortfall, key=shortfall.__getitem__)
        )
        counts[asset.kind, split] += 1
        placed.append(asset.model_copy(update={"split": split}))
    return placed
