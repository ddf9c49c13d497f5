"""Run under LeRobot's Python: prints the rate, the length and one sample of an exported split.

lerobot_sample.py SPLIT_FOLDER INDEX
"""

import json
import sys

if __name__ == "__main__":
    from lerobot.datasets import LeRobotDataset

    dataset = LeRobotDataset("local/ocelot", sys.argv[1])
    sample = dataset[int(sys.argv[2])]
    for key in dataset.meta.video_keys:
        sample[key] = (sample[key] * 255).round().byte().permute(1, 2, 0)
    seen = {"fps": dataset.fps, "frames": len(dataset), "sample": sample}
    print(json.dumps(seen, default=lambda array: array.tolist()))
