"""Promises: conditions that an episode must meet to carry a label, checked from its stored signals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ocelot.simulation.following.features import frame_size
from ocelot_data.episode.features import in_picture
from ocelot_data.episode.signals import Signals

SIDE_MARGIN = 12 / 224
"""How far to the side of the centre, or of other faces, a face must be, as a fraction of the width."""
_OVERSHOOT = 4 / 224
"""How far a face may cross the centre without counting as on the other side."""
LARGER_BY = 1.2
SEARCH_S = 5.5
"""Episodes shorter than this may end before the search finds the person."""


class Promise(NamedTuple):
    holds: Callable[[Signals], bool]
    otherwise: str
    """The gate's message if the condition fails."""


def in_frame(episode: Signals, pixels: np.ndarray) -> np.ndarray:
    return in_picture(pixels, frame_size(episode))


def others(episode: Signals, values: np.ndarray) -> np.ndarray:
    """Remove the target from (N, F, ...) values."""
    return np.delete(values, episode.target, axis=1)


def slow(episode: Signals) -> bool:
    gains, normal = (episode.metadata["scenario"][key] for key in ("gains", "normal_gains"))
    return gains["kp"] < normal["kp"] and np.abs(episode.action).max() <= gains["cap"] + 1e-6 < normal["cap"]


def on_a_side(sign: int) -> Callable[[Signals], bool]:
    def holds(episode: Signals) -> bool:
        width = frame_size(episode)[0]
        offset = sign * (episode.face_px[:, 0, 0] - (width - 1) / 2)
        promised = offset if episode.metadata.get("revision", 1) > 1 else offset[:1]
        return offset[0] >= SIDE_MARGIN * width and promised.min() > -_OVERSHOOT * width

    return holds


def furthest(sign: int) -> Callable[[Signals], bool]:
    def holds(episode: Signals) -> bool:
        x = sign * episode.face_px[..., 0]
        lead_px = (x[:, episode.target, None] - others(episode, x)).min()
        return lead_px >= SIDE_MARGIN * frame_size(episode)[0]

    return holds


def nobody_else_has_it(episode: Signals) -> bool:
    """The target has the attribute, if there is a target, and every other face is known not to."""
    scenario = episode.metadata["scenario"]
    known = [face["attributes"].get(scenario["attribute"]) for face in scenario["layout"]["faces"]]
    return known == [face == episode.target for face in range(len(known))]


def nobody_else_is_named(episode: Signals) -> bool:
    """The target has the command's name, if there is a target, and every other face is known not to."""
    scenario = episode.metadata["scenario"]
    names = [face.get("name") for face in scenario["layout"]["faces"]]
    known = [None if name is None else name == scenario["attribute"] for name in names]
    return known == [face == episode.target for face in range(len(known))]


def closest(episode: Signals) -> bool:
    box = episode.face_box
    ranges_m = np.linalg.norm(episode.face_pos[..., :2] - episode.extrinsics[:, None, :2, 3], axis=-1)
    showing = ((box[..., :2] < frame_size(episode)) & (box[..., 2:] > 0)).all(axis=-1)
    height = (box[..., 3] - box[..., 1]) * showing
    largest = height[:, episode.target, None] >= LARGER_BY * others(episode, height)
    return bool(largest.all() and (ranges_m.argmin(axis=1) == episode.target).all())


def _in_the_picture(episode: Signals) -> np.ndarray:
    return in_frame(episode, episode.face_px[:, episode.target])


def leaves(episode: Signals) -> bool:
    return bool(episode.target_visible[0] and not _in_the_picture(episode)[-1])


def comes_into_view(episode: Signals) -> bool:
    return bool(not _in_the_picture(episode)[0] and episode.target_visible.any())


def is_searched_for(episode: Signals) -> bool:
    return bool(
        not _in_the_picture(episode)[0] and (episode.target_visible.any() or episode.timestamp[-1] < SEARCH_S)
    )


def hidden_for_a_while(episode: Signals) -> bool:
    return bool(_in_the_picture(episode).all() and 0 < episode.target_visible.sum() < len(episode))
