"""What steers the camera from pictures alone, on the robot and in simulation alike."""

import importlib
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from robot.errors import RobotError
from robot.rig import Pair


@runtime_checkable
class Policy(Protocol):
    """A policy may also set `view_size` (width, height), so that an engine draws no more than it uses."""

    def reset(self, command: str) -> None:
        """Forget what was seen and take a new language command."""

    def act(self, view: np.ndarray) -> Pair:
        """Pan and tilt velocities in rad/s for the camera's whole view: (480, 640, 3) uint8 RGB."""


def names_code(spec: str) -> bool:
    """Whether loading it imports and calls a user's module."""
    return ":" in spec and not spec.lower().endswith(".onnx")


def load_policy(spec: str) -> Policy:
    """`haar`, an ONNX file, or `module:name` for a policy or a class or function that makes one."""
    if spec == "haar":
        from robot.tracker import HaarTracker

        return HaarTracker()
    if spec.lower().endswith(".onnx"):
        from robot.onnx_policy import OnnxPolicy

        return OnnxPolicy(Path(spec))
    module, _, name = spec.partition(":")
    if not module or not name:
        raise RobotError(f"unknown policy `{spec}`; give oracle, haar, FILE.onnx or module:name")
    try:
        found = getattr(importlib.import_module(module), name)
        policy = found() if isinstance(found, type) or not isinstance(found, Policy) else found
    except (ImportError, AttributeError, TypeError) as error:
        raise RobotError(f"cannot load policy `{spec}`: {error}; check the name and PYTHONPATH") from error
    if not isinstance(policy, Policy):
        raise RobotError(f"`{spec}` is not a policy; give it the methods reset(command) and act(view)")
    return policy
