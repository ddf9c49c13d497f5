"""Reading one episode file from the disk and putting it through every episode gate."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import cast

import numpy as np

from ocelot_data import codec, labels
from ocelot_data.entry import Entry, describe
from ocelot_data.episode import DAMAGE, EpisodeFile
from ocelot_data.gates import episode_gates, picture_gates
from ocelot_data.gates.picture_gates import FrameReader
from ocelot_data.schema import PlainSignals, Signals
from ocelot_data.statistics import TALLY_SIZE, tally


@dataclass(frozen=True)
class Inspection:
    entry: Entry | None
    """As read from the file; None if it could not be read."""
    faults: dict[str, str]
    """By gate."""
    tally: np.ndarray


def inspect(job: tuple[Path, Entry | None]) -> Inspection:
    """Takes a file and its row in the index. A file with no row is held only to what plain files have."""
    path, indexed = job
    try:
        content = path.read_bytes()
        with EpisodeFile(path, io.BytesIO(content)) as file:
            signals = file.signals() if indexed else file.plain_signals()
            faults = judge(signals, file.thumbnails(), file.grey)
        entry = describe(path.stem, signals, content)
    except DAMAGE as error:
        cause = "the file is missing" if isinstance(error, FileNotFoundError) else f"{error}"
        return Inspection(None, {"files": cause}, np.zeros(TALLY_SIZE, np.int32))
    if indexed and (column := disagreement(entry, indexed)):
        faults["files"] = f"its {column} is not the one in the index"
    return Inspection(entry, faults, tally(signals))


def judge(signals: PlainSignals, thumbnails: list[np.ndarray], grey: FrameReader) -> dict[str, str]:
    """The episode's faults, by gate."""
    found = {"finite": episode_gates.not_finite(signals), "blank": picture_gates.blank(thumbnails)}
    if isinstance(signals, Signals) and not found["finite"]:
        found |= {
            "frozen": picture_gates.frozen(signals, thumbnails),
            "calibration": episode_gates.miscalibrated(signals),
            "actions": episode_gates.wrong_action(signals),
            "labels": labels.untrue(signals),
            "in_view": labels.unseen(signals),
        }
        # These compare the pixels with the calibration, so they can add nothing once either is at fault.
        if not (found["blank"] or found["frozen"] or found["calibration"]):
            found["motion"] = picture_gates.misaligned(signals, thumbnails, grey)
            found["target"] = None if found["in_view"] else picture_gates.target_missing(signals, grey)
    return {gate: fault for gate, fault in found.items() if fault}


def judge_frames(signals: PlainSignals, frames: list[np.ndarray]) -> dict[str, str]:
    """The same, of frames that are already decoded."""
    greys = list(map(codec.grey, frames))
    return judge(signals, list(map(codec.thumbnail, greys)), greys.__getitem__)


def disagreement(found: Entry, indexed: Entry) -> str | None:
    if found.sha256 != indexed.sha256:
        return "checksum"
    for column, ours, theirs in zip(Entry._fields, found, indexed, strict=True):
        if column in Entry._field_defaults and not (ours and theirs):
            continue
        if ours != theirs and not (
            isinstance(ours, float) and np.isclose(ours, cast(float, theirs), equal_nan=True)
        ):
            return column
    return None
