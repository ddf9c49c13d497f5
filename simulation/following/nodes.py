"""Entry point of the simulation's ROS nodes. The argument is `sim` or `oracle`."""

import sys

from ocelot.robot.config.parameters import OracleSettings, SimSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.nodes.base import run
from ocelot.robot.nodes.oracle import OracleNode
from ocelot.robot.nodes.sim import SimNode
from ocelot.robot.rig import Rig
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.live import LiveWorld
from ocelot.simulation.following.recipe import OracleGains
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.oracle import Oracle, Orders


def _world(settings: SimSettings, rig: Rig) -> LiveWorld:
    try:
        return LiveWorld(settings, rig)
    except InputError as error:
        raise RobotError(str(error)) from error


def _oracle(settings: OracleSettings, rig: Rig) -> Oracle:
    gains = OracleGains().slow if settings.slow else OracleGains().normal
    return Oracle(Orders(**dict(gains)), mount_of(rig))


if __name__ == "__main__":
    match sys.argv[1:2]:
        case ["sim"]:
            run(lambda: SimNode(_world))
        case ["oracle"]:
            run(lambda: OracleNode(_oracle))
        case _:
            sys.exit("usage: python -m ocelot.simulation.following.nodes sim|oracle [--ros-args ...]")
