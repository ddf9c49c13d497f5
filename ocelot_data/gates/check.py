"""Running every gate over a dataset."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ocelot_data.entry import EPISODE_FILES, Entry
from ocelot_data.folder import Folder
from ocelot_data.gates import dataset_gates
from ocelot_data.gates.inspection import Inspection, inspect
from ocelot_data.gates.memory import Memory
from ocelot_data.gates.verdict import Gate, Verdict
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched
from ocelot_data.schema import SPLITS
from ocelot_data.statistics import TALLY_SIZE, Tally, summarise

EPISODE_RULES = {
    "files": "every file opens and matches its checksum and the schema",
    "finite": "all values are finite",
    "blank": "no frame is blank",
    "frozen": "no frame is frozen while the camera moves",
    "motion": "the picture shifts as the joints turn",
    "target": "the target is visible in its box",
    "calibration": "calibration is valid and reprojects face_pos onto face_px",
    "actions": "each action is the oracle's for the stored state",
    "labels": "each label and command is true of its episode",
    "in_view": "the target is in view and not hidden",
}
_FOR_PLAIN_FILES = {"files", "finite", "blank", "duplicates", "action_std"}
_SERIAL_FRAMES = 3000
"""Up to here, starting processes costs more than it saves."""

Job = tuple[Path, Entry | None]


def check(
    dataset: Path | str,
    workers: int = 1,
    memory: Memory | None = None,
    progress: Progress = unwatched,
) -> Verdict:
    """Read every episode from the disk, but for those that `memory` knows, and judge the dataset."""
    folder = Folder(dataset)
    plain = folder.plain_files()
    jobs: list[Job] = [(path, None) for path in plain] or [
        (folder.path(e.episode), e) for e in folder.entries(strict=False)
    ]
    offenders: dict[str, dict[str, str]] = {name: {} for name in EPISODE_RULES}
    entries, counts = [], np.zeros(TALLY_SIZE, np.int64)
    inspections = progress(_inspect(jobs, workers, memory), len(jobs))
    for (path, indexed), inspection in zip(jobs, inspections, strict=True):
        for name, fault in inspection.faults.items():
            offenders[name][path.stem] = fault
        if inspection.entry:
            # The index's own row where they agree, so that a large dataset is held in memory once.
            entries.append(indexed if indexed and not inspection.faults else inspection.entry)
        counts += inspection.tally
    episodes = [path.stem for path, _ in jobs]
    strays = {path.stem for path in folder.root.glob(EPISODE_FILES)}.difference(episodes)
    offenders["files"] |= dict.fromkeys(sorted(strays), "the file is not in the index")

    statistics, tally = summarise(entries), Tally(counts)
    gates = [
        *(dataset_gates.faultless(name, rule, offenders[name]) for name, rule in EPISODE_RULES.items()),
        dataset_gates.duplicates(entries),
        dataset_gates.splits(folder, episodes, entries),
        dataset_gates.label_share(statistics, [] if plain else folder.metadata().labels),
        dataset_gates.action_std(statistics),
        dataset_gates.idle(statistics),
        dataset_gates.coverage(statistics, tally),
    ]
    if plain:
        gates = [_on_plain_files(gate, any(map(folder.listed, SPLITS))) for gate in gates]
    return Verdict(gates, statistics, tally, entries)


def _on_plain_files(gate: Gate, has_split_lists: bool) -> Gate:
    if gate.name == "files":
        return dataset_gates.faultless(
            "files", "every file opens (plain files have no checksum)", gate.offenders
        )
    if gate.name == "splits" and has_split_lists:
        return dataset_gates.faultless(
            "splits", "splits cover all episodes (leaks are unknown)", gate.offenders
        )
    return gate if gate.name in _FOR_PLAIN_FILES else Gate(gate.name, gate.rule, "not run")


def _inspect(jobs: list[Job], workers: int, memory: Memory | None) -> Iterator[Inspection]:
    keys = [memory.key(*job) if memory else b"" for job in jobs]
    known = [
        memory.recall(key, entry) if memory else None for key, (_, entry) in zip(keys, jobs, strict=True)
    ]
    unknown = [job for job, inspection in zip(jobs, known, strict=True) if not inspection]
    frames = sum(entry.frames if entry else 150 for _, entry in unknown)
    fresh = in_parallel(inspect, unknown, workers if frames > _SERIAL_FRAMES else 1)
    for key, recalled in zip(keys, known, strict=True):
        inspection = recalled or next(fresh)
        if memory:
            memory.keep(key, inspection)
        yield inspection
    if memory:
        memory.forget_the_rest()
