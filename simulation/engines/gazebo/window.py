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

from ocelot_data.errors import InputError
from robot import rig
from robot.rig import Pair
from simulation.assets import open_library
from simulation.engines.base import EngineError, Observation
from simulation.engines.gazebo import world
from simulation.engines.gazebo.engine import GazeboEngine
from simulation.engines.gazebo.sandbox import SCRIPTS
from simulation.planner import Planner
from simulation.rollout import rollout
from simulation.settings import Recipe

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
        self._due = max(self._due + rig.DT, now := time.monotonic())
        time.sleep(self._due - now)
        return super().step(velocity, face_pos)

    def _description(self) -> tuple[Element, Element]:
        scene, robot = super()._description()
        scene.append(world.system("scene-broadcaster"))
        scene.append(ElementTree.parse(Path(__file__).with_name("window.xml")).getroot())
        return scene, robot


def show(episode: int, seed: int) -> None:
    if not os.environ.get("DISPLAY"):
        raise InputError("there is no X display to open a window on; set DISPLAY")
    with WindowedEngine(rig.CAMERA.size) as engine, suppress(WindowClosed, KeyboardInterrupt):
        library = open_library(["builtin"])
        scenario = Planner(Recipe(seconds=_SECONDS, seed=seed), library).scenario(episode)
        print(f'"{scenario.cmd}" ({scenario.label}). Close the window to stop.')
        while True:
            rollout(engine, scenario, scenario.layout.scene(library))


def main() -> None:
    def whole_number(text: str) -> int:
        if not text.isdecimal() or int(text) >= 2**63:
            raise ValueError
        return int(text)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episode", type=whole_number, default=0)
    parser.add_argument("--seed", type=whole_number, default=0)
    try:
        show(**vars(parser.parse_args()))
    except (InputError, EngineError) as error:
        parser.exit(2 if isinstance(error, InputError) else 1, f"{error}\n")


if __name__ == "__main__":
    main()
