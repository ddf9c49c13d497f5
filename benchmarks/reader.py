"""Random frame reads in one thread, with the files in the page cache. Needs `make lerobot-env`.

Our first epoch includes the reader's first look at each file. LeRobot reads the same episodes
as its own writer stores them, after a warm-up. h5py reads the same frames under its automatic chunks with
gzip, from files that are already open, and fetches no labels. Then h5py reads our own files, with their
labels. Last, an index of 50,000 episodes is opened.

    python -m benchmarks.reader [EPISODES]
"""

import argparse
import os
import tempfile
import tracemalloc
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import h5py
import numpy as np

from benchmarks import export
from benchmarks.export import clocks, collect, with_lerobot
from ocelot_data import Dataset
from ocelot_data.dataset.entry import stem
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index
from ocelot_data.episode.offsets import Offsets


def rates(read: Callable[[int], object], frames: int, reads: int) -> np.ndarray:
    """Frames a second, by the clock and by CPU time."""
    order = np.random.default_rng(0).permutation(frames)[:reads].tolist()
    start = clocks()
    for index in order:
        read(index)
    return len(order) / (clocks() - start)


def lerobot_rates(root: Path) -> np.ndarray:
    import torch
    from lerobot.datasets import LeRobotDataset

    torch.set_num_threads(1)  # As in a DataLoader's worker.
    dataset = LeRobotDataset("local/benchmark", root)
    rates(dataset.__getitem__, len(dataset), 50)
    return rates(dataset.__getitem__, len(dataset), 3000)


def automatic_chunk_rates(dataset: Dataset, scratch: Path) -> np.ndarray:
    paths = [scratch / f"{name}.h5" for name in dataset.names]
    for path, episode in zip(paths, dataset.episodes, strict=True):
        with h5py.File(path, "w") as file:
            file.create_dataset("frames", data=episode["frame"], compression="gzip")
    with ExitStack() as stack:
        files, length = [stack.enter_context(h5py.File(path)) for path in paths], dataset.lengths[0]
        return rates(lambda index: files[index // length]["frames"][index % length], len(dataset), 300)


def h5py_rates(path: Path, dataset: Dataset) -> np.ndarray:
    """The same frames and arrays through h5py at its best: every file and array is already open."""
    features, length = dataset.features, dataset.lengths[0]
    names = {name for column in features.columns.values() for name in column.arrays}
    with ExitStack() as stack:
        files = [stack.enter_context(Folder(path).open(name)) for name in dataset.names]
        opened = [(file.cameras["head"], [file.file[name] for name in names]) for file in files]

        def read(index: int) -> object:
            (camera, arrays), step = opened[index // length], index % length
            return camera.frame(step), [array[step] for array in arrays]

        return rates(read, len(dataset), len(dataset))


def without_offsets_rates(path: Path) -> np.ndarray:
    """The reader as it would be without `offsets.py`: it opens the file through h5py for every frame."""
    dataset = Dataset(path)
    with patch.object(Offsets, "find", return_value=None):
        return rates(dataset.__getitem__, len(dataset), 1000)


def open_large(source: Folder, path: Path) -> None:
    entries = source.entries()
    many = [entries[n % len(entries)]._replace(episode=stem(n)) for n in range(50_000)]
    write_index(Folder(path), source.features, many, source.metadata().sources, extensible=False)
    start = clocks()
    Dataset(path)
    seconds, _ = clocks() - start
    tracemalloc.start()
    dataset = Dataset(path)
    held, _ = tracemalloc.get_traced_memory()
    print(f"opening {len(dataset.names)} episodes: {seconds:.2f} s, holding {held / 1e6:.1f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("episodes", type=int, nargs="?", default=20)
    parser.add_argument("--lerobot", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.lerobot:
        print(*lerobot_rates(arguments.lerobot))
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        jpeg, raw = (collect(scratch / frames, arguments.episodes, frames) for frames in ("jpeg", "raw"))
        # Written by another process: run as root, the AV1 encoder leaves its own at real-time priority.
        with_lerobot(export.__file__, scratch, raw, scratch / "lerobot")
        rivals = {
            jpeg: ("LeRobot", np.array(with_lerobot(__file__, scratch, scratch / "lerobot"))),
            raw: ("h5py's automatic chunks", automatic_chunk_rates(Dataset(raw), scratch)),
        }
        for path, (rival, theirs) in rivals.items():
            dataset = Dataset(path)
            for epoch in ("first", "second"):
                ours = rates(dataset.__getitem__, len(dataset), len(dataset))
                wall, cpu = ours / theirs
                print(
                    f"{path.name}, {epoch} epoch: {ours[0]:.0f} frames/s ({ours[1]:.0f} by CPU time); "
                    f"{rival}: {theirs[0]:.0f} ({theirs[1]:.0f}); {wall:.1f}x ({cpu:.1f}x)"
                )
            for name, slower in (
                ("h5py, opening a file for each read", without_offsets_rates(path)),
                ("h5py, with every file open", h5py_rates(path, dataset)),
            ):
                print(f"{path.name}, {name}: {slower[0]:.0f} frames/s; {ours[0] / slower[0]:.1f}x")
        open_large(Folder(jpeg), scratch / "large")
    print(f"load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
