"""Whether anything stands in two splits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.features import Features


def leaks(entries: Sequence[Entry], features: Features) -> dict[str, str]:
    """The episodes that use a scenario, or an item of a split key, outside the split that uses it most."""

    def ingredients(entry: Entry) -> Iterator[tuple[str, str]]:
        if entry.scenario_id:
            yield "scenario", entry.scenario_id
        for kind, items in zip(features.split_keys.values(), entry.split_keys, strict=True):
            yield from ((kind, item) for item in items)

    uses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for ingredient in ingredients(entry):
            uses[ingredient][entry.split] += 1
    homes = {
        ingredient: splits.most_common(1)[0][0] for ingredient, splits in uses.items() if len(splits) > 1
    }
    return {
        entry.episode: f"{kind} {name} is in both {homes[kind, name]} and {entry.split}"
        for entry in (entries if homes else ())
        for kind, name in ingredients(entry)
        if homes.get((kind, name), entry.split) != entry.split
    }
