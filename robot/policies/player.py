"""Adapts any policy to give one velocity per frame, even if it returns action chunks."""

from collections import deque
from typing import Any

import numpy as np

from ocelot.robot.errors import RobotError
from ocelot.robot.own_policy import has_parameter
from ocelot.robot.rig import Pair


def as_chunk(action: Any) -> np.ndarray:
    """Convert one (pan, tilt) velocity, or several, to an array of shape (steps, 2)."""
    chunk = np.atleast_2d(np.asarray(action.tolist() if hasattr(action, "tolist") else action, float))
    if chunk.shape[1:] != (2,) or not len(chunk):
        raise RobotError(f"the action has the shape {np.shape(action)}; return (pan, tilt) or (steps, 2)")
    return chunk


class Player:
    """Plays each chunk to its end before it asks the policy again."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        self.takes_joint_pos: bool = getattr(
            policy, "takes_joint_pos", has_parameter(policy.act, "joint_pos")
        )
        self._plan: deque[list[float]] = deque()

    def reset(self, command: str) -> None:
        self.policy.reset(command)
        self._plan.clear()

    def drop_plan(self) -> None:
        """Discard the queued actions, including any that the policy queues itself."""
        self._plan.clear()
        if hasattr(self.policy, "drop_plan"):
            self.policy.drop_plan()

    def act(self, view: np.ndarray, joint_pos: Pair) -> Pair:
        if not self._plan:
            state = {"joint_pos": joint_pos} if self.takes_joint_pos else {}
            self._plan.extend(as_chunk(self.policy.act(view, **state)).tolist())
        pan, tilt = self._plan.popleft()
        return pan, tilt
