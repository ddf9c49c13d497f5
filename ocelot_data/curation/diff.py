"""Compares two datasets by their indexes and metadata."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from operator import attrgetter
from typing import Any, NamedTuple

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder, Metadata

_MATCH_KEYS: tuple[Callable[[Entry], Hashable], ...] = (
    attrgetter("sha256", "episode"),
    attrgetter("sha256"),
    attrgetter("scenario_id", "cmd"),
    attrgetter("episode"),
)
"""Keys for matching episodes between two datasets, most reliable first.

The name comes last, because a merge renumbers episodes.
"""
_ASPECTS = {
    "scenario_id": "scene",
    "cmd": "command",
    "label": "label",
    "split": "split",
    "frames": "length",
    "action_mean": "actions",
    "action_std": "actions",
}
_SOURCE_FIELDS = {"engine", "code_version", "asset_digest", "driver_digest"}


class Snapshot(NamedTuple):
    entries: list[Entry]
    metadata: Metadata

    @classmethod
    def of(cls, folder: Folder) -> "Snapshot":
        return cls(folder.entries(), folder.metadata())


@dataclass(frozen=True)
class Change:
    old: str
    new: str
    aspects: list[str]
    """What differs according to the index. If empty, only the frames or other stored values differ."""


@dataclass(frozen=True)
class Difference:
    added: list[str]
    removed: list[str]
    changed: list[Change]
    renamed: dict[str, str]
    """Maps old to new names, for files whose bytes are unchanged."""
    unchanged: int
    settings: dict[str, tuple[Any, Any]]
    statistics: dict[str, tuple[Any, Any]]

    def __bool__(self) -> bool:
        return any((self.added, self.removed, self.changed, self.renamed, self.settings, self.statistics))


def compare(old: Snapshot, new: Snapshot) -> Difference:
    pairs, removed, added = _paired(old.entries, new.entries)
    same = [(a.episode, b.episode) for a, b in pairs if a.sha256 == b.sha256 and not _aspects(a, b)]
    renamed = {was: now for was, now in same if was != now}
    changed = [
        Change(a.episode, b.episode, _aspects(a, b))
        for a, b in pairs
        if a.sha256 != b.sha256 or _aspects(a, b)
    ]
    return Difference(
        added=[entry.episode for entry in added],
        removed=[entry.episode for entry in removed],
        changed=sorted(changed, key=attrgetter("old")),
        renamed=renamed,
        unchanged=len(same) - len(renamed),
        settings=_differing(_settings(old.metadata), _settings(new.metadata)),
        statistics=_differing(_statistics(old.metadata), _statistics(new.metadata)),
    )


def files_not_matching_index(folder: Folder, entries: Sequence[Entry]) -> list[str]:
    """Return the episodes whose file is missing, or whose size differs from the index."""
    paths = ((entry, folder.path(entry.episode)) for entry in entries)
    return [e.episode for e, path in paths if not path.exists() or path.stat().st_size != e.bytes]


def _paired(
    old: Sequence[Entry], new: Sequence[Entry]
) -> tuple[list[tuple[Entry, Entry]], Sequence[Entry], Sequence[Entry]]:
    """Return the matched pairs, the unmatched old episodes and the unmatched new ones."""
    pairs = []
    for identity in _MATCH_KEYS:
        waiting: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for entry in new:
            waiting[identity(entry)].append(entry)
        found = [(entry, alike.popleft()) for entry in old if (alike := waiting.get(identity(entry)))]
        old_names, new_names = ({pair[side].episode for pair in found} for side in (0, 1))
        old = [entry for entry in old if entry.episode not in old_names]
        new = [entry for entry in new if entry.episode not in new_names]
        pairs += found
    return pairs, old, new


def _aspects(old: Entry, new: Entry) -> list[str]:
    # Compare by `repr`, so that a NaN in a faulty episode equals itself.
    differing = (
        word for name, word in _ASPECTS.items() if repr(getattr(old, name)) != repr(getattr(new, name))
    )
    return list(dict.fromkeys(differing))


def _flattened(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _settings(metadata: Metadata) -> dict[str, Any]:
    """Return the settings by dotted name. If merged runs disagree, the value is `{"by run": [values]}`."""
    runs = [dict(_flattened(s.model_dump(include=_SOURCE_FIELDS) | s.settings)) for s in metadata.sources]
    settings = {}
    for name in sorted({name for run in runs for name in run}):
        values = {repr(run.get(name)): run.get(name) for run in runs}
        settings[name] = (
            {"by run": [values[key] for key in sorted(values)]} if len(values) > 1 else runs[0].get(name)
        )
    return settings


def _statistics(metadata: Metadata) -> dict[str, Any]:
    figures = metadata.counts | metadata.statistics
    for name in ("action_mean", "action_std"):
        figures[name] = dict(zip(metadata.action.names, figures[name], strict=True))
    return dict(_flattened(figures))


def _differing(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, tuple[Any, Any]]:
    """Return (old, new) for each value that differs. A missing value is None."""

    def equal(a: Any, b: Any) -> bool:
        """Allow for rounding: summing the same episodes in another order changes the last bits."""
        return isclose(a, b, rel_tol=1e-12, abs_tol=1e-15) if type(a) is type(b) is float else a == b

    pairs = {name: (old.get(name), new.get(name)) for name in {**old, **new}}
    return {name: pair for name, pair in pairs.items() if not equal(*pair)}
