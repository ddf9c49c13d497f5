"""What an episode holds besides its frames."""

from dataclasses import dataclass
from typing import Any

import numpy as np

SCHEMA_VERSION = 1
REVISION = 2
"""Of what labels promise, within one schema. An episode's metadata gives its own; without one it is 1."""
SPLITS = ("train", "val", "test")
METADATA_KEYS = ("scenario_id", "label", "split", "seed", "engine", "face_ids", "background_ids", "scenario")

ARRAYS: dict[str, tuple[tuple[str | int, ...], str]] = {
    "pan_vel": (("N",), "float32"),
    "tilt_vel": (("N",), "float32"),
    "timestamp": (("N",), "float64"),
    "joint_pos": (("N", 2), "float32"),
    "executed_vel": (("N", 2), "float32"),
    "feedforward": (("N", 2), "float32"),
    "perturbed": (("N",), "bool"),
    "face_pos": (("N", "F", 3), "float32"),
    "face_px": (("N", "F", 2), "float32"),
    "face_box": (("N", "F", 4), "float32"),
    "intrinsics": ((3, 3), "float64"),
    "extrinsics": (("N", 4, 4), "float64"),
}
"""Shape and type of each array, for N frames and F faces."""


@dataclass(frozen=True)
class PlainSignals:
    """What every episode file holds besides its frames, even one from an earlier collector."""

    cmd: str
    metadata: dict[str, Any]
    pan_vel: np.ndarray
    tilt_vel: np.ndarray

    def __len__(self) -> int:
        return len(self.pan_vel)

    @property
    def action(self) -> np.ndarray:
        """(N, 2): the oracle's pan and tilt velocities."""
        return np.stack([self.pan_vel, self.tilt_vel], axis=1)


@dataclass(frozen=True)
class Signals(PlainSignals):
    """An episode without its frames. docs/dataset.md gives the meaning of each field."""

    target: int
    timestamp: np.ndarray
    joint_pos: np.ndarray
    executed_vel: np.ndarray
    feedforward: np.ndarray
    perturbed: np.ndarray
    face_pos: np.ndarray
    face_px: np.ndarray
    face_box: np.ndarray
    intrinsics: np.ndarray
    extrinsics: np.ndarray
