"""Whether anything stands in two splits."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ocelot_data.entry import Entry


def _ingredients(entry: Entry) -> Iterator[tuple[str, str]]:
    if entry.scenario_id:
        yield "scenario", entry.scenario_id
    yield from (("face", face) for face in entry.face_ids)
    yield from (("background", background) for background in entry.background_ids)


def leaks(entries: Sequence[Entry]) -> dict[str, str]:
    """The episodes that use a scenario, face or background outside the split that uses it most."""
    uses: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for entry in entries:
        for ingredient in _ingredients(entry):
            uses[ingredient][entry.split] += 1
    homes = {
        ingredient: splits.most_common(1)[0][0] for ingredient, splits in uses.items() if len(splits) > 1
    }
    return {
        entry.episode: f"{kind} {name} is in both {homes[kind, name]} and {entry.split}"
        for entry in (entries if homes else ())
        for kind, name in _ingredients(entry)
        if homes.get((kind, name), entry.split) != entry.split
    }
