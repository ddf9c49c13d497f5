"""The annotated video of trials on footage. It is rendered afterwards, so that it can show the result."""

from collections.abc import Iterator

import cv2
import numpy as np

from ocelot.simulation.following.engines.footage.engine import FootageEngine
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.footage.scores import TrialResult, pick
from ocelot.simulation.following.illustration import annotated

_WHITE, _GREEN, _RED = (255, 255, 255), (60, 255, 110), (255, 110, 100)
_BAR_PX = 24


def _caption(bar: np.ndarray, text: str, colour: tuple[int, int, int]) -> None:
    bar //= 3
    cv2.putText(bar, text, (6, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)


def film(library: FootageLibrary, result: TrialResult) -> Iterator[np.ndarray]:
    trial, rig, target = result.trial, result.rig, result.trial.target
    if trial.kind == "own_command":
        person = pick([result])["picked"]
        target, verdict, colour = (person or 0) - 1, f"picked {person or 'nobody'}", _WHITE
    else:
        verdict, colour = ("won", _GREEN) if result.won else ("lost", _RED)
    engine, paths = FootageEngine(rig.view.size, rig), trial.plane.centres(trial.boxes, rig)
    seen = engine.load(trial.screening(library), trial.start, paths[0])
    for step, action in enumerate(result.executed):
        if step:
            seen = engine.step(tuple(result.executed[step - 1]), paths[step])
        boxes = trial.plane.boxes_in_view(trial.boxes[step], rig, seen.joint_pos)
        picture = annotated(seen.frame, rig.view.size, boxes, target, action)
        _caption(picture[:_BAR_PX], trial.command, _WHITE)
        _caption(picture[-_BAR_PX:], f"{verdict}: {trial.name}", colour)
        yield picture
