"""Real datasets of `follow-face`, made and used in this process."""

import shutil

from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.settings import validated
from ocelot.simulation.worker.collection import fill_shard
from ocelot_data.dataset.merge import merge
from ocelot_data.dataset.plain import open_folder
from ocelot_data.exports import lerobot
from ocelot_data.gates import check as gates

USUAL_LABELS = {name for name, label in LABELS.items() if not label.names_person}
"""Those of a run in which nobody has a name."""


def make_dataset(folder, **settings):
    """Takes any settings; 12 episodes of 1 s in `jpeg` unless told otherwise."""
    shard = folder.with_name(f"{folder.name}-shard")
    list(fill_shard(validated({"episodes": 12, "seconds": 1, "frames": "jpeg"} | settings), shard))
    merge(folder, [shard])
    shutil.rmtree(shard)
    return folder


def check(dataset, **options):
    return gates.check(open_folder(dataset), FollowFace.gates, **options)


def export_lerobot(dataset, output, **options):
    return lerobot.export_lerobot(open_folder(dataset), FollowFace.gates, output, **options)
