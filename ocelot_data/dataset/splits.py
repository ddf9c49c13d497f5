"""Detecting leakage between splits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.features import Features


def leaks(entries: Sequence[Entry], features: Features) -> dict[str, str]:
    """Find episodes that use a scenario or split key item outside the split that uses it most."""

    def ingredients(entry: Entry) -> Iterator[tuple[str, str]]:
        if entry.scenario_id:
            yield "scenario", entry.scenario_id
        for kind, items in zip(features.split_keys.values(), entry.split_keys, strict=True):
            yield from ((kind, item) for item in items)

    uses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for ingredient in ingredients(entry):
            uses[ingredient][entry.split] += 1
    main_splits = {
        ingredient: splits.most_common(1)[0][0] for ingredient, splits in uses.items() if len(splits) > 1
    }
    return {
        entry.episode: f"{kind} {name} is in both {main_splits[kind, name]} and {entry.split}"
        for entry in (entries if main_splits else ())
        for kind, name in ingredients(entry)
        if main_splits.get((kind, name), entry.split) != entry.split
    }
