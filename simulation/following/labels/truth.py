"""Checks that an episode matches its label. The checks return the reason for a failure, or None."""

from typing import Any

import numpy as np

from ocelot.simulation.following.labels.catalogue import LABELS, meanings
from ocelot.simulation.following.labels.promises import in_frame
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot.simulation.following.world.occlusion import hides
from ocelot_data.episode.signals import Signals

_EDGE_PX, _EDGE_RAD = 0.01, 1e-5
"""Tolerances for rounding: this close to an edge, either value of `target_visible` is accepted."""


def outline_m(cutout: dict[str, Any]) -> np.ndarray:
    """(B, 4): boxes that together cover the picture of a stored face or distractor."""
    return np.array(cutout.get("outline_m") or [cutout["card_m"]])


def overlapped(episode: Signals) -> np.ndarray:
    """(N, C): whether each other cut-out occludes the target's face."""
    layout, camera = episode.metadata["scenario"]["layout"], episode.extrinsics[:, :3, 3]
    cutouts = [(outline_m(face), episode.face_pos[:, n] - camera) for n, face in enumerate(layout["faces"])]
    cutouts += [(outline_m(thing), thing["position"] - camera) for thing in layout["distractors"]]
    _, target = cutouts.pop(episode.target)
    box_m = np.array(layout["faces"][episode.target]["box_m"])
    columns = [hides(position, outline, target, box_m) for outline, position in cutouts]
    return np.array(columns, bool).reshape(-1, len(episode)).T


def unseen(episode: Signals) -> str | None:
    """Check that the target is visible when its label requires it, and that `target_visible` is correct."""
    visible, label = episode.target_visible, LABELS.get(episode.metadata["label"])
    if episode.target not in range(episode.face_px.shape[1]):
        return "`target_visible` is set with no target" if visible.any() else None
    pixels, covers = episode.face_px[:, episode.target], overlapped(episode)
    inside = in_frame(episode, pixels)
    if not ((label and label.walk) or inside.all()):
        return f"the target is out of view in frame {inside.argmin()}"
    unsure = in_frame(episode, pixels + _EDGE_PX) != in_frame(episode, pixels - _EDGE_PX)
    if screened := episode.metadata["scenario"]["layout"].get("screened_rad"):
        # The screen is the first distractor. Nothing else may occlude the target, and the screen must occlude
        # it throughout `screened_rad`.
        screen, (x, y, _) = episode.face_px.shape[1] - 1, episode.face_pos[:, episode.target].T
        past = np.arctan2(y, x)[:, None] - screened
        behind = (past[:, 0] > 0) & (past[:, 1] < 0)
        if (bare := behind & ~covers[:, screen : screen + 1].any(axis=1)).any():
            return f"nothing hides the target in frame {bare.argmax()}"
        inside, covers = inside & ~behind, np.delete(covers, screen, axis=1)
        unsure |= (np.abs(past) < _EDGE_RAD).any(axis=1)
    if (hidden := covers.any(axis=1)).any():
        return f"the target is hidden in frame {hidden.argmax()}"
    wrong = (visible != inside) & ~unsure
    return f"`target_visible` is wrong in frame {wrong.argmax()}" if wrong.any() else None


def _command_fits_label(episode: Signals, name: str) -> bool:
    """Whether the command fits the label. Whole commands are compared, so any language works."""
    scenario, wording = episode.metadata["scenario"], episode.metadata["scenario"].get("wording") or {}
    meant = (
        (wording["label"], wording["attribute"]) if wording.get("own") else built_in().meaning(episode.cmd)
    )
    if LABELS[name].names_person:
        if not wording.get("own"):
            return episode.cmd in built_in().in_any_split("named", scenario["attribute"])
        if str(scenario["attribute"]) not in episode.cmd:
            return False
    if meant is None:
        # A library's own attribute in a built-in sentence, or a sentence of an earlier release.
        return str(scenario["attribute"]) in episode.cmd if LABELS[name].names_attribute else True
    return meant[0] in meanings(name) and (
        meant[1] == scenario["attribute"] or not LABELS[name].names_attribute
    )


def untrue(episode: Signals) -> str | None:
    """Check that the label and the command describe the episode."""
    name, faces, scenario = episode.metadata["label"], episode.face_pos.shape[1], episode.metadata["scenario"]
    if not (label := LABELS.get(name)):
        return f"`{name}` is not a label"
    if not {"nobody": faces == 0, "one": faces == 1, "several": faces >= 2, "any": faces >= 1}[label.people]:
        return f"`{name}` with {faces} faces"
    if episode.target not in (range(faces) if label.follows else [-1]):
        return f"`{name}` with target {episode.target} of {faces} faces"
    if episode.cmd != scenario["cmd"] or not episode.cmd.strip() or not _command_fits_label(episode, name):
        return f"the command {episode.cmd!r} is not this `{name}` episode's"
    if scenario.get("searching", False) != label.searches:
        return f"`{name}`: the oracle {'waits' if label.searches else 'searches'} while it sees nobody"
    if not label.follows and episode.action.any():
        return f"`{name}`: an action is not zero"
    if label.promise and not label.promise.holds(episode):
        return f"`{name}`: {label.promise.otherwise}"
    return None
