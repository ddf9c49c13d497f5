"""An endless scene driven by external velocity commands. The ROS node `sim_node` runs it."""

import numpy as np

from ocelot.robot.config.parameters import SimSettings
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.base import Observation
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.sensor import CameraModel

_RECIPE = {
    "seconds": 30,
    "kicks": {"enabled": False},
    "motion": {"kinds": ["linear_drift", "sinusoidal", "random_walk"]},
}


class LiveWorld:
    """Plays the first scenario with the given label.

    People retrace their paths, so the command stays true.
    """

    def __init__(self, settings: SimSettings, rig: Rig) -> None:
        library = open_library([settings.assets])
        planner = Planner(
            FollowingRecipe.model_validate(_RECIPE | {"seed": settings.seed, "rig": rig}), library
        )
        scenario = planner.first(settings.label)
        layout, there = scenario.layout, scenario.face_positions()
        self.command = scenario.cmd
        self.joint_vel = STILL
        self._paths, self._steps = np.concatenate([there, there[-2:0:-1]]), 0
        self._target = scenario.target
        self._camera = CameraModel(layout.sensor, rig, rig.view.size)
        self._engine = open_engine(settings.engine, rig.view.size, rig)
        self._show(self._engine.load(layout.scene(library), layout.start_joint_pos, self._paths[0]))

    def step(self, velocity: Pair) -> None:
        # People stand still until the first command, so that they cannot leave before the policy starts.
        if self._steps or any(velocity):
            self._steps += 1
        self.joint_vel = self._engine.rig.admissible(self.joint_pos, velocity)
        self._show(self._engine.step(self.joint_vel, self._paths[self._steps % len(self._paths)]))

    def close(self) -> None:
        self._engine.close()

    def _show(self, seen: Observation) -> None:
        self.view = self._camera(seen.frame, seen.joint_pos)
        self.joint_pos: Pair = seen.joint_pos
        self.face_pos: np.ndarray = np.roll(seen.face_pos, -self._target, axis=0)
        if self._target < 0:
            self.face_pos = self.face_pos[:0]
