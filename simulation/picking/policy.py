"""The interface of an arm policy, and loading one for evaluation."""

import os
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ocelot.robot.checkpoint import Checkpoint
from ocelot.robot.checkpoint_folder import CheckpointFolder, require_lerobot
from ocelot.robot.own_policy import load_own_policy, names_module
from ocelot_data.episode.features import Features
from ocelot_data.errors import InputError


@runtime_checkable
class ArmPolicy(Protocol):
    def reset(self, command: str) -> None: ...

    def act(self, frames: Mapping[str, np.ndarray], state: np.ndarray) -> np.ndarray:
        """Map each camera's RGB frame and the 23 state values to 7 joint angles and a gripper opening."""


def require_checkpoint(spec: str, features: Features) -> None:
    if not os.path.isdir(os.path.expanduser(spec)):  # noqa: PTH111, PTH112  (Path's raise for a bad name)
        raise InputError(
            f"unknown policy `{spec}`; give oracle, a LeRobot checkpoint's folder or module:name"
        )
    assert features.state
    CheckpointFolder(spec).require_fit(
        features.cameras, len(features.state.names), len(features.action.names)
    )
    require_lerobot()


def load_policy(spec: str) -> ArmPolicy:
    """A LeRobot checkpoint, or `module:name`: a policy, or a class or function that makes one."""
    return load_own_policy(spec, ArmPolicy, "act(frames, state)") if names_module(spec) else Checkpoint(spec)


def checked(action: Any) -> np.ndarray:
    if (shape := np.shape(action)) != (8,):
        raise InputError(f"the action has the shape {shape}; return 7 joint angles and the gripper's opening")
    return np.asarray(action)
