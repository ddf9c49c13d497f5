"""The reference engine: Gazebo Harmonic, headless and in lockstep. Importing it needs no Gazebo."""

from simulation.engines.gazebo.engine import GazeboEngine
from simulation.engines.gazebo.installation import require

__all__ = ["GazeboEngine", "require"]
