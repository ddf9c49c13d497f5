"""Run under LeRobot's Python: prints the unpadded action chunks that its own loader makes of an export.

lerobot_chunks.py EXPORT EVERY SIZE...
"""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    from lerobot.datasets import LeRobotDataset

    every, chunks, frames = int(sys.argv[2]), [], 0
    for root in sorted(Path(sys.argv[1]).iterdir()):
        fps = json.loads((root / "meta/info.json").read_text())["fps"]
        for size in map(int, sys.argv[3:]):
            steps = {"action": [n / fps for n in range(size)]}
            dataset = LeRobotDataset("local/ocelot", root, delta_timestamps=steps)
            for sample in map(dataset.__getitem__, range(0, len(dataset), every)):
                if not sample["action_is_pad"].any():
                    row = dataset.meta.episodes[int(sample["episode_index"])]
                    step = row["ocelot/first_step"] + int(sample["frame_index"])
                    chunks.append((row["ocelot/episode"], step, sample["action"].tolist()))
        frames += len(dataset)
    print(json.dumps({"frames": frames, "chunks": chunks}))
