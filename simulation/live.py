"""A scenario that goes on for ever under commands from outside: the world behind sim_node."""

from itertools import count

import numpy as np

from ocelot_data.errors import InputError
from robot import rig
from robot.rig import STILL
from robot.settings import SimSettings
from simulation.assets import open_library
from simulation.engines import open_engine
from simulation.engines.base import Observation
from simulation.planner import Planner
from simulation.sensor import SensorNoise
from simulation.settings import Recipe

_RECIPE = {
    "seconds": 30,
    "kicks": {"enabled": False},
    "motion": {"kinds": ["linear_drift", "sinusoidal", "random_walk"]},
}


class LiveWorld:
    """The seed's first scenario of a label. The faces retrace their paths, so the command stays true."""

    def __init__(self, settings: SimSettings) -> None:
        library = open_library([settings.assets])
        planner = Planner(Recipe.model_validate(_RECIPE | {"seed": settings.seed}), library)
        if settings.label not in planner.casting.labels:
            raise InputError(
                f"no scene has the label {settings.label}; use {', '.join(planner.casting.labels)}"
            )
        scenarios = (
            planner.scenario(index) for index in count() if settings.label in planner.group(index).labels
        )
        scenario = next(each for each in scenarios if each.label == settings.label)
        layout, there = scenario.layout, scenario.face_positions()
        self.command = scenario.cmd
        self.joint_vel = STILL
        self._paths, self._steps = np.concatenate([there, there[-2:0:-1]]), 0
        self._target = scenario.target
        self._noise = SensorNoise(layout.sensor, rig.CAMERA.size)
        self._engine = open_engine(settings.engine, rig.CAMERA.size)
        self._show(self._engine.load(layout.scene(library), layout.start_joint_pos, self._paths[0]))

    def step(self, velocity: rig.Pair) -> None:
        if self._steps or any(velocity):  # people wait for the first command, or they might be gone before it
            self._steps += 1
        self.joint_vel = rig.admissible(self.joint_pos, velocity)
        self._show(self._engine.step(self.joint_vel, self._paths[self._steps % len(self._paths)]))

    def close(self) -> None:
        self._engine.close()

    def _show(self, seen: Observation) -> None:
        self.view = self._noise(seen.frame)
        self.joint_pos: rig.Pair = seen.joint_pos
        self.face_pos: np.ndarray = np.roll(seen.face_pos, -self._target, axis=0)
