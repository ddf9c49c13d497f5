"""Makes a new dataset from some of another's episodes. Names are kept and files are linked."""

import random
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np

from ocelot_data.curation.marks import EpisodeList
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import create
from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError


@dataclass(frozen=True)
class SubsetFilter:
    """Filters that an episode must all pass. `count` then samples from the episodes that remain."""

    labels: Collection[str] = ()
    drop_labels: Collection[str] = ()
    splits: Collection[str] = ()
    drop_splits: Collection[str] = ()
    keep: Sequence[Path] = ()
    """Files that list episodes. If any are given, an episode must be in at least one."""
    drop: Sequence[Path] = ()
    count: int | None = None
    seed: int = 0

    def takes_label(self, label: str) -> bool:
        return label in (self.labels or [label]) and label not in self.drop_labels

    def takes_split(self, split: str) -> bool:
        return split in (self.splits or [split]) and split not in self.drop_splits


@dataclass(frozen=True)
class SubsetCounts:
    kept: int
    dropped: int


def subset(dataset: Folder, output: Path, choice: SubsetFilter) -> SubsetCounts:
    if output.resolve().is_relative_to(dataset.root.resolve()):
        raise InputError(f"{output} is or lies inside {dataset.root}; name a new folder beside it")
    entries = dataset.entries()
    kept = _chosen(dataset, entries, choice)
    present = dataset.files()
    if missing := [entry.episode for entry in kept if entry.episode not in present]:
        raise InputError(
            f"{dataset.root} lacks the files of {len(missing):,} chosen episodes, {missing[0]} first; "
            "`dvc pull` them, or drop them"
        )
    sources = [_narrowed(source.moved(dataset.root, output), choice) for source in dataset.sources()]
    files = [(entry, dataset.path(entry.episode)) for entry in kept]
    # Extending a subset would regenerate the dropped episodes.
    create(output, dataset.features, files, sources, extensible=False)
    return SubsetCounts(len(kept), len(entries) - len(kept))


def _chosen(dataset: Folder, entries: list[Entry], choice: SubsetFilter) -> list[Entry]:
    held = sorted({entry.label for entry in entries})
    if unknown := {*choice.labels, *choice.drop_labels}.difference(held):
        raise InputError(f"{dataset.root} has no episode of {min(unknown)!r}; choose among {', '.join(held)}")
    if unknown := {*choice.splits, *choice.drop_splits}.difference(SPLITS):
        raise InputError(f"there is no split {min(unknown)!r}; choose among {', '.join(SPLITS)}")
    checksums = {entry.episode: entry.sha256 for entry in entries}

    def listed(paths: Sequence[Path]) -> set[str]:
        return {name for path in paths for name in EpisodeList(path, checksums).read()}

    names = (listed(choice.keep) if choice.keep else set(checksums)) - listed(choice.drop)
    left = [
        e
        for e in entries
        if e.episode in names and choice.takes_label(e.label) and choice.takes_split(e.split)
    ]
    if not left:
        raise InputError(f"no episode of {dataset.root} meets all of those conditions; leave one out")
    if choice.count is None:
        return left
    if not 0 < choice.count <= len(left):
        raise InputError(f"cannot draw {choice.count:,} episodes; give a --count from 1 to {len(left):,}")
    return draw(left, choice.count, choice.seed)


def draw(entries: Sequence[Entry], count: int, seed: int) -> list[Entry]:
    """Return a sample stratified by split and label. A larger sample with the same seed contains it.

    Whole scenes are sampled, to keep twins (episodes of one scene with different commands) together. A policy
    learns from them to use the command only if it sees both.
    """
    scenes: dict[str, list[Entry]] = defaultdict(list)
    for entry in entries:
        scenes[entry.scenario_id or entry.episode].append(entry)
    strata: dict[tuple[str, ...], list[list[Entry]]] = defaultdict(list)
    for scene in scenes.values():
        strata[scene[0].split, *sorted(entry.label for entry in scene)].append(scene)
    # Python keeps the sequence of `random()` the same in every version, but not that of `shuffle()`.
    chance = random.Random(seed).random
    queues = [sorted(stratum, key=lambda _: chance()) for stratum in strata.values()]
    drawn = set(islice((entry.episode for scene in _interleaved(queues) for entry in scene), count))
    return [entry for entry in entries if entry.episode in drawn]


def _interleaved(strata: list[list[list[Entry]]]) -> Iterator[list[Entry]]:
    """Yield all scenes, ordered to keep every split, label and stratum as near its share as possible."""
    holds = [
        Counter(kind for e in scenes[0] for kind in (("split", e.split), ("label", e.label), ("stratum", n)))
        for n, scenes in enumerate(strata)
    ]
    kinds = list(dict.fromkeys(chain.from_iterable(holds)))
    counts = np.array([[held[kind] for kind in kinds] for held in holds])
    sizes, left = np.array([len(scenes[0]) for scenes in strata]), np.array(list(map(len, strata)))
    excess = counts - np.outer(sizes, left @ counts / (left @ sizes))
    drift = np.zeros(len(kinds))
    while left.any():
        # Round, so that ties are broken the same way on every CPU.
        chosen = np.where(left > 0, np.square(drift + excess).sum(axis=1).round(6), np.inf).argmin()
        drift += excess[chosen]
        left[chosen] -= 1
        yield strata[chosen][left[chosen]]


def _narrowed(source: Source, choice: SubsetFilter) -> Source:
    """Remove excluded labels from the planned shares, so that the `label_share` gate does not expect them."""
    labels = list(filter(choice.takes_label, source.labels))
    shares = {label: share for label, share in source.label_shares.items() if label in labels}
    dropped = {label: "dropped by `ocelot subset`" for label in source.labels if label not in labels}
    return source.model_copy(
        update={
            "subset": True,
            "labels": labels,
            "label_shares": {label: share / sum(shares.values()) for label, share in shares.items()},
            "labels_left_out": source.labels_left_out | dropped,
        }
    )
