"""An episode's row in a shard's journal and in a dataset's index."""

import hashlib
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocelot_data.episode.features import Features
from ocelot_data.episode.signals import Signals

EPISODE_FILES = "episodes/[!.]*.h5"
"""Skips hidden files, because macOS leaves a `._` file beside each file that it copies."""


class Entry(NamedTuple):
    episode: str
    """The file's stem."""
    split: str
    label: str
    cmd: str
    scenario_id: str
    split_keys: list[list[str]]
    """The items of each of `Features.split_keys`."""
    fingerprint: str
    """Equal for two files that show the same run of the same scene under the same command."""
    sha256: str
    bytes: int
    frames: int
    frame_counts: list[int]
    """In the order of `Features.frame_counts`."""
    action_mean: list[float]
    action_std: list[float]
    driver: str = ""
    """What moved the robot: a policy, or `oracle`. Empty if the index predates this column."""
    code_version: str = ""
    """The version that made the episode. It is kept out of the file, so equal episodes have equal bytes."""

    def flat(self) -> list[Any]:
        """The row as a flat list, in the order of `columns`."""
        moments = chain.from_iterable(zip(self.action_mean, self.action_std, strict=True))
        return [*self[:5], *self.split_keys, *self[6:10], *self.frame_counts, *moments, *self[-2:]]

    @classmethod
    def from_flat(cls, features: Features, values: Sequence[Any]) -> "Entry":
        keys = 5 + len(features.split_keys)
        counts = keys + 4 + len(features.frame_counts)
        end = counts + 2 * len(features.action.names)
        moments = list(values[counts:end:2]), list(values[counts + 1 : end : 2])
        head = *values[:5], list(values[5:keys]), *values[keys : keys + 4], list(values[keys + 4 : counts])
        return cls(*head, *moments, *values[end:])  # type: ignore[call-arg, arg-type]


def columns(features: Features) -> dict[str, Any]:
    """The index's columns, with their Python types."""
    moments = (f"{name}_{moment}" for name in features.action.names for moment in ("mean", "std"))
    return (
        dict.fromkeys(("episode", "split", "label", "cmd", "scenario_id"), str)
        | dict.fromkeys(features.split_keys, list)
        | dict.fromkeys(("fingerprint", "sha256"), str)
        | dict.fromkeys(("bytes", "frames", *features.frame_counts), int)
        | dict.fromkeys(moments, float)
        | dict.fromkeys(("driver", "code_version"), str)
    )


def stem(number: int) -> str:
    return f"ep_{number:06d}"


def number(episode: str) -> int:
    return int(episode.removeprefix("ep_"))


def intact(path: Path, entry: Entry) -> bool:
    """Whether the file matches the checksum in its index row."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == entry.sha256


def fingerprint(signals: Signals) -> str:
    """A hash of the scene, engine, command and trajectory. Empty if the episode has no scenario id."""
    if not (scene := signals.facts.get("scenario_id")):
        return ""
    run = f"{scene} {signals.facts.get('engine')} {signals.cmd}".encode()
    path = signals.column(signals.features.state or signals.features.action)
    return hashlib.sha256(run + path.tobytes()).hexdigest()[:32]


def describe(episode: str, signals: Signals, content: bytes | memoryview, frame_counts: list[int]) -> Entry:
    """Build an episode's index row. Fields that its metadata lacks are left empty."""
    facts, sha256, action = signals.facts, hashlib.sha256(content).hexdigest(), signals.action.astype(float)
    with np.errstate(invalid="ignore"):
        mean, std = action.mean(axis=0).tolist(), action.std(axis=0).tolist()
    return Entry(
        episode=episode,
        split=facts.get("split", ""),
        label=facts.get("label", ""),
        cmd=signals.cmd,
        scenario_id=facts.get("scenario_id", ""),
        split_keys=[list(facts[key]) for key in signals.features.split_keys],
        fingerprint=fingerprint(signals) or sha256[:32],
        sha256=sha256,
        bytes=len(content),
        frames=len(signals),
        frame_counts=frame_counts,
        action_mean=mean,
        action_std=std,
        driver=facts.get("driver", ""),
    )
