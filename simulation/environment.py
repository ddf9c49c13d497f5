"""Wraps any robot task as a Gymnasium environment. See docs/gymnasium.md."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from ocelot.robot.commands import COMMAND_BYTES, encode_command
from ocelot.simulation.settings import load_settings
from ocelot.simulation.task import Attempt
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError

Observation = dict[str, Any]
_EPISODES = 10_000_000
"""The most episodes that a dataset can hold."""
_MOST_DRAWS = 1000


class TaskEnv(gymnasium.Env[Observation, np.ndarray]):
    """Keyword settings override `config` (default ./params.yaml). Observation keys follow LeRobot's."""

    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(
        self,
        split: str = "train",
        config: Path | str | None = None,
        render_mode: str | None = None,
        **settings: Any,
    ) -> None:
        if split not in SPLITS:
            raise InputError(f"there is no split {split!r}; choose among {', '.join(SPLITS)}")
        if render_mode not in (None, "rgb_array"):
            raise InputError(f"there is no render_mode {render_mode!r}; give rgb_array")
        self.robot_task = load_settings(Path(config) if config else None, **settings).open_task(
            evaluating=True
        )
        self.robot_task.require_engine()
        self.robot_task.require_feasible()
        self.split, self.render_mode = split, render_mode
        self._attempt: Attempt | None = None

        features, (state, action) = self.robot_task.features, self.robot_task.bounds()
        self.metadata = self.metadata | {"render_fps": features.rate_hz}
        cameras: dict[str, spaces.Space] = {
            name: spaces.Box(0, 255, (height, width, 3), np.uint8)
            for name, (width, height) in features.cameras.items()
        }
        self.observation_space = spaces.Dict(
            pixels=spaces.Dict(cameras),
            agent_pos=spaces.Box(*state.astype(np.float32)),
            # Bytes, as a Text space needs a fixed alphabet and commands may be in any language.
            command=spaces.Box(0, 255, (COMMAND_BYTES,), np.uint8),
        )
        self.action_space = spaces.Box(*action.astype(np.float32))

    @property
    def task_description(self) -> str:
        """The command as text. LeRobot reads this attribute."""
        return self._attempt.command if self._attempt else ""

    @property
    def _max_episode_steps(self) -> int:
        """LeRobot reads this attribute, and stops episodes at 500 steps if it is missing."""
        return self.robot_task.length

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """`options={"episode": n}` gives the scene and command of a dataset's episode n, in any split."""
        super().reset(seed=seed)
        self._episode = int(options["episode"]) if options and "episode" in options else self._draw_episode()
        if not 0 <= self._episode < _EPISODES:
            raise InputError(
                f"there is no episode {self._episode}; give a number from 0 to {_EPISODES - 1:,}"
            )
        self._attempt = self.robot_task.attempt(self._episode)
        self._command = encode_command(self._attempt.command)
        return self._observe(self._attempt)

    def _draw_episode(self) -> int:
        for _ in range(_MOST_DRAWS):
            if self.robot_task.split_of(drawn := int(self.np_random.integers(_EPISODES))) == self.split:
                return drawn
        raise InputError(f"these settings and assets give no episode of {self.split}; choose another split")

    def step(self, action: np.ndarray) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not (attempt := self._attempt) or attempt.success or attempt.out_of_time:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset")
        if (action := np.asarray(action, float)).shape != self.action_space.shape:
            raise InputError(f"the action has the shape {action.shape}; give {self.action_space.shape}")
        reward = attempt.act(action)
        observation, info = self._observe(attempt)
        return observation, reward, attempt.success and not attempt.out_of_time, attempt.out_of_time, info

    def render(self) -> Any:
        """The first camera's frame."""
        return (
            next(iter(self._attempt.frames.values())).copy() if self.render_mode and self._attempt else None
        )

    def close(self) -> None:
        self._attempt = None
        self.robot_task.close()

    def _observe(self, attempt: Attempt) -> tuple[Observation, dict[str, Any]]:
        observation = {
            "pixels": {name: frame.copy() for name, frame in attempt.frames.items()},
            "agent_pos": np.array(attempt.state, np.float32),
            "command": self._command.copy(),
        }
        info = {
            "episode_number": self._episode,
            "command": attempt.command,
            "oracle_action": np.array(attempt.oracle_action, np.float32),
            "is_success": attempt.success,
        }
        return observation, info
