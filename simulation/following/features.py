"""The dataset features of `follow-face`, and accessors for an episode's rig."""

from functools import lru_cache

from ocelot.robot.rig import Rig
from ocelot_data.episode.features import Features, Size
from ocelot_data.episode.signals import Signals
from ocelot_data.pan_tilt import features as pan_tilt
from ocelot_data.pan_tilt.mount import Mount

CAMERA = "head"
REVISION = 2
"""The revision of the labels' guarantees. Episodes record it in their metadata; if absent it is 1."""


@lru_cache
def features(rig: Rig) -> Features:
    return pan_tilt.features(rig.model_dump(mode="json"))


@lru_cache
def mount_of(rig: Rig) -> Mount:
    return Mount.of(rig.model_dump())


def rig_of(episode: Signals) -> Rig:
    """Return the rig recorded in the episode's dataset."""
    return Rig.model_validate(episode.features.rig)


def frame_size(episode: Signals) -> Size:
    return episode.features.cameras[CAMERA]
