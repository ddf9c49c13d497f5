"""Predicting whether a target will be visible, from its asset and the lighting, before any rendering."""

import math
from functools import lru_cache

import cv2
import numpy as np

from ocelot.simulation.following.engines.planar.textures import lit
from ocelot.simulation.following.gates import appearance
from ocelot.simulation.following.gates.appearance import Visibility
from ocelot.simulation.following.world.scenario import Scenario
from ocelot.simulation.following.world.scene import Card, Extent, Scene, card_image, corners
from ocelot.simulation.following.world.sensor import Colours
from ocelot_data.episode.signals import Signals

_CLEARLY_VISIBLE = Visibility(brightness=12, contrast=6, likeness=0.85)
"""Stricter than the gate's `VISIBLE`, to allow for prediction error."""
_OPAQUE = 250


@lru_cache(maxsize=8)
def _colours(card: Card, box_m: Extent) -> np.ndarray:
    """The face's box as an RGBA grid."""
    picture, (left, top, right, bottom) = card_image(card.texture), card.extent
    box = (corners(box_m) - (left, top)) / (right - left, bottom - top) * picture.shape[1::-1] - 0.5
    return cv2.cvtColor(appearance.cells(picture, box), cv2.COLOR_mRGBA2RGBA)


def _target_colours(scenario: Scenario, scene: Scene) -> np.ndarray:
    return _colours(scene.faces[scenario.target], scenario.layout.faces[scenario.target].box_m)


def target_look(scenario: Scenario, scene: Scene) -> np.ndarray:
    """The target's look. It comes from the asset, so that the gates can check the engine against it."""
    colours = _target_colours(scenario, scene)
    grey = cv2.cvtColor(colours, cv2.COLOR_RGBA2GRAY).astype(int)
    return np.where(colours[..., 3] >= _OPAQUE, grey, appearance.SEE_THROUGH)


def invisible(scenario: Scenario, scene: Scene, rehearsal: Signals) -> str | None:
    """Why the target would not be clearly visible at its smallest, darkest or brightest, or None."""
    if not rehearsal.target_visible.any():
        return None
    shown = rehearsal.target_visible
    box, sensor = rehearsal.face_box[shown, scenario.target], scenario.layout.sensor
    width, height = (box[:, 2:] - box[:, :2]).min(axis=0)
    if height < appearance.SMALLEST_PX:
        return "the target is too small to see"
    pixels_a_cell = max(1, width * height / math.prod(appearance.GRID))
    noise = 255 * sensor.noise * appearance.GREY_NOISE_SHARE / math.sqrt(pixels_a_cell)
    normals = rehearsal.face_pos[shown, scenario.target] * (-1, -1, 0)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    sunward = normals @ scene.light.to_sun
    colours, look = _target_colours(scenario, scene), target_look(scenario, scene)
    for normal in normals[[sunward.argmin(), sunward.argmax()]].tolist():
        coloured = Colours(sensor)(lit(colours, (scene.light.gain(normal),) * 3)[..., :3].copy())
        seen = cv2.cvtColor(cv2.add(coloured, np.full((4, 1), float(sensor.brightness))), cv2.COLOR_RGB2GRAY)
        if shortfall := Visibility.of(seen, look, noise).shortfall(_CLEARLY_VISIBLE):
            return f"the target {shortfall}"
    return None
