"""Changing a dataset's episodes as a faulty generator would have made them: with a matching index."""

import io
from dataclasses import replace

import numpy as np

from ocelot_data.dataset.entry import describe
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.writer import EpisodeWriter

SPOILERS = {
    "mirrored": lambda frames, other: [frame[:, ::-1].copy() for frame in frames],
    "upside down": lambda frames, other: [frame[::-1].copy() for frame in frames],
    "turned by 180°": lambda frames, other: [frame[::-1, ::-1].copy() for frame in frames],
    "noise": lambda frames, other: list(
        np.random.default_rng(0).integers(256, size=np.shape(frames), dtype="u1")
    ),
    "one step late": lambda frames, other: frames[:1] + frames[:-1],
    "one step early": lambda frames, other: frames[1:] + frames[:1],
    "another episode's": lambda frames, other: other,
}
"""Each takes an episode's frames and those of the next episode."""


def find(dataset, label):
    return next(entry.episode for entry in Folder(dataset).entries() if entry.label == label)


def read(dataset, episode):
    with EpisodeFile(Folder(dataset).path(episode)) as file:
        return file.signals(), list(file.frames())


def rewrite(dataset, episode, signals, frames, **changes):
    folder, writer = Folder(dataset), EpisodeWriter(len(frames), "jpeg")
    for frame in frames:
        writer.add_frame(frame)
    content = writer.finish(replace(signals, **changes))
    folder.path(episode).write_bytes(content)
    with EpisodeFile(folder.path(episode), io.BytesIO(content)) as file:
        row = describe(episode, file.signals(), content)
    entries = [row if entry.episode == episode else entry for entry in folder.entries()]
    folder.describe(entries, folder.metadata().sources, extensible=True)
