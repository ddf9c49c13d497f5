"""Every Gymnasium environment as `--env.type=ocelot` of `lerobot-eval` and `lerobot-train`.

This is a package because `--env.discover_packages_path` takes no plain module. docs/lerobot.md is its manual.
"""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from lerobot.envs.configs import EnvConfig

from ocelot import ENVIRONMENTS
from ocelot.simulation.settings import load_settings
from ocelot_data.errors import InputError


@EnvConfig.register_subclass("ocelot")
@dataclass
class OcelotEnvConfig(EnvConfig):
    # As `ocelot collect --task` takes it. By default, that of the settings.
    task: str | None = None
    split: str = "test"
    # A settings file, in place of ./params.yaml.
    config: str | None = None
    # Settings over the file's, as in '{seconds: 5, engine: gazebo}'.
    settings: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        try:
            self._read_settings()
        except InputError as error:
            # LeRobot's parser would end with "Couldn't instantiate class", far below the cause.
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)

    def _read_settings(self) -> None:
        flags = self.settings | ({"task": self.task} if self.task else {})
        chosen = load_settings(Path(self.config) if self.config else None, **flags)
        if chosen.task not in ENVIRONMENTS.values():
            raise InputError(
                f"the task `{chosen.task}` has no environment; give {' or '.join(ENVIRONMENTS.values())}"
            )
        self._features = chosen.open_task(evaluating=True).features
        self.task, self.fps = chosen.task, self._features.rate_hz

    @property
    def gym_id(self) -> str:
        return next(name for name, task in ENVIRONMENTS.items() if task == self.task)

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        return self.settings | {"task": self.task, "split": self.split, "config": self.config}

    def sim_settings(self) -> dict[str, Any]:
        state, action = self._features.state, self._features.action
        return super().sim_settings() | {
            # LeRobot has no mode for velocities, and `delta` is the nearest.
            "control_mode": "delta" if action.units[0].endswith("/s") else "position",
            "semantics": f"ocelot-{self.task}-v1",
            "robot_type": self._features.robot,
            "state_names": state.names if state else (),
            "action_names": action.names,
        }
