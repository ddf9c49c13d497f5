"""The engines, by name."""

from typing import Literal

from robot.camera import FRAME_SIZE
from simulation.engines.base import Engine

EngineName = Literal["planar", "gazebo"]


def open_engine(name: EngineName, size: tuple[int, int] = FRAME_SIZE) -> Engine:
    """Raises `InputError`, with the way to get it, if the engine is not installed."""
    if name == "gazebo":
        from simulation.engines.gazebo import GazeboEngine

        return GazeboEngine(size)
    from simulation.engines.planar import PlanarEngine

    return PlanarEngine(size)
