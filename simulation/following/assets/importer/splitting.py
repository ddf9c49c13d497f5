"""Gives new assets their splits. Those of earlier assets never change."""

from collections import Counter
from collections.abc import Sequence

from ocelot.simulation.following.assets.library import Asset, Split
from ocelot_data.errors import InputError

_TENTHS: dict[Split, int] = {"train": 8, "val": 1, "test": 1}


def assign_splits(old: Sequence[Asset], new: Sequence[Asset]) -> list[Asset]:
    """`new`, each in the split that is furthest below its share, or else with its person's other photos."""
    counts = Counter((asset.kind, asset.split) for asset in old)
    people: dict[object, Split] = {}
    for asset in old:
        person = asset.notes.get("person")
        if person and people.setdefault(person, asset.split) != asset.split:
            raise InputError(
                f'photos of "{person}" are already in both {people[person]} and {asset.split}; '
                "import them into a new library with this sheet"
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
