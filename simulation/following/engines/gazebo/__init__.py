"""The reference engine: Gazebo Harmonic, headless and in lockstep. Importing it needs no Gazebo."""

from ocelot.simulation.following.engines.gazebo.engine import GazeboEngine
from ocelot.simulation.following.engines.gazebo.installation import require

__all__ = ["GazeboEngine", "require"]
