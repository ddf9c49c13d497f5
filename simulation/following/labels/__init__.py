"""Labels are the kinds of episode. This package defines them, and checks that episodes match them."""

from ocelot.simulation.following.labels.catalogue import LABELS, Label
from ocelot.simulation.following.labels.promises import in_frame

__all__ = ["LABELS", "Label", "in_frame"]
