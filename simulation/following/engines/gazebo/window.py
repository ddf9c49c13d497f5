"""One scenario in Gazebo's window, over and over in real time, with the oracle driving: `make sim-gui`."""

import argparse
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from ocelot.robot.config.rig_settings import load_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.rig import Pair
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines.base import EngineError, Observation
from ocelot.simulation.following.engines.gazebo import world
from ocelot.simulation.following.engines.gazebo.engine import GazeboEngine
from ocelot.simulation.following.engines.gazebo.sandbox import SCRIPTS
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot_data.errors import InputError

_SECONDS = 60


class WindowClosed(Exception):
    pass


class WindowedEngine(GazeboEngine):
    """Opens Gazebo's window on its server, and steps no faster than real time."""

    _window: subprocess.Popen[bytes] | None = None
    _due = 0.0

    def step(self, velocity: Pair, face_pos: np.ndarray) -> Observation:
        assert self.server
        sandbox = self.server.sandbox
        if self._window not in sandbox.processes:
            cookie = os.environ.get("XAUTHORITY") or os.path.expanduser("~/.Xauthority")  # noqa: PTH111
            display = {"DISPLAY": os.environ["DISPLAY"], "XAUTHORITY": cookie, "LP_NUM_THREADS": "4"}
            self._window = sandbox.launch(["python3", SCRIPTS / "gui.py"], variables=display)
        assert self._window
        if (status := self._window.poll()) is not None:
            raise EngineError(f"Gazebo's window failed: {sandbox.last_words()}") if status else WindowClosed
        self._due = max(self._due + self.rig.dt, now := time.monotonic())
        time.sleep(self._due - now)
        return super().step(velocity, face_pos)

    def _description(self) -> tuple[Element, Element]:
        scene = world.empty(self.rig)
        scene.append(world.system("scene-broadcaster"))
        scene.append(ElementTree.parse(Path(__file__).with_name("window.xml")).getroot())
        return scene, world.robot(self.rig, self.size, visible=True)


def show(episode: int | None, seed: int) -> None:
    if not os.environ.get("DISPLAY"):
        raise InputError("there is no X display to open a window on; set DISPLAY")
    rig = load_rig()
    with WindowedEngine(rig.view.size, rig) as engine, suppress(WindowClosed, KeyboardInterrupt):
        library = open_library(["builtin"])
        planner = Planner(FollowingRecipe(seconds=_SECONDS, seed=seed, rig=rig), library)
        scenario = planner.first("closest") if episode is None else planner.scenario(episode)
        print(f'"{scenario.cmd}" ({scenario.label}). Close the window to stop.')
        while True:
            rollout(engine, scenario, scenario.layout.scene(library))


def main() -> None:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) >= 2**63:
            raise ValueError
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episode", type=whole_number)
    parser.add_argument("--seed", type=whole_number, default=0)
    try:
        show(**vars(parser.parse_args()))
    except (InputError, RobotError, EngineError) as error:
        parser.exit(1 if isinstance(error, EngineError) else 2, f"{error}\n")


if __name__ == "__main__":
    main()
