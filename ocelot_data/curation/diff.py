"""How two datasets differ, by their indexes and metadata."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isclose
from operator import attrgetter
from typing import Any, NamedTuple

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder, Metadata

_IDENTITIES: tuple[Callable[[Entry], Hashable], ...] = (
    attrgetter("sha256", "episode"),
    attrgetter("sha256"),
    attrgetter("scenario_id", "cmd"),
    attrgetter("episode"),
)
"""What makes an episode of one dataset the counterpart of one in the other, best evidence first.

A merge renumbers episodes, so the name counts last.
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
    """What the index shows to differ. With none, it is only the pictures or other stored values."""


@dataclass(frozen=True)
class Difference:
    added: list[str]
    removed: list[str]
    changed: list[Change]
    renamed: dict[str, str]
    """The same bytes under another name: the new name by the old."""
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


def unlike_the_index(folder: Folder, entries: Sequence[Entry]) -> list[str]:
    """The episodes whose file is missing or of another size, which shows without reading one."""
    paths = ((entry, folder.path(entry.episode)) for entry in entries)
    return [e.episode for e, path in paths if not path.exists() or path.stat().st_size != e.bytes]


def _paired(
    old: Sequence[Entry], new: Sequence[Entry]
) -> tuple[list[tuple[Entry, Entry]], Sequence[Entry], Sequence[Entry]]:
    """The counterparts, and the episodes of each side that have none."""
    pairs = []
    for identity in _IDENTITIES:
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
    # By `repr`, so that the NaN of a faulty episode equals itself.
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
    """By dotted name. Where the runs of a merge disagree, `{"by run": [each distinct value]}`."""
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
    """None stands for a value that one side lacks."""

    def equal(a: Any, b: Any) -> bool:
        """A sum over the same episodes in another order rounds otherwise."""
        return isclose(a, b, rel_tol=1e-12, abs_tol=1e-15) if type(a) is type(b) is float else a == b

    pairs = {name: (old.get(name), new.get(name)) for name in {**old, **new}}
    return {name: pair for name, pair in pairs.items() if not equal(*pair)}
