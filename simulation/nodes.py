"""`python -m simulation.nodes sim|oracle`: the robot's simulation nodes, handed their plain-Python parts."""

import sys

from ocelot_data.errors import InputError
from robot.errors import RobotError
from robot.nodes.base import run
from robot.nodes.oracle import OracleNode
from robot.nodes.sim import SimNode
from robot.settings import OracleSettings, SimSettings
from simulation.live import LiveWorld
from simulation.oracle import Oracle
from simulation.settings import Oracles


def _world(settings: SimSettings) -> LiveWorld:
    try:
        return LiveWorld(settings)
    except InputError as error:
        raise RobotError(str(error)) from error


def _oracle(settings: OracleSettings) -> Oracle:
    return Oracle(Oracles().slow if settings.slow else Oracles().normal)


if __name__ == "__main__":
    match sys.argv[1:2]:
        case ["sim"]:
            run(lambda: SimNode(_world))
        case ["oracle"]:
            run(lambda: OracleNode(_oracle))
        case _:
            sys.exit("usage: python -m simulation.nodes sim|oracle [--ros-args ...]")
