"""The one loop that runs an episode: for collection, evaluation and Gymnasium, on any engine."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import numpy as np

from ocelot.robot.camera import resize
from ocelot.robot.policies.player import Player
from ocelot.robot.policies.policy import Policy
from ocelot.robot.rig import STILL, Pair, Rig
from ocelot.simulation.following.engines.base import Engine, Observation
from ocelot.simulation.following.episode import kicks
from ocelot.simulation.following.episode.steps import Step, signals_of
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.world.scenario import BaseScenario, Kick
from ocelot.simulation.following.world.scene import Vector
from ocelot.simulation.following.world.sensor import CameraModel
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt.oracle import Oracle, Orders
from ocelot_data.pan_tilt.servos import ServoFigures, Servos

_RESCUE_SHARE = 0.85
"""A rescue starts when the target is this fraction of the way from the picture's centre to its edge."""


@dataclass(frozen=True)
class Script:
    """What the loop needs to know of an episode, whether it is simulated or real footage."""

    cmd: str
    orders: Orders
    paths: np.ndarray
    """(length, F, 3): where the faces are at each step."""
    target: int
    """-1 if nobody is to be followed."""
    servo: ServoFigures | None = None
    kicks: tuple[Kick, ...] = ()
    head_m: float = 0.0
    """The height of the target's face, most of which a kick keeps in view."""
    vacancy: Vector | None = None
    """In a scene without people, the point that kicks and rescues keep in view."""


class Rollout:
    """A running episode. The oracle, which knows the true state, labels every frame and drives by default."""

    def __init__(
        self,
        engine: Engine,
        first: Observation,
        script: Script,
        capture: Callable[[Observation], np.ndarray] = attrgetter("frame"),
    ) -> None:
        """`first` is the result of `engine.load`. `capture` turns an observation into `view`."""
        self._engine, self._script, self._capture, self._mount = engine, script, capture, mount_of(engine.rig)
        self._oracle = Oracle(script.orders, self._mount)
        self._servos = Servos(self._mount, script.servo, [first.joint_pos])
        self._kicking = {
            kick.start + step: (kick, kick.steps - step)
            for kick in script.kicks
            for step in range(kick.steps)
        }
        self.steps: list[Step] = []
        self._look(first)

    def _look(self, seen: Observation) -> None:
        self.seen, self.view = seen, self._capture(seen)
        self.commanded_pos = self._servos.commanded_pos(seen.joint_pos)
        """The joint angles as the robot would report them."""
        self.label = STILL
        if (target := self._script.target) >= 0:
            self.label = self._oracle.decide(
                seen.face_pos[target].tolist(), seen.joint_pos, self.commanded_pos
            )

    def act(self, command: Pair | None = None, rescue: bool = False) -> None:
        """Record this frame and step. With `rescue`, the oracle overrides a command that risks the target."""
        rig, script, seen, step = self._engine.rig, self._script, self.seen, len(self.steps)
        if command is None or (rescue and self._loses_sight(rig, _finite(command))):
            command = self.label
        command = _finite(command)
        if step in self._kicking:
            kick, steps_left = self._kicking[step]
            goal = kicks.pose_for(rig, self._point_to_keep_in_view(), script.head_m, kick.landing)
            command = kicks.velocity(goal, self.commanded_pos, steps_left, self._oracle.feedforward, rig.dt)
        admitted = self._mount.admissible(self.commanded_pos, command)
        executed = self._servos.drive(admitted, seen.joint_pos)
        perturbed = step in self._kicking or not admitted == command == self.label
        self.steps.append(
            Step(
                seen.joint_pos,
                self.commanded_pos,
                seen.face_pos,
                self.label,
                executed,
                self._oracle.feedforward,
                perturbed,
                self._oracle.visible,
            )
        )
        if step + 1 < len(script.paths):
            self._look(self._engine.step(executed, script.paths[step + 1]))

    def run(self, driver: Policy | None = None, rescue: bool = False) -> list[Step]:
        """Run the episode to its end."""
        if player := Player(driver) if driver else None:
            player.reset(self._script.cmd)
        while len(self.steps) < len(self._script.paths):
            self.act(player.act(self.view, self.commanded_pos) if player else None, rescue)
        return self.steps

    def _point_to_keep_in_view(self) -> np.ndarray:
        faces = self.seen.face_pos
        return faces[max(self._script.target, 0)] if len(faces) else np.array(self._script.vacancy)

    def _loses_sight(self, rig: Rig, command: Pair) -> bool:
        pose = rig.advance(self.commanded_pos, command)
        offset = rig.project(self._point_to_keep_in_view()[None], pose)[0] / rig.view.centre - 1
        return bool(np.abs(offset).max() > _RESCUE_SHARE)


def _finite(command: Pair) -> Pair:
    """Treat a NaN or infinite command as zero, as the robot does."""
    return command if math.isfinite(command[0] + command[1]) else STILL


def begin(
    engine: Engine,
    scenario: BaseScenario,
    scene: Any,
    on_frame: Callable[[np.ndarray], None] | None = None,
    watched: bool = False,
) -> Rollout:
    """Load `scene`, which must be of the engine's scene type, and return the rollout at its first frame.

    `on_frame` is called with each dataset frame. Pass `watched` if the rollout's `view` will be used.
    """
    rig, layout = scenario.rig, scenario.layout
    if engine.rig != rig:
        raise ValueError("the engine has another rig than the scenario; open it with `scenario.rig`")
    same_size = engine.size == rig.frame
    view_camera = (
        CameraModel(layout.sensor, rig, engine.size) if watched or (on_frame and same_size) else None
    )
    # Downscaling would average away the view's noise, so the stored frame has its own camera model.
    frame_camera = CameraModel(layout.sensor, rig, rig.frame) if on_frame and not same_size else None

    def capture(seen: Observation) -> np.ndarray:
        frame = frame_camera(resize(seen.frame, rig.frame), seen.joint_pos) if frame_camera else None
        view = view_camera(seen.frame, seen.joint_pos) if view_camera else seen.frame
        if on_frame:
            on_frame(view if frame is None else frame)
        return view

    box = layout.faces[max(scenario.target, 0)].box_m if layout.faces else (0, 0, 0, 0)
    script = Script(
        cmd=scenario.cmd,
        orders=scenario.orders,
        paths=scenario.face_positions(),
        target=scenario.target,
        servo=scenario.servo,
        kicks=scenario.kicks,
        head_m=box[3] - box[1],
        vacancy=layout.vacancy,
    )
    return Rollout(engine, engine.load(scene, layout.start_joint_pos, script.paths[0]), script, capture)


def rollout(
    engine: Engine,
    scenario: BaseScenario,
    scene: Any,
    on_frame: Callable[[np.ndarray], None] | None = None,
    driver: Policy | None = None,
    rescue: bool = False,
) -> Signals:
    """Run a scenario to its end."""
    return signals_of(scenario, begin(engine, scenario, scene, on_frame, bool(driver)).run(driver, rescue))
