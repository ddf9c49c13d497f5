"""What every export does: choose episodes, read only sound ones, and appear whole or not at all."""

import io
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ocelot_data.atomic import new_folder
from ocelot_data.entry import Entry, describe
from ocelot_data.episode import DAMAGE, EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.folder import Folder
from ocelot_data.gates.inspection import disagreement, judge_frames
from ocelot_data.schema import SPLITS, Signals
from ocelot_data.splits import leaks

CAMERA = "head"


@dataclass(frozen=True)
class SoundEpisode:
    signals: Signals
    frames: list[np.ndarray]
    faults: dict[str, str]
    """By gate: those that the caller tolerates."""

    @property
    def fps(self) -> int:
        return round(1 / self.signals.timestamp[1])


def exportable(dataset: Path) -> Folder:
    if (folder := Folder(dataset)).plain_files():
        raise InputError(f"{dataset} holds plain episode files, which lack the state that an export needs")
    return folder


def select(folder: Folder, splits: Collection[str]) -> list[Entry]:
    """The episodes of some splits, or of all if none is named."""
    entries = folder.entries()
    for split in splits:
        if split not in SPLITS:
            raise InputError(f"there is no split {split!r}; choose among {', '.join(SPLITS)}")
        if all(entry.split != split for entry in entries):
            raise InputError(f"{folder.root} has no {split} episodes; collect more, or choose another split")
    if leaked := leaks(entries):
        raise InputError(f"the splits leak: {next(iter(leaked.values()))}; run `ocelot check {folder.root}`")
    return [entry for entry in entries if not splits or entry.split in splits]


def read_sound(folder: Folder, entry: Entry, tolerated: Collection[str] = ()) -> SoundEpisode:
    """Read a file once and put those very bytes through the checksum and the episode gates."""
    path = folder.path(entry.episode)

    def refusal(cause: object) -> InputError:
        return InputError(
            f"{entry.episode} is damaged, so nothing was exported: {cause}; "
            f"`ocelot check {folder.root}` lists every such episode"
        )

    try:
        content = path.read_bytes()
        with EpisodeFile(path, io.BytesIO(content)) as file:
            signals, frames = file.signals(), list(file.frames())
    except DAMAGE as error:
        raise refusal(error) from error
    if column := disagreement(describe(entry.episode, signals, content), entry):
        raise refusal(f"its {column} is not the one in the index")
    faults = judge_frames(signals, frames)
    if gate := next((gate for gate in faults if gate not in tolerated), None):
        raise refusal(f"it fails the {gate} gate ({faults[gate]})")
    return SoundEpisode(signals, frames, faults)


@contextmanager
def drafting(folder: Folder, output: Path) -> Iterator[Path]:
    """Yield a folder to fill, which becomes `output` if all goes well."""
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
