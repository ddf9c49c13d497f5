"""Regenerates a stored episode from its metadata, and compares the two."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocelot.simulation.registry import task_of
from ocelot_data.dataset.entry import stem
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.report.movie import write_video

SIGNAL_TOLERANCE = 1e-4
LEAST_PSNR_DB = 38.0
"""Allows for the different pixel rounding of another CPU or library version."""


@dataclass(frozen=True)
class Comparison:
    episode: str
    identical: bool
    largest_signal_difference: float
    worst_psnr_db: float

    @property
    def matches(self) -> bool:
        return self.largest_signal_difference <= SIGNAL_TOLERANCE and self.worst_psnr_db >= LEAST_PSNR_DB


def replay(
    dataset: Path,
    episode: str,
    assets: Sequence[str] = (),
    video: Path | None = None,
    driver: str | None = None,
    task_spec: str | None = None,
) -> Comparison:
    """`episode` is a number, a file stem or a file name. `driver` overrides the episode's recorded policy."""
    folder = Folder(dataset)
    task, features = task_of(folder, task_spec), folder.features
    path = folder.path(stem(int(episode)) if episode.isdecimal() else Path(episode).stem)
    if not path.exists():
        raise InputError(
            f"{dataset} has no episode `{episode}`; give a number from 0, or a name like ep_000000"
        )
    with EpisodeFile(path, features) as stored:
        signals = stored.signals()
        if video:
            write_video(video, task.illustrator.film(stored), features.rate_hz)
        again, content = task.remake(folder, stored, assets, driver)
        shapes = [{name: values.shape for name, values in each.arrays.items()} for each in (signals, again)]
        if signals.cmd != again.cmd or shapes[0] != shapes[1]:
            return Comparison(path.stem, False, np.inf, 0)
        with EpisodeFile(path, features, io.BytesIO(content)) as remade:
            psnr_db = min(
                cv2.PSNR(a, b)
                for name, camera in stored.cameras.items()
                for a, b in zip(camera.frames(), remade.cameras[name].frames(), strict=True)
            )
    gaps = [np.subtract(values, again.arrays[name], dtype=float) for name, values in signals.arrays.items()]
    largest = np.abs(np.concatenate([gap.ravel() for gap in gaps])).max()
    return Comparison(path.stem, content == path.read_bytes(), float(largest), psnr_db)
