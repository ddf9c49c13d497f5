"""What each label promises about its episode, judged from the stored signals alone."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from ocelot.simulation.following.features import frame_size
from ocelot.simulation.following.world.occlusion import hides
from ocelot_data.episode.features import in_picture
from ocelot_data.episode.signals import Signals

SINGLE_FACE = ("track", "slow", "face_left", "face_right")
MULTI_FACE = ("person_left", "person_right", "attribute", "closest")
LABELS = (*SINGLE_FACE, *MULTI_FACE, "absent")

SIDE_MARGIN = 12 / 224
"""In widths of the picture: how far left or right of the centre, or of every other face, a face must be."""
_OVERSHOOT = 4 / 224
"""A face that is this little past the centre is still centred, and not on the other side."""
LARGER_BY = 1.2

_CUES = {"left": "left", "right": "right", "slow": "slow|gentl", "closest": "closest|nearest"}


def in_frame(episode: Signals, pixels: np.ndarray) -> np.ndarray:
    return in_picture(pixels, frame_size(episode))


def _ranges_m(episode: Signals) -> np.ndarray:
    """(N, F) distances over the floor, by which upright cut-outs hide each other."""
    return np.linalg.norm(episode.face_pos[..., :2] - episode.extrinsics[:, None, :2, 3], axis=-1)


def _others(episode: Signals, values: np.ndarray) -> np.ndarray:
    return np.delete(values, episode.target, axis=1)


def outline_m(cutout: dict[str, Any]) -> np.ndarray:
    """(B, 4): boxes that together hold a stored face's or distractor's picture."""
    return np.array(cutout.get("outline_m") or [cutout["card_m"]])


def unseen(episode: Signals) -> str | None:
    """Why the target cannot be seen in every frame, if it cannot."""
    if episode.target not in range(episode.face_px.shape[1]):
        return None
    if not (inside := in_frame(episode, episode.face_px[:, episode.target])).all():
        return f"the target is out of view in frame {inside.argmin()}"
    layout, camera = episode.metadata["scenario"]["layout"], episode.extrinsics[:, :3, 3]
    cutouts = [(outline_m(face), episode.face_pos[:, n] - camera) for n, face in enumerate(layout["faces"])]
    cutouts += [(outline_m(thing), thing["position"] - camera) for thing in layout["distractors"]]
    (_, target), box_m = cutouts.pop(episode.target), np.array(layout["faces"][episode.target]["box_m"])
    hidden = np.zeros(len(episode), bool)
    for outline, position in cutouts:
        hidden |= hides(position, outline, target, box_m)
    return f"the target is hidden in frame {hidden.argmax()}" if hidden.any() else None


def _slow(episode: Signals) -> bool:
    gains, normal = (episode.metadata["scenario"][key] for key in ("gains", "normal_gains"))
    return gains["kp"] < normal["kp"] and np.abs(episode.action).max() <= gains["cap"] + 1e-6 < normal["cap"]


def _on_a_side(sign: int) -> Callable[[Signals], bool]:
    def holds(episode: Signals) -> bool:
        width = frame_size(episode)[0]
        offset = sign * (episode.face_px[:, 0, 0] - (width - 1) / 2)
        promised = offset if episode.metadata.get("revision", 1) > 1 else offset[:1]
        return offset[0] >= SIDE_MARGIN * width and promised.min() > -_OVERSHOOT * width

    return holds


def _furthest(sign: int) -> Callable[[Signals], bool]:
    def holds(episode: Signals) -> bool:
        x = sign * episode.face_px[..., 0]
        lead_px = (x[:, episode.target, None] - _others(episode, x)).min()
        return lead_px >= SIDE_MARGIN * frame_size(episode)[0]

    return holds


def _alone_has_it(episode: Signals) -> bool:
    scenario = episode.metadata["scenario"]
    known = [face["attributes"].get(scenario["attribute"]) for face in scenario["layout"]["faces"]]
    return known == [face == episode.target for face in range(len(known))]


def _closest(episode: Signals) -> bool:
    box, ranges = episode.face_box, _ranges_m(episode)
    showing = ((box[..., :2] < frame_size(episode)) & (box[..., 2:] > 0)).all(axis=-1)
    height = (box[..., 3] - box[..., 1]) * showing
    largest = height[:, episode.target, None] >= LARGER_BY * _others(episode, height)
    return bool(largest.all() and (ranges.argmin(axis=1) == episode.target).all())


_PROMISES: dict[str, tuple[Callable[[Signals], bool], str]] = {
    "slow": (_slow, "the oracle is not gentler"),
    "face_left": (_on_a_side(-1), "the face does not start on the left, or crosses to the right"),
    "face_right": (_on_a_side(1), "the face does not start on the right, or crosses to the left"),
    "person_left": (_furthest(-1), "the target is not always clearly the leftmost"),
    "person_right": (_furthest(1), "the target is not always clearly the rightmost"),
    "attribute": (_alone_has_it, "the target is not known to be the only one with the attribute"),
    "closest": (_closest, "the target is not always the nearest and clearly the largest"),
    "absent": (lambda episode: not episode.action.any(), "an action is not zero"),
}


def _says(episode: Signals, label: str) -> bool:
    if label == "absent":
        return bool(episode.cmd.strip())
    if label == "attribute":
        return str(episode.metadata["scenario"]["attribute"]) in episode.cmd
    cues = {name for name, pattern in _CUES.items() if re.search(pattern, episode.cmd)}
    return cues == _CUES.keys() & label.split("_")


def untrue(episode: Signals) -> str | None:
    """Why the label or the command is not true of the episode, if it is not."""
    label, faces = episode.metadata["label"], episode.face_pos.shape[1]
    if label not in LABELS:
        return f"`{label}` is not a label"
    if not (faces >= 2 if label in MULTI_FACE else faces == (label != "absent")):
        return f"`{label}` with {faces} faces"
    if episode.target not in (range(faces) or [-1]):
        return f"target {episode.target} of {faces} faces"
    if episode.cmd != episode.metadata["scenario"]["cmd"] or not _says(episode, label):
        return f"the command {episode.cmd!r} is not this `{label}` episode's"
    if label in _PROMISES and not _PROMISES[label][0](episode):
        return f"`{label}`: {_PROMISES[label][1]}"
    return None
