"""Groups photos by person, and assigns them to splits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from ocelot.simulation.following.assets.importer.attributes import Facts
from ocelot.simulation.following.assets.library import Asset, Split
from ocelot_data.errors import InputError

_TENTHS: dict[Split, int] = {"train": 8, "val": 1, "test": 1}
_NAMED_SPLIT_ORDER: tuple[Split, ...] = ("train", "test", "train", "train", "val", *("train",) * 5)
"""The splits of a named person's photos, in order. The second is test, so two photos allow a score."""


def _shared(assets: Sequence[Asset], said: Mapping[str, Facts], key: str, whom: str) -> dict[str, Any]:
    """Return what the sheet gives under `key` for any of one person's photos."""
    facts = Facts()
    for asset in assets:
        if asset.id in said and key in said[asset.id].details:
            facts.note([(key, said[asset.id].details[key])], f'the photos of "{whom}"')
    return facts.details


def _people(assets: Sequence[Asset], by_name: bool) -> list[tuple[str, list[Asset]]]:
    """Return each person's name for messages, and their photos. Unnamed photos are grouped by `person`."""
    groups: dict[object, tuple[str, list[Asset]]] = {}
    for asset in assets:
        private = str(asset.notes.get("person", asset.id))
        key, whom = (asset.person, asset.name) if by_name and asset.name else ((private,), private)
        groups.setdefault(key, (whom, []))[1].append(asset)
    return list(groups.values())


def identify(assets: Sequence[Asset], said: Mapping[str, Facts]) -> list[Asset]:
    """Give every photo the name and weight that the sheet gives to any photo of the same person.

    `said` is keyed by asset id. Values from earlier imports are kept unless the sheet changes them.
    """
    found = {asset.id: asset for asset in assets}
    for key, default in ("name", None), ("weight", 1.0):
        for whom, photos in _people(list(found.values()), by_name=key != "name"):
            earlier = next((getattr(each, key) for each in photos if getattr(each, key) != default), None)
            shared = _shared(photos, said, key, whom)
            # An empty cell clears an earlier value only if the sheet lists the photos that have that value.
            listed = all(each.id in said for each in photos if getattr(each, key) != default)
            value = shared[key] if shared and (listed or shared[key] is not None) else earlier
            found |= {
                each.id: each.model_copy(update={key: default if value is None else value}) for each in photos
            }
    return list(found.values())


def place(old: Sequence[Asset], new: Sequence[Asset], said: Mapping[str, Facts]) -> list[Asset]:
    """Assign a split to every asset. An old asset moves only if the sheet gives it another split."""
    asked: dict[str, Split] = {}
    for whom, photos in _people([*old, *new], by_name=True):
        # A named person's photos may be in different splits, so that recognition is scored on new photos.
        for together in [[photo] for photo in photos] if photos[0].name else [photos]:
            if split := _shared(together, said, "split", whom).get("split"):
                asked |= {photo.id: split for photo in together}
    fixed = [*old, *(asset for asset in new if asset.id in asked)]
    fixed = [asset.model_copy(update={"split": asked.get(asset.id, asset.split)}) for asset in fixed]
    for asset in sorted(new, key=lambda asset: asset.id):
        if asset.name and asset.id not in asked:
            held = Counter(other.split for other in fixed if other.person == asset.person)
            fixed.append(asset.model_copy(update={"split": _next_split(held)}))
    for whom, photos in _people(fixed, by_name=True):
        if photos[0].name and all(photo.split != "train" for photo in photos):
            raise InputError(
                f'no photo of "{whom}" is in train, so the name could not be learnt; '
                'write "train" for one in a column headed "split"'
            )
    return fixed + assign_splits(fixed, [asset for asset in new if not asset.name and asset.id not in asked])


def _next_split(held: Counter[Split]) -> Split:
    """Return the split for a named person's next photo, given their current counts."""
    due: Counter[Split] = Counter()
    for split in cycle(_NAMED_SPLIT_ORDER):
        due[split] += 1
        if due[split] > held[split]:
            break
    return split


def assign_splits(old: Sequence[Asset], new: Sequence[Asset]) -> list[Asset]:
    """Put each new asset with its person's other photos, or else in the split furthest below its share."""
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
        # Place people with many photos first, so that single photos can even out the shares. Sort by
        # attributes, so that each split gets its share of each.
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
