"""The policy interface, and loading a policy from its spec. Used on the robot and in simulation."""

import hashlib
import os
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np

from ocelot.robot.checkpoint_folder import CheckpointFolder, require_lerobot
from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.own_policy import load_own_policy, names_module
from ocelot.robot.policies.lerobot_policy import LeRobotPolicy, fitting_checkpoint
from ocelot.robot.policies.yunet_model import detector_file
from ocelot.robot.rig import Pair, Rig


@runtime_checkable
class Policy(Protocol):
    """A policy may also set `view_size` (width, height), so that an engine draws no more than it uses."""

    def reset(self, command: str) -> None:
        """Forget what was seen and take a new language command."""

    def act(self, view: np.ndarray) -> Pair | np.ndarray:
        """Pan and tilt velocities in rad/s for the camera's whole view: (height, width, 3) uint8 RGB.

        It may return a chunk of them, (steps, 2). With a parameter `joint_pos`, it is given the joint angles.
        """


def _detector(spec: str) -> str | None:
    """Return FILE for `yunet:FILE`, `yunet` for `yunet`, and None for any other policy."""
    name, colon, file = spec.partition(":")
    if name.lower() != "yunet":
        return None
    return file if colon else name


def model_file(spec: str) -> Path | None:
    """The ONNX file that a policy reads, if any. For `yunet` that may take a download."""
    if (detector := _detector(spec)) is not None:
        return detector_file(detector)
    return Path(spec) if spec.lower().endswith(".onnx") else None


def names_code(spec: str) -> bool:
    """Whether loading it imports and calls a user's module."""
    return names_module(spec) and _detector(spec) is None and not spec.lower().endswith(".onnx")


def names_checkpoint(spec: str) -> bool:
    """Whether `spec` is treated as a LeRobot checkpoint's folder. The file system is not consulted."""
    built_in = spec in ("oracle", "haar") or _detector(spec) is not None
    return not (built_in or names_code(spec) or spec.lower().endswith(".onnx"))


def _unknown(spec: str) -> RobotError:
    return RobotError(
        f"unknown policy `{spec}`; give oracle, haar, yunet, FILE.onnx, module:name, "
        "or a LeRobot checkpoint's folder that exists"
    )


def _checkpoint_path(spec: str) -> Path:
    # Unlike Path's methods, these raise nothing for an unknown user or a name that is too long.
    if not os.path.isdir(path := os.path.expanduser(spec)):  # noqa: PTH111, PTH112
        raise _unknown(spec)
    return Path(path)


def weights_digest(spec: str) -> str:
    """Return the checksum of a policy's model, or an empty string if it has none."""
    if names_checkpoint(spec):
        return CheckpointFolder(_checkpoint_path(spec)).digest()
    file = model_file(spec)
    return hashlib.sha256(file.read_bytes()).hexdigest() if file and file.is_file() else ""


def require_policy(spec: str, rig: Rig) -> None:
    """Raise the errors that `load_policy` would. Checkpoints are not loaded, as PyTorch is slow to import."""
    if names_checkpoint(spec):
        fitting_checkpoint(_checkpoint_path(spec), rig)
        require_lerobot()
    else:
        load_policy(spec, rig)


def load_policy(spec: str, rig: Rig | None = None) -> Policy:
    """Load `haar`, `yunet`, `yunet:FILE.onnx`, an ONNX file, a LeRobot checkpoint, or `module:name`.

    `module:name` names a policy, or a class or function that makes one. If that has a parameter `rig`, it
    receives `rig`, or the default rig if that is None.
    """
    rig = rig or make_rig()
    if spec == "haar":
        from ocelot.robot.policies.tracker import HaarTracker

        return HaarTracker(rig)
    if _detector(spec) is not None:
        from ocelot.robot.policies.yunet_tracker import YuNetTracker

        return YuNetTracker(rig, model_file(spec))
    if spec.lower().endswith(".onnx"):
        from ocelot.robot.policies.onnx_policy import OnnxPolicy

        return OnnxPolicy(Path(spec), rig)
    if names_checkpoint(spec):
        return LeRobotPolicy(_checkpoint_path(spec), rig)
    module, _, name = spec.partition(":")
    if not module or not name:
        raise _unknown(spec)
    return load_own_policy(spec, Policy, "act(view)", rig=rig)
