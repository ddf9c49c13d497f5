"""Whether the action chunks that LeRobot's loader makes of an export end where the oracle would.

python -m benchmarks.chunks DATASET EXPORT [EVERY_NTH_FRAME]
"""

import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from ocelot_data import Dataset
from tests.support.lerobot_env import ROOT, run_with_lerobot
from tests.support.replaying import oracle_from


def misses_deg(dataset: Path, export: Path, every: int) -> tuple[float, dict[int, list[float]]]:
    """The share of frames exported and, by the chunk's size, how far off each ends when played open loop."""
    seen = run_with_lerobot(ROOT / "tests/support/lerobot_chunks.py", export, every, 8, 16, 50)
    data, misses = Dataset(dataset), defaultdict(list)
    signals = cache(lambda name: data.signals(data.names.tolist().index(name)))
    for name, step, actions in seen["chunks"]:
        played, meant = (oracle_from(signals(name), step, len(actions), each)[1] for each in (actions, None))
        misses[len(actions)].append(float(np.degrees(np.linalg.norm(played - meant))))
    return seen["frames"] / len(data), misses


if __name__ == "__main__":
    share, by_size = misses_deg(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]) if sys.argv[3:] else 1)
    print(f"{share:.1%} of the frames are exported")
    for size, misses in by_size.items():
        over = np.mean(np.greater(misses, 1))
        print(f"{size} steps: {len(misses):,} chunks, {over:.2%} over 1°, the worst {max(misses):.4f}°")
