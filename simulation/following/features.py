"""What an episode of `follow-face` holds."""

from functools import lru_cache

from ocelot.robot.rig import Rig
from ocelot_data.episode.features import Features, Size
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt import features as pan_tilt
from ocelot_data.pan_tilt.mount import Mount

CAMERA = "head"
REVISION = 2
"""Of what labels promise. An episode's metadata gives its own; without one it is 1."""


@lru_cache
def features(rig: Rig) -> Features:
    return pan_tilt.features(rig.model_dump(mode="json"))


@lru_cache
def mount_of(rig: Rig) -> Mount:
    return Mount.of(rig.model_dump())


def rig_of(episode: Signals) -> Rig:
    """As its dataset records it."""
    return Rig.model_validate(episode.features.rig)


def frame_size(episode: Signals) -> Size:
    return episode.features.cameras[CAMERA]
