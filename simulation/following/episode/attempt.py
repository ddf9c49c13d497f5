"""An episode whose actions come from outside, for the Gymnasium environment."""

import math

import numpy as np

from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.episode.rollout import begin
from ocelot.simulation.following.episode.steps import signals_of
from ocelot.simulation.following.features import CAMERA, mount_of
from ocelot.simulation.following.gates.rules import idle
from ocelot.simulation.following.scoring import on_target, trial
from ocelot.simulation.following.world.scenario import Scenario
from ocelot.simulation.following.world.scene import Scene
from ocelot_data.episode.signals import Signals


class FollowingAttempt:
    """An episode never ends early. Success is judged at the last frame, as in `ocelot evaluate`."""

    def __init__(self, engine: Engine, scenario: Scenario, scene: Scene, rehearsal: Signals) -> None:
        self._scenario, self._run = scenario, begin(engine, scenario, scene, watched=True)
        self._mount = mount_of(scenario.rig)
        self._waiting = (~rehearsal.target_visible & (not scenario.searching)).tolist()
        self.command, self.success, self.out_of_time = scenario.cmd, False, False

    @property
    def frames(self) -> dict[str, np.ndarray]:
        return {CAMERA: self._run.view}

    @property
    def state(self) -> np.ndarray:
        # Rounding can leave a joint slightly past its limit.
        return np.clip(self._run.commanded_pos, self._mount.lower, self._mount.upper)

    @property
    def oracle_action(self) -> np.ndarray:
        return np.array(self._run.label)

    def act(self, action: np.ndarray) -> float:
        """The reward is 1 for a centred target or, where the oracle would wait, for keeping still."""
        run, (pan, tilt) = self._run, action.tolist()
        waiting = self._waiting[len(run.steps)]
        run.act((pan, tilt))
        if len(run.steps) + 1 == self._scenario.length:
            run.act((pan, tilt))  # records the last frame
            self.success, self.out_of_time = bool(trial(signals_of(self._scenario, run.steps)).success), True
        if waiting:
            return float(idle(action[None])[0])
        (to_pan, to_tilt), (at_pan, at_tilt) = (
            self._mount.aim(run.seen.face_pos[self._scenario.target].tolist()),
            run.seen.joint_pos,
        )
        error_rad = math.hypot((to_pan - at_pan) * math.cos(to_tilt), to_tilt - at_tilt)
        return float(on_target(np.array(error_rad)))
