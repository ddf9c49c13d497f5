"""Making a stored episode again from its metadata, and comparing the two."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ocelot_data.annotation import annotated, write_video
from ocelot_data.entry import stem
from ocelot_data.episode import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.folder import Folder
from ocelot_data.schema import ARRAYS
from robot.policy import names_code
from robot.rig import RATE_HZ
from simulation.assets import open_library
from simulation.engines import open_engine
from simulation.recording import load_driver, record
from simulation.scenario import Scenario
from simulation.settings import Recipe

SIGNAL_TOLERANCE = 1e-4
LEAST_PSNR_DB = 38.0
"""Another processor or library version rounds pixels differently, and no more."""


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
) -> Comparison:
    """`episode` is a number, a stem or a file's name. `driver` stands in for the policy that it names."""
    folder = Folder(dataset)
    sources = folder.metadata().sources
    path = folder.path(stem(int(episode)) if episode.isdecimal() else Path(episode).stem)
    if not path.exists():
        raise InputError(
            f"{dataset} has no episode `{episode}`; give a number from 0, or a name like ep_000000"
        )
    with EpisodeFile(path) as stored:
        signals = stored.signals()
        if video:
            write_video(video, annotated(stored), RATE_HZ)
        scenario = Scenario.model_validate(signals.metadata["scenario"])
        recipe = Recipe(
            engine=signals.metadata["engine"], driver=signals.metadata["driver"], frames=stored.encoding
        )
        library = open_library(assets or sorted({name for s in sources for name in s.libraries(dataset)}))
        library.require_unchanged()
        if not driver and names_code(recipe.driver):
            raise InputError(
                f"{path.stem} was driven by the module {recipe.driver!r}, and a dataset may not choose "
                "code to run; name it with --driver"
            )
        policy, size = load_driver(driver or recipe.driver)
        with open_engine(recipe.engine, size) as engine:
            scene = scenario.layout.scene(library)
            again, content = record(engine, recipe, scenario, scene, policy, metadata=signals.metadata)
        with EpisodeFile(path, io.BytesIO(content)) as remade:
            psnr_db = min(cv2.PSNR(a, b) for a, b in zip(stored.frames(), remade.frames(), strict=True))
    gaps = [np.subtract(getattr(signals, name), getattr(again, name), dtype=float) for name in ARRAYS]
    largest = np.abs(np.concatenate([gap.ravel() for gap in gaps])).max()
    if (signals.cmd, signals.target) != (again.cmd, again.target):
        largest = np.inf
    return Comparison(path.stem, content == path.read_bytes(), float(largest), psnr_db)
