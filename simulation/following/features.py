"""What an episode of `follow-face` holds."""

from functools import lru_cache

from ocelot.robot.rig import Rig
from ocelot_data.dataset import schema1
from ocelot_data.episode.features import Features, Size
from ocelot_data.episode.signals import Signals

CAMERA = "head"
REVISION = 2
"""Of what labels promise. An episode's metadata gives its own; without one it is 1."""


@lru_cache
def features(rig: Rig) -> Features:
    """Every array of schema 1, under the same name and with the same meaning."""
    return schema1.features(rig.model_dump(mode="json"))


def rig_of(episode: Signals) -> Rig:
    """As its dataset records it."""
    return Rig.model_validate(episode.features.rig)


def frame_size(episode: Signals) -> Size:
    return episode.features.cameras[CAMERA]
