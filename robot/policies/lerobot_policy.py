"""A LeRobot checkpoint on the pan-tilt camera."""

from pathlib import Path

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.checkpoint import Checkpoint
from ocelot.robot.checkpoint_folder import CheckpointFolder
from ocelot.robot.rig import JOINT_NAMES, STILL, Pair, Rig

_CAMERA = "head"
"""The camera's name in datasets."""


def fitting_checkpoint(path: Path, rig: Rig) -> CheckpointFolder:
    """Open a checkpoint's folder and check that it fits the rig, without loading the model."""
    folder = CheckpointFolder(path)
    folder.require_fit({_CAMERA: rig.frame}, len(JOINT_NAMES), len(JOINT_NAMES))
    return folder


class LeRobotPolicy:
    def __init__(self, path: Path, rig: Rig) -> None:
        folder = fitting_checkpoint(path, rig)
        self._checkpoint = Checkpoint(folder.path)
        self.view_size, self.takes_joint_pos = rig.frame, bool(folder.state_size)

    def reset(self, command: str) -> None:
        self._checkpoint.reset(command)

    def drop_plan(self) -> None:
        self._checkpoint.drop_plan()

    def act(self, view: np.ndarray, joint_pos: Pair = STILL) -> Pair:
        pan, tilt = self._checkpoint.act({_CAMERA: resize(view, self.view_size)}, joint_pos).tolist()
        return pan, tilt
