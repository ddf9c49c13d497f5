"""Running the per-episode gates on one episode."""

import io
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocelot_data.dataset.entry import Entry, columns, describe
from ocelot_data.episode.features import Features
from ocelot_data.episode.file import DAMAGE, EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import Pictures
from ocelot_data.gates.tally import action_histograms, histograms_size
from ocelot_data.gates.task_gates import TaskGates

GENERAL_RULES = {
    "files": "every file opens and matches its checksum and the schema",
    "finite": "all values are finite",
    "blank": "no frame is blank",
}


@dataclass(frozen=True)
class Inspection:
    entry: Entry | None
    """The index row computed from the file, or None if the file could not be read."""
    faults: dict[str, str]
    """The cause of each failure, by gate name."""
    tally: np.ndarray


@dataclass(frozen=True)
class Inspector:
    """Inspects the episodes of one dataset."""

    features: Features
    gates: TaskGates
    file_type: type[EpisodeFile] = EpisodeFile

    @property
    def tally_size(self) -> int:
        return histograms_size(self.features) + self.gates.tally_size

    def inspect(self, job: tuple[Path, Entry | None]) -> Inspection:
        """Takes a file, and its row in the index if there is an index."""
        path, indexed = job
        try:
            content = path.read_bytes()
            with self.file_type(path, self.features, io.BytesIO(content)) as file:
                signals = file.signals()
                faults = self.judge(
                    signals, {name: Pictures.of_stored(c) for name, c in file.cameras.items()}
                )
            entry = self.describe(path.stem, signals, content)
        except DAMAGE as error:
            cause = "the file is missing" if isinstance(error, FileNotFoundError) else f"{error}"
            return Inspection(None, {"files": cause}, np.zeros(self.tally_size, np.int32))
        if indexed and (column := self.disagreement(entry, indexed)):
            faults["files"] = f"its {column} is not the one in the index"
        return Inspection(entry, faults, self.tally(signals))

    def describe(self, episode: str, signals: Signals, content: bytes | memoryview) -> Entry:
        counts = self.gates.frame_counts(signals) or [0] * len(self.features.frame_counts)
        return describe(episode, signals, content, counts)

    def tally(self, signals: Signals) -> np.ndarray:
        return np.concatenate([action_histograms(signals), self.gates.tally(signals)]).astype(np.int32)

    def judge(self, signals: Signals, pictures: Mapping[str, Pictures]) -> dict[str, str]:
        """The episode's faults, by gate."""
        found = {"finite": _not_finite(signals), "blank": _blank(pictures)}
        if not found["finite"]:
            found |= self.gates.faults(signals, None if found["blank"] else pictures)
        return {gate: fault for gate, fault in found.items() if fault}

    def judge_frames(self, signals: Signals, frames: Mapping[str, list[np.ndarray]]) -> dict[str, str]:
        """Like `judge`, but takes each camera's decoded frames."""
        return self.judge(signals, {name: Pictures.of_frames(some) for name, some in frames.items()})

    def disagreement(self, found: Entry, indexed: Entry) -> str | None:
        """The first column in which the row computed from a file differs from the index, or None."""
        if found.sha256 != indexed.sha256:
            return "checksum"
        for column, ours, theirs in zip(columns(self.features), found.flat(), indexed.flat(), strict=True):
            if column in Entry._field_defaults and not (ours and theirs):
                continue
            if ours != theirs and not (isinstance(ours, float) and np.isclose(ours, theirs, equal_nan=True)):
                return column
        return None


def _not_finite(episode: Signals) -> str | None:
    for name, values in episode.arrays.items():
        if not np.isfinite(values).all():
            return f"`{name}` holds NaN or infinity"
    return None


def _blank(pictures: Mapping[str, Pictures]) -> str | None:
    for camera, seen in pictures.items():
        if (step := seen.first_blank()) is not None:
            return f"frame {step} of {camera} is blank" if len(pictures) > 1 else f"frame {step} is blank"
    return None
