"""Run under LeRobot's Python: saves what its own loader makes of an export.

lerobot_probe.py EXPORT SCRATCH
"""

import json
import sys
from pathlib import Path

import numpy as np
from lerobot.datasets import LeRobotDataset
from lerobot.datasets.dataset_tools import delete_episodes
from lerobot.utils.feature_utils import dataset_to_policy_features

CAMERA = "observation.images.head"


def ends(dataset, pictures):
    """The first and last sample of each episode. Their pictures go to a file."""
    rows = dataset.meta.episodes
    samples = [dataset[n] for row in rows for n in (row["dataset_from_index"], row["dataset_to_index"] - 1)]
    np.save(
        pictures, [(sample.pop(CAMERA) * 255).round().byte().permute(1, 2, 0).numpy() for sample in samples]
    )
    return samples


def main(export, scratch):
    seen = {}
    for split in ("train", "val", "test"):
        for backend in ("pyav", "torchcodec"):
            dataset = LeRobotDataset("local/ocelot", export / split, video_backend=backend)
            seen[f"{split} {backend}"] = ends(dataset, scratch / f"{split} {backend}.npy")
        videos = {dataset.meta.get_video_file_path(n, CAMERA) for n in range(dataset.num_episodes)}
        seen[split] = {"frames": len(dataset), "videos": len(videos), "stats": dataset.meta.stats}
    seen["inputs"] = {
        key: feature.shape for key, feature in dataset_to_policy_features(dataset.features).items()
    }
    chunked = LeRobotDataset(
        "local/ocelot", export / "val", episodes=[1], delta_timestamps={"action": [0, 1 / 15]}
    )
    seen["chunks"] = [{key: sample[key] for key in ("action", "action_is_pad")} for sample in chunked]
    edited = delete_episodes(dataset, [0], scratch / "edited", "local/edited")
    seen["edited"] = {"samples": ends(edited, scratch / "edited.npy"), "stats": edited.meta.stats}
    print(json.dumps(seen, default=lambda array: array.tolist()))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
