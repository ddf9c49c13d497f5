"""Changing a dataset's episodes as a faulty generator would have made them: with a matching index."""

import numpy as np

from ocelot.simulation.following.task import FollowFace
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index
from ocelot_data.episode.writer import EpisodeWriter
from ocelot_data.gates.inspection import Inspector

SPOILERS = {
    "mirrored": lambda frames, other: [frame[:, ::-1].copy() for frame in frames],
    "upside down": lambda frames, other: [frame[::-1].copy() for frame in frames],
    "turned by 180°": lambda frames, other: [frame[::-1, ::-1].copy() for frame in frames],
    "noise": lambda frames, other: list(
        np.random.default_rng(0).integers(256, size=np.shape(frames), dtype="u1")
    ),
    "one step late": lambda frames, other: frames[:1] + frames[:-1],
    "one step early": lambda frames, other: frames[1:] + frames[:1],
    "another episode's": lambda frames, other: [other[n % len(other)] for n in range(len(frames))],
}
"""Each takes an episode's frames and those of the next episode."""


def find(dataset, label):
    return next(entry.episode for entry in Folder(dataset).entries() if entry.label == label)


def read(dataset, episode):
    with Folder(dataset).open(episode) as file:
        return file.signals(), file.frames()["head"]


def rewrite(dataset, episode, signals, frames, **changes):
    folder = Folder(dataset)
    writer = EpisodeWriter(folder.features, "jpeg")
    for frame in frames:
        writer.add_frames(frame)
    signals, content = writer.finish(signals.replace(**changes))
    folder.path(episode).write_bytes(content)
    row = Inspector(folder.features, FollowFace.gates).describe(episode, signals, content)
    entries = [row if entry.episode == episode else entry for entry in folder.entries()]
    write_index(folder, folder.features, entries, folder.sources(), extensible=True)
