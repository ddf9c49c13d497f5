"""An episode's row in a shard's journal and in a dataset's index."""

import hashlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ocelot_data.schema import PlainSignals, Signals

IDLE_RAD_S = 0.1
EPISODE_FILES = "episodes/[!.]*.h5"
"""Hidden files are no episodes: a Mac leaves a `._` file beside each one that it copies."""


class Entry(NamedTuple):
    episode: str
    """The file's stem."""
    split: str
    label: str
    cmd: str
    scenario_id: str
    face_ids: list[str]
    background_ids: list[str]
    fingerprint: str
    """Equal for two files that show the same run of the same scene under the same command."""
    sha256: str
    bytes: int
    frames: int
    target_frames: int
    idle_frames: int
    pan_vel_mean: float
    pan_vel_std: float
    tilt_vel_mean: float
    tilt_vel_std: float
    driver: str = ""
    """What moved the camera: a policy, or `oracle`. Empty if the index predates this column."""
    code_version: str = ""
    """Of the code that made the episode. The file does not hold it, so that equal episodes stay equal."""


def stem(number: int) -> str:
    return f"ep_{number:06d}"


def number(episode: str) -> int:
    return int(episode.removeprefix("ep_"))


def intact(path: Path, entry: Entry) -> bool:
    """Whether the file holds the bytes that its row describes."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == entry.sha256


def idle(action: np.ndarray) -> np.ndarray:
    return (np.abs(action) < IDLE_RAD_S).all(axis=1)


def describe(episode: str, signals: PlainSignals, content: bytes | memoryview) -> Entry:
    """The row for a file's content. What a plain file does not say is left empty."""
    sha256, action = hashlib.sha256(content).hexdigest(), signals.action.astype(float)
    known, fingerprint, targeted = {}, sha256, False
    if isinstance(signals, Signals):
        known, targeted = signals.metadata, signals.target >= 0
        run = f"{known['scenario_id']} {known.get('engine')} {signals.cmd}".encode()
        fingerprint = hashlib.sha256(run + signals.joint_pos.tobytes()).hexdigest()
    with np.errstate(invalid="ignore"):
        (pan_mean, tilt_mean), (pan_std, tilt_std) = action.mean(axis=0).tolist(), action.std(axis=0).tolist()
    return Entry(
        episode=episode,
        split=known.get("split", ""),
        label=known.get("label", ""),
        cmd=signals.cmd,
        scenario_id=known.get("scenario_id", ""),
        face_ids=known.get("face_ids", []),
        background_ids=known.get("background_ids", []),
        fingerprint=fingerprint[:32],
        sha256=sha256,
        bytes=len(content),
        frames=len(signals),
        target_frames=len(signals) * targeted,
        idle_frames=int(idle(action).sum()) * targeted,
        pan_vel_mean=pan_mean,
        pan_vel_std=pan_std,
        tilt_vel_mean=tilt_mean,
        tilt_vel_std=tilt_std,
        driver=known.get("driver", ""),
    )
