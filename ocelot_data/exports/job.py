"""Steps shared by all exports: selecting episodes, verifying them, and writing the output atomically."""

import io
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ocelot_data.atomic import new_folder
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.splits import leaks
from ocelot_data.episode.features import SPLITS
from ocelot_data.episode.file import DAMAGE, EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.gates.inspection import Inspector
from ocelot_data.gates.task_gates import TaskGates


@dataclass(frozen=True)
class VerifiedEpisode:
    signals: Signals
    frames: dict[str, list[np.ndarray]]
    """By camera."""
    faults: dict[str, str]
    """The message of each gate that failed but that the caller tolerates."""


def select(folder: Folder, splits: Collection[str]) -> list[Entry]:
    """Return the episodes of the given splits, or all episodes if none is given."""
    folder.metadata()  # Raises unless the folder is a complete dataset.
    entries = folder.entries()
    for split in splits:
        if split not in SPLITS:
            raise InputError(f"there is no split {split!r}; choose among {', '.join(SPLITS)}")
        if all(entry.split != split for entry in entries):
            raise InputError(f"{folder.root} has no {split} episodes; collect more, or choose another split")
    if leaked := leaks(entries, folder.features):
        raise InputError(f"the splits leak: {next(iter(leaked.values()))}; run `ocelot check {folder.root}`")
    return [entry for entry in entries if not splits or entry.split in splits]


def read_verified(
    folder: Folder, gates: TaskGates, entry: Entry, tolerated: Collection[str] = ()
) -> VerifiedEpisode:
    """Read an episode once, and verify those same bytes against the index and the episode gates."""
    path, inspector = folder.path(entry.episode), Inspector(folder.features, gates)

    def refusal(cause: object) -> InputError:
        return InputError(
            f"{entry.episode} is damaged, so nothing was exported: {cause}; "
            f"`ocelot check {folder.root}` lists every such episode"
        )

    try:
        content = path.read_bytes()
        with EpisodeFile(path, folder.features, io.BytesIO(content)) as file:
            signals, frames = file.signals(), file.frames()
    except DAMAGE as error:
        raise refusal(error) from error
    if column := inspector.disagreement(inspector.describe(entry.episode, signals, content), entry):
        raise refusal(f"its {column} is not the one in the index")
    faults = inspector.judge_frames(signals, frames)
    if gate := next((gate for gate in faults if gate not in tolerated), None):
        raise refusal(f"it fails the {gate} gate ({faults[gate]})")
    return VerifiedEpisode(signals, frames, faults)


@contextmanager
def export_folder(folder: Folder, output: Path) -> Iterator[Path]:
    """Yield a temporary folder that is renamed to `output` on success."""
    if output.resolve().is_relative_to(folder.root.resolve()):
        raise InputError(f"{output} lies inside the dataset; export into a folder beside it")
    try:
        with new_folder(output) as draft:
            yield draft
    except OSError as error:
        raise InputError(f"cannot write {output} ({error.strerror}); nothing was exported") from error


def write_json(path: Path, content: Any) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content, indent=2, allow_nan=False) + "\n", encoding="utf-8")
