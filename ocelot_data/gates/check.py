"""Running every gate over a dataset."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.statistics import summarise
from ocelot_data.gates import dataset_gates
from ocelot_data.gates.inspection import GENERAL_RULES, Inspection, Inspector
from ocelot_data.gates.memory import PassedFiles
from ocelot_data.gates.tally import Tally
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.gates.verdict import Gate, Verdict
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched

_SERIAL_FRAMES = 3000
"""Up to this many frames, starting worker processes takes more time than it saves."""

_File = tuple[Path, Entry | None]


def check(
    folder: Folder,
    task: TaskGates,
    workers: int = 1,
    memory: PassedFiles | None = None,
    progress: Progress = unwatched,
) -> Verdict:
    """Run all gates on a dataset. Files that `memory` records as passed are not read again."""
    episodes, features, applying = folder.episodes(), folder.features, folder.gates_that_apply
    inspector = Inspector(features, task if applying is None else TaskGates(), folder.file_type)
    jobs = [(folder.path(name), entry) for name, entry in episodes.items()]
    rules = {**GENERAL_RULES, **task.rules}
    offenders: dict[str, dict[str, str]] = {name: {} for name in rules}
    entries, counts = [], np.zeros(inspector.tally_size, np.int64)
    inspections = progress(_inspect(inspector, jobs, workers, memory), len(jobs))
    for (episode, indexed), inspection in zip(episodes.items(), inspections, strict=True):
        for name, fault in inspection.faults.items():
            offenders[name][episode] = fault
        if inspection.entry:
            # Reuse the index's row if it matches, so that a large index is not held in memory twice.
            entries.append(indexed if indexed and not inspection.faults else inspection.entry)
        counts += inspection.tally
    offenders["files"] |= dict.fromkeys(
        sorted(folder.files() - episodes.keys()), "the file is not in the index"
    )

    statistics = summarise(entries, features)
    tally = Tally(features, np.pad(counts, (0, task.tally_size - inspector.gates.tally_size)))
    balance = [
        dataset_gates.label_share(statistics, folder.planned_labels()),
        *task.balance(statistics, tally),
    ]
    if any(source.subset for source in folder.sources()):
        # Balance gates check a run against its plan. They do not apply to a subset that a user chose.
        balance = [replace(g, status="not enforced") if g.status == "failed" else g for g in balance]
    gates = [
        *(Gate.faultless(name, rule, offenders[name]) for name, rule in rules.items()),
        dataset_gates.duplicates(entries),
        dataset_gates.splits(folder, list(episodes), entries),
        *task.across(entries),
        *balance,
    ]
    if applying is not None:
        gates = [
            replace(g, rule=applying[g.name] or g.rule)
            if g.name in applying
            else Gate(g.name, g.rule, "not run")
            for g in gates
        ]
    return Verdict(gates, statistics, tally, entries)


def _inspect(
    inspector: Inspector, jobs: list[_File], workers: int, memory: PassedFiles | None
) -> Iterator[Inspection]:
    keys = [memory.key(*job) if memory else b"" for job in jobs]
    known = [
        memory.recall(key, entry) if memory else None for key, (_, entry) in zip(keys, jobs, strict=True)
    ]
    unknown = [job for job, inspection in zip(jobs, known, strict=True) if not inspection]
    frames = sum(entry.frames if entry else 150 for _, entry in unknown)
    fresh = in_parallel(inspector.inspect, unknown, workers if frames > _SERIAL_FRAMES else 1)
    for key, recalled in zip(keys, known, strict=True):
        inspection = recalled or next(fresh)
        if memory:
            memory.keep(key, inspection)
        yield inspection
    if memory:
        memory.forget_the_rest()
