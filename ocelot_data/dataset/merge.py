"""Merging shards and datasets into one dataset. Episode files are hard-linked, not re-encoded."""

import errno
import os
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ocelot_data.atomic import DRAFT_SUFFIX, atomically, new_folder
from ocelot_data.dataset.entry import Entry, number, stem
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index
from ocelot_data.dataset.shard import Shard
from ocelot_data.dataset.source import Source, differences
from ocelot_data.dataset.splits import leaks
from ocelot_data.episode.features import SPLITS, Features
from ocelot_data.errors import InputError


@dataclass
class _Run:
    """A dataset, or all the shards of one run."""

    name: Path
    features: Features
    sources: list[Source]
    planned: list[str]
    """The episodes that it should hold, in order."""
    episodes: dict[str, tuple[Entry, Path]]
    extensible: bool


@dataclass(frozen=True)
class Merged:
    episodes: int
    duplicates: int


def link(source: Path, target: Path) -> None:
    """Hard-link a file. Copy it instead across file systems, or where links are not supported."""
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno not in (errno.EXDEV, errno.EPERM, errno.ENOTSUP):
            raise
        shutil.copy2(source, target)


def absorb(dataset: Folder, shard: Shard) -> None:
    """Create or extend a dataset from a run's shard. Safe to call again after an interruption."""
    plan = shard.plan()
    fresh = [entry for entry in shard.entries() if number(entry.episode) < plan.episodes]
    files = [(entry, shard.path(entry.episode)) for entry in fresh]
    if not dataset.exists():
        create(dataset.root, plan.features, files, shard.sources(fresh), extensible=True)
    elif fresh or not all(dataset.split_list(split).exists() for split in SPLITS):
        _extend(dataset, files, shard.sources(fresh))
    shard.discard(fresh)


def _extend(dataset: Folder, files: list[tuple[Entry, Path]], sources: list[Source]) -> None:
    (dataset.root / "episodes").mkdir(exist_ok=True)
    for old_draft in dataset.root.rglob(f".*{DRAFT_SUFFIX}"):
        old_draft.unlink()
    for entry, path in files:
        with atomically(dataset.path(entry.episode)) as draft:
            link(path, draft)
    entries = {entry.episode: entry for entry in (*dataset.entries(), *(entry for entry, _ in files))}
    sources = _distinct([*dataset.metadata().sources, *sources])
    write_index(
        dataset, dataset.features, [entries[stem(n)] for n in range(len(entries))], sources, extensible=True
    )


def merge(output: Path, inputs: Sequence[Path]) -> Merged:
    """Create a dataset from the inputs' episodes, renumbered in order and without duplicates."""
    if holder := next((path for path in inputs if output.resolve().is_relative_to(path.resolve())), None):
        raise InputError(f"{output} lies inside the input {holder}; merge into a folder beside it")
    runs = _runs(inputs, output)
    kept: dict[str, tuple[Entry, Path]] = {}
    for run in runs:
        _require_compatible(runs[0], run)
        for name in run.planned:
            entry, path = run.episodes[name]
            kept.setdefault(entry.fingerprint, (entry._replace(episode=stem(len(kept))), path))
    if leaked := leaks([entry for entry, _ in kept.values()], runs[0].features):
        cause = next(iter(leaked.values()))
        raise InputError(f"the merged splits would leak: {cause}; collect the inputs from one asset library")
    sources = _distinct(source for run in runs for source in run.sources)
    create(
        output,
        runs[0].features,
        list(kept.values()),
        sources,
        extensible=len(runs) == 1 and runs[0].extensible,
    )
    return Merged(len(kept), sum(len(run.planned) for run in runs) - len(kept))


def create(
    root: Path, features: Features, files: list[tuple[Entry, Path]], sources: list[Source], extensible: bool
) -> None:
    """Create a dataset by linking each file under the episode name in its row."""
    with new_folder(root) as draft:
        folder = Folder(draft)
        (draft / "episodes").mkdir()
        for entry, path in files:
            link(path, folder.path(entry.episode))
        write_index(folder, features, [entry for entry, _ in files], sources, extensible)


def _distinct(sources: Iterable[Source]) -> list[Source]:
    return list({source.model_dump_json(): source for source in sources}.values())


def _runs(inputs: Sequence[Path], output: Path) -> list[_Run]:
    runs: list[_Run] = []
    of_shards: list[tuple[Source, _Run]] = []
    for path in inputs:
        if not (shard := Shard(path)).exists():
            runs.append(_dataset_run(Folder(path), output))
            continue
        plan, entries = shard.plan(), shard.entries()
        run = next((run for source, run in of_shards if not source.differences(plan.source)), None)
        if run is None:
            run = _Run(path, plan.features, [], [], {}, extensible=True)
            of_shards.append((plan.source, run))
            runs.append(run)
        run.sources += [source.moved(path, output) for source in shard.sources(entries)]
        run.planned += map(stem, range(len(run.planned), plan.episodes))
        run.episodes |= {entry.episode: (entry, shard.path(entry.episode)) for entry in entries}
    for run in runs:
        if missing := [name for name in run.planned if name not in run.episodes]:
            raise InputError(
                f"{len(missing)} of the {len(run.planned)} episodes of {run.name}'s run are missing, "
                f"{missing[0]} first; name every shard, run unfinished ones again, or `dvc pull`"
            )
    return runs


def _dataset_run(dataset: Folder, output: Path) -> _Run:
    metadata, entries = dataset.metadata(), dataset.entries()
    files = {
        entry.episode: (entry, path) for entry in entries if (path := dataset.path(entry.episode)).exists()
    }
    sources = [source.moved(dataset.root, output) for source in metadata.sources]
    names = [entry.episode for entry in entries]
    return _Run(dataset.root, dataset.features, sources, names, files, metadata.settings is not None)


def _require_compatible(first: _Run, run: _Run) -> None:
    """Require the same task, rig, frame encoding, `must_agree` settings and features in both runs."""
    settings = "frames", *first.features.must_agree
    for described in (
        lambda r: {"task": r.features.task},
        lambda r: {"rig": r.features.rig} | {name: r.sources[0].settings.get(name) for name in settings},
        lambda r: r.features.model_dump(mode="json"),
    ):
        if differing := list(differences(described(run), described(first))):
            raise InputError(
                f"{run.name} differs from {first.name} in {', '.join(differing)}; collect both alike"
            )
