"""Run under a Python with PyTorch: digests of what the reader gives, directly and through DataLoaders.

dataloader_probe.py DATASET...
"""

import hashlib
import json
import sys
import warnings

import numpy as np
from torch.utils.data import ConcatDataset, DataLoader

from ocelot_data import Dataset


def digest(sample):
    parts = (
        value.encode() if isinstance(value, str) else np.asarray(value).tobytes() for value in sample.values()
    )
    return hashlib.sha256(b"".join(parts)).hexdigest()


def main(paths):
    warnings.filterwarnings("error", message=".*not writable")
    datasets = [Dataset(path) for path in paths]
    frames, windows = ConcatDataset(datasets), ConcatDataset([dataset.windows(3) for dataset in datasets])
    seen = {}
    for name, samples, start in (
        ("fork", frames, "fork"),
        ("spawn", frames, "spawn"),
        ("windows", windows, "fork"),
    ):
        order = np.random.default_rng(0).permutation(len(samples)).tolist()
        # Reads of only some files come first, so that the workers inherit some and find the rest themselves.
        before = [digest(samples[n]) for n in order[:8]]
        loader = DataLoader(samples, 8, sampler=order, num_workers=4, multiprocessing_context=start)
        loaded = [
            digest({key: values[n] for key, values in batch.items()})
            for batch in loader
            for n in range(len(batch["cmd"]))
        ]
        fresh = [Dataset(path) if samples is frames else Dataset(path).windows(3) for path in paths]
        seen[name] = {
            "loaded": loaded,
            "direct": before + [digest(ConcatDataset(fresh)[n]) for n in order[8:]],
        }
    print(json.dumps(seen))


if __name__ == "__main__":
    main(sys.argv[1:])
