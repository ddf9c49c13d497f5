"""Libraries of faces, backgrounds and props."""

from simulation.assets.sources import builtin_folder, open_library

__all__ = ["builtin_folder", "open_library"]
