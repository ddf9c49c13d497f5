"""Episode files as plain h5py and Pillow see them, and datasets of uneven episodes."""

import io
import json
import shutil

import h5py
import numpy as np
from PIL import Image

from ocelot_data.dataset.merge import merge
from tests.support.datasets import make_dataset


def stored(dataset, episode):
    """Every array of a file, read with none of Ocelot's code."""
    with h5py.File(dataset / "episodes" / f"{episode}.h5") as file:
        arrays = {name: file[name][()] for name in file}
    if "frames_jpeg" in arrays:
        arrays["frames"] = np.array([Image.open(io.BytesIO(jpeg)) for jpeg in arrays.pop("frames_jpeg")])
    action = np.stack([arrays["pan_vel"], arrays["tilt_vel"]], axis=1)
    return arrays | {
        "action": action,
        "cmd": arrays["cmd"].decode(),
        "metadata": json.loads(arrays["metadata"]),
    }


def listed(dataset, split):
    return (dataset / f"{split}.txt").read_text().split()


def make_uneven(folder, episodes_by_frames, **settings):
    """A merge of runs whose episodes differ in length."""
    runs = [
        make_dataset(
            folder.with_name(f"{folder.name}-{frames}"),
            episodes=episodes,
            seconds=frames / 15,
            seed=frames,
            **settings,
        )
        for frames, episodes in episodes_by_frames.items()
    ]
    merge(folder, runs)
    for run in runs:
        shutil.rmtree(run)
    return folder
