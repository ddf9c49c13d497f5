"""Real datasets, made in this process."""

import shutil

from ocelot_data.dataset.merge import merge
from ocelot.simulation.worker.collection import fill_shard
from ocelot.simulation.settings import Settings


def make_dataset(folder, **settings):
    """Takes the fields of `Settings`; 12 episodes of 1 s in `jpeg` unless told otherwise."""
    shard = folder.with_name(f"{folder.name}-shard")
    list(fill_shard(Settings(**{"episodes": 12, "seconds": 1, "frames": "jpeg"} | settings), shard))
    merge(folder, [shard])
    shutil.rmtree(shard)
    return folder
