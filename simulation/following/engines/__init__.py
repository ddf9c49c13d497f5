"""The engines, by name."""

from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.recipe import EngineName


def open_engine(name: EngineName, size: tuple[int, int] | None = None, rig: Rig | None = None) -> Engine:
    """Create an engine, by default at the default rig's frame size. Raises `InputError` if not installed."""
    rig = rig or make_rig()
    size = size or rig.frame
    if name == "gazebo":
        from ocelot.simulation.following.engines.gazebo import GazeboEngine

        return GazeboEngine(size, rig)
    from ocelot.simulation.following.engines.planar.engine import PlanarEngine

    return PlanarEngine(size, rig)
