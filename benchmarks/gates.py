"""`python -m benchmarks.gates DATASET`: how often the gates catch frames that are not an episode's own."""

import sys
from collections import Counter
from functools import partial

from ocelot.simulation.following.task import FollowFace
from ocelot_data.dataset.folder import Folder
from ocelot_data.gates.inspection import Inspector
from ocelot_data.parallel import cores, in_parallel
from tests.support.tampering import SPOILERS, read


def failing(dataset: str, episodes: tuple[str, str]) -> list[str]:
    """The ways of spoiling the first episode after which a gate fails."""
    (signals, frames), (_, other) = (read(dataset, episode) for episode in episodes)
    versions = {"unspoilt": frames} | {name: spoil(frames, other) for name, spoil in SPOILERS.items()}
    inspector = Inspector(signals.features, FollowFace.gates)
    return [name for name, shown in versions.items() if inspector.judge_frames(signals, {"head": shown})]


if __name__ == "__main__":
    names = [entry.episode for entry in Folder(sys.argv[1]).entries() if entry.label != "absent"]
    pairs = list(zip(names, names[1:] + names[:1], strict=True))
    counts = Counter(
        name for found in in_parallel(partial(failing, sys.argv[1]), pairs, cores()) for name in found
    )
    for name in ("unspoilt", *SPOILERS):
        print(f"{name}: {counts[name]} of {len(names)} fail")
