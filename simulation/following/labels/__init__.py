"""The kinds of episode: each one's definition, and the checks that hold an episode to it."""

from ocelot.simulation.following.labels.catalogue import LABELS, Label
from ocelot.simulation.following.labels.promises import in_frame

__all__ = ["LABELS", "Label", "in_frame"]
