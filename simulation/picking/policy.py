"""What drives the arm in an evaluation."""

import os
import pkgutil
from collections.abc import Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np

from ocelot.robot.checkpoint import Checkpoint
from ocelot.robot.checkpoint_folder import CheckpointFolder, require_lerobot
from ocelot_data.episode.features import Features
from ocelot_data.errors import InputError


@runtime_checkable
class ArmPolicy(Protocol):
    def reset(self, command: str) -> None: ...

    def act(self, frames: Mapping[str, np.ndarray], state: np.ndarray) -> np.ndarray:
        """Takes each camera's RGB frame by name, and the 23 values of the state. Returns 8 actions."""


def names_code(spec: str) -> bool:
    """Whether it is `module:name`. The text decides, not what is on the disk."""
    return ":" in spec and "/" not in spec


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
    if not names_code(spec):
        return Checkpoint(spec)
    try:
        found = pkgutil.resolve_name(spec)
        policy = found() if isinstance(found, type) or not isinstance(found, ArmPolicy) else found
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise InputError(f"cannot load policy `{spec}`: {error}; check the name and PYTHONPATH") from error
    if not isinstance(policy, ArmPolicy):
        raise InputError(
            f"`{spec}` is not a policy; give it the methods reset(command) and act(frames, state)"
        )
    return policy


def checked(action: Any) -> np.ndarray:
    if (shape := np.shape(action)) != (8,):
        raise InputError(f"the action has the shape {shape}; return 7 joint angles and the gripper's opening")
    return np.asarray(action)
