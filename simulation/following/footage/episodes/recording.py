"""Renders a scenario on footage into the bytes of an episode file."""

import io
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.engines.footage.patchwork import PatchedScreening, PatchworkEngine
from ocelot.simulation.following.episode.recording import BaseRecorder
from ocelot.simulation.following.features import CAMERA
from ocelot.simulation.following.footage.episodes.scenario import FootageScenario
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.gates import appearance
from ocelot.simulation.following.gates.picture_gates import target_missing
from ocelot.simulation.following.world.scene import card_points, corners
from ocelot.simulation.following.world.sensor import Colours
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.writer import Recording
from ocelot_data.errors import InputError
from ocelot_data.gates.pictures import Pictures, thumbnail

_LOOK_EVERY_S = 0.4
_MOST_TAKES = 30


class _SourceMeasurements:
    """Measures the source pictures before warping, so that the gates can compare the frames with them."""

    def __init__(self, scenario: FootageScenario) -> None:
        self._scenario, self._colours = scenario, Colours(scenario.layout.sensor)
        self.facts: dict[str, Any] = {}

    def watch(self, pictures: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
        scenario, camera = self._scenario, self._scenario.rig.frame_camera
        scale = np.array([camera.fx, camera.fy]) / 4 / scenario.layout.plane.px_per_m
        looks: dict[str, list[list[int]]] = {}
        changes: list[int] = []
        self.facts = {"own_change": changes, "target_looks": looks}
        last, before = None, None
        for step, picture in enumerate(pictures):
            if picture is not last:
                width, height = np.maximum(1, picture.shape[1::-1] * scale).round().astype(int).tolist()
                frame = self._colours(cv2.resize(picture, (4 * width, 4 * height)))
                small = thumbnail(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
            if before is not None:
                changes.append(round(cv2.norm(before, small, cv2.NORM_L2SQR)))
            if scenario.target >= 0 and step % round(_LOOK_EVERY_S * scenario.rig.rate_hz) == 0:
                looks[str(step)] = self._look(picture, step)
            last, before = picture, small
            yield picture

    def _look(self, picture: np.ndarray, step: int) -> list[list[int]]:
        layout = self._scenario.layout
        face = layout.faces[self._scenario.target]
        box = layout.plane.places(
            card_points(np.array(face.path[step]), corners(face.box_m)), self._scenario.rig
        )
        return cv2.cvtColor(appearance.cells(picture, box - 0.5), cv2.COLOR_RGB2GRAY).tolist()


class FootageRecorder(BaseRecorder):
    def _open(self, size: tuple[int, int], rig: Rig) -> Engine:
        return PatchworkEngine(size, rig)

    def record(
        self, scenario: FootageScenario, library: FootageLibrary, metadata: dict[str, Any] | None = None
    ) -> Recording:
        """`metadata` is stored in place of the run's own, so that a replay can be compared byte for byte."""
        layout, measurements = scenario.layout, _SourceMeasurements(scenario)
        item = next(item for item in library.items if item.id == layout.item)

        def scene() -> PatchedScreening:
            pictures = measurements.watch(library.pictures(item, layout.frames))
            return PatchedScreening(layout.plane, pictures, layout.patchwork)

        writer, signals = self._run(scenario, scene, rescue=True)
        return writer.finish(signals.replace(metadata=metadata or signals.metadata | measurements.facts))

    def record_first_clear(self, scenarios: Iterable[FootageScenario], library: FootageLibrary) -> Recording:
        """Record the first scenario whose frames are clear enough, which is known only after rendering."""
        fault: str | None = "no scene can be planned"
        for scenario in islice(scenarios, _MOST_TAKES):
            recording = self.record(scenario, library)
            if not (fault := _faint(scenario, recording)):
                return recording
        raise InputError(f"the footage in {library.folder} is too faint ({fault}); film in more light")


def _faint(scenario: FootageScenario, recording: Recording) -> str | None:
    signals, content = recording
    # The gate looks only at frames that hold the whole face, and a short episode may have none.
    for look in map(np.array, signals.metadata["target_looks"].values()):
        seen = Colours(scenario.layout.sensor)(cv2.cvtColor(look.astype(np.uint8), cv2.COLOR_GRAY2RGB))[
            ..., 1
        ]
        if shortfall := appearance.Visibility.of(seen, look).shortfall(appearance.VISIBLE):
            return f"the target {shortfall}"
    with EpisodeFile(Path(), signals.features, io.BytesIO(content)) as file:
        frames = Pictures.of_stored(file.cameras[CAMERA])
        return target_missing(signals, frames.grey) if frames.first_blank() is None else "a frame is blank"
