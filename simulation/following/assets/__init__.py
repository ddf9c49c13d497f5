"""Libraries of faces, backgrounds and props."""

from ocelot.simulation.following.assets.sources import builtin_folder, open_library

__all__ = ["builtin_folder", "open_library"]
