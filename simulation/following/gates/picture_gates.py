"""The gates that judge an episode's pixels. Each gives the reason for which it fails, or None."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import cv2
import numpy as np

from ocelot.simulation.following.gates import appearance
from ocelot.simulation.following.labels import in_frame
from ocelot.simulation.following.labels.truth import outline_m, overlapped
from ocelot.simulation.following.world.sensor import smeared, streak_px
from ocelot_data.episode.signals import Signals
from ocelot_data.gates.pictures import thumbnail

_MOVED_PX = 4
_FROZEN_SHARE = 0.2

_THUMBNAIL_FROM_FRAME = np.array([[0.25, 0, -0.375], [0, 0.25, -0.375], [0, 0, 1]])
_LEAST_OVERLAP = 0.15
_MISFIT = 0.25
"""The allowed squared difference of two aligned pictures, as a fraction of that of a one-pixel shift.

Correct episodes stay under 0.15, and pure noise gives about 0.45.
"""
_ROUNDING = 0.5
"""Squared levels that rounding and JPEG add to that difference."""
_MOIRE_SHARE = 0.02
"""The fraction of the change between two thumbnails that may remain as aliasing after blurring."""
_BLUR_SHARE = 0.1
"""Replaces `_MOIRE_SHARE` when motion blur changes, as the tone curve alters blurred stripes' brightness."""

_OWN_CHANGE = 3
"""The multiplier on footage's own frame-to-frame change, as the frame magnifies parts of it."""

_FRAMES_CHECKED = 6
_RECOGNISABLE_PX = 10
"""A face of smaller height is too blurred to compare with its look."""
_SMEARED, _SMEARED_ACROSS = 0.12, 0.18
"""The most motion blur at which a face is still compared, as fractions of its height and its width."""

_UNMISTAKABLE = replace(appearance.VISIBLE, likeness=0.9)

FrameReader = Callable[[int], np.ndarray]
"""Gives a whole frame in grey, by its number."""


def frozen(episode: Signals, thumbnails: list[np.ndarray]) -> str | None:
    """Find a frame that stays the same while the camera turns, even if its sensor noise is new."""
    moved_px = np.abs(np.diff(episode.joint_pos, axis=0) * episode.intrinsics.diagonal()[:2]).max(
        axis=1, initial=0
    )
    for step in np.flatnonzero(moved_px > 0.5).tolist():
        before, after = thumbnails[step], thumbnails[step + 1]
        change = cv2.norm(before, after, cv2.NORM_L2SQR)
        if change and (moved_px[step] <= _MOVED_PX or change > _FROZEN_SHARE * _shift_difference(after)):
            continue
        if change and _own_change(episode)[step] > _FROZEN_SHARE * _shift_difference(after):
            continue  # The turn may have cancelled the footage's own camera shake.
        # Mask out people: a tracked person stays in place, and may hold most of the picture's detail.
        room = _clear_boxes(_people(episode, after.shape)[step], np.ones_like(after))
        if change <= max(
            _FROZEN_SHARE * _shift_difference(after, room), _noise_allowance(episode) * after.size
        ):
            return f"frame {step + 1} repeats frame {step} while the camera turns"
    return None


def _shift_difference(picture: np.ndarray, mask: np.ndarray | None = None) -> float:
    """The smaller squared difference from a one-pixel shift in x or y. That is `_MOVED_PX` in the frame."""
    halves = (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])
    return min(
        cv2.norm(picture[a], picture[b], cv2.NORM_L2SQR, None if mask is None else mask[b]) for a, b in halves
    )


def _people(episode: Signals, size: tuple[int, ...]) -> list[list[list[int]]]:
    """For each thumbnail after the first, boxes that cover the people in it and in the previous one.

    People move independently, so they must be masked out when checking the camera's rotation.
    """
    poses, outlines = episode.extrinsics[1:], list(map(outline_m, _faces(episode)))
    owners = [face for face, outline in enumerate(outlines) for _ in outline]
    edges = np.concatenate([np.empty((0, 4)), *outlines])
    places = episode.face_pos[1:, owners], episode.face_pos[:-1, owners]
    cards = np.concatenate([_corners(episode, edges, at, poses) for at in places], axis=2)
    swept = np.concatenate([cards.min(axis=2), cards.max(axis=2)], axis=-1)
    return np.clip(swept / 4 + (-1.5, -1.5, 2.5, 2.5), 0, max(size)).astype(int).tolist()


def _clear_boxes(boxes: list[list[int]], mask: np.ndarray) -> np.ndarray:
    """Clears the boxes in the mask, and returns it."""
    for left, top, right, bottom in boxes:
        mask[top:bottom, left:right] = 0
    return mask


def _noise_allowance(episode: Signals) -> float:
    """The squared difference that noise may put between two thumbnails, for each pixel."""
    noise = 255 * episode.metadata["scenario"]["layout"]["sensor"]["noise"] * appearance.GREY_NOISE_SHARE / 4
    return _ROUNDING + 3 * noise**2


def _own_change(episode: Signals) -> list[float]:
    """For each pair of consecutive thumbnails, the squared difference expected with a static camera."""
    return episode.metadata.get("own_change") or [0] * (len(episode) - 1)


def misaligned(episode: Signals, thumbnails: list[np.ndarray], grey: FrameReader) -> str | None:
    """Find a frame that does not match the previous one rotated by the joint motion.

    The camera only rotates, so one homography maps the whole room from each frame to the next.
    """
    size = thumbnails[0].shape[::-1]
    camera, rotation = _THUMBNAIL_FROM_FRAME @ episode.intrinsics, episode.extrinsics[:, :3, :3]
    next_from_last = camera @ rotation[1:].transpose(0, 2, 1) @ rotation[:-1] @ np.linalg.inv(camera)
    overlaps = _overlaps(next_from_last, size).tolist()
    people, noise, own_change = _people(episode, size), _noise_allowance(episode), _own_change(episode)
    streaks = _streaks_px(episode).tolist()
    for step, (homography, (left, top, right, bottom)) in enumerate(
        zip(next_from_last, overlaps, strict=True)
    ):
        room = np.zeros_like(thumbnails[0])
        room[top:bottom, left:right] = 1
        _clear_boxes(people[step], room)
        allowance = noise + (own_change[step] and _OWN_CHANGE * own_change[step] / max(room.sum(), 1))
        if _fits(thumbnails[step], thumbnails[step + 1], homography, room, allowance):
            continue
        # Fine stripes, such as blinds, alias in a thumbnail, so retry with blurred frames. Each frame also
        # gets the other's motion blur, so that both have the same.
        before, after = (
            thumbnail(cv2.GaussianBlur(smeared(grey(n), *streaks[other]), (0, 0), 3))
            for n, other in ((step, step + 1), (step + 1, step))
        )
        share = _MOIRE_SHARE if math.dist(*streaks[step : step + 2]) < 1 else _BLUR_SHARE
        moire = share * cv2.norm(thumbnails[step], thumbnails[step + 1], cv2.NORM_L2SQR) / room.size
        if not _fits(before, after, homography, room, allowance + moire):
            return f"frame {step + 1} is not frame {step} turned as the joints turn"
    return None


def _overlaps(next_from_last: np.ndarray, size: tuple[int, ...]) -> np.ndarray:
    """(N, 4): left, top, right and bottom of each picture's overlap with the previous, minus a border."""
    right, bottom = size[0] - 2, size[1] - 2
    corners = next_from_last @ np.array([[1, right, right, 1], [1, 1, bottom, bottom], [1, 1, 1, 1]])
    x, y = np.moveaxis(corners[:, :2] / np.maximum(corners[:, 2:], 1e-3), 1, 0)
    edges = x[:, [0, 3]].max(1), y[:, :2].max(1), x[:, 1:3].min(1), y[:, 2:].min(1)
    return np.ceil(np.stack(edges, axis=1)).clip(1, (right, bottom) * 2).astype(int)


def _fits(
    before: np.ndarray, after: np.ndarray, homography: np.ndarray, mask: np.ndarray, allowance: float
) -> bool:
    if (pixels := cv2.countNonZero(mask)) < _LEAST_OVERLAP * mask.size:
        return True
    turned = cv2.warpPerspective(before, homography, after.shape[::-1])
    misfit = cv2.norm(turned, after, cv2.NORM_L2SQR, mask) - allowance * pixels
    for shifted in (after[1:], after[:-1], mask[:-1]), (after[:, 1:], after[:, :-1], mask[:, :-1]):
        if (misfit := misfit - _MISFIT * cv2.norm(*shifted[:2], cv2.NORM_L2SQR, shifted[2])) <= 0:
            return True
    return False


def target_missing(episode: Signals, grey: FrameReader) -> str | None:
    """Looks for the target in its box, in a few frames from first to last."""
    if episode.target not in range(episode.face_pos.shape[1]):
        return None
    box_m = np.array([_faces(episode)[episode.target]["box_m"]])
    boxes = _corners(episode, box_m, episode.face_pos[:, [episode.target]], episode.extrinsics)[:, 0]
    streaks, (width, height) = _streaks_px(episode), np.ptp(boxes, axis=1).T
    sharp = (np.hypot(*streaks.T) <= _SMEARED * height) & (np.abs(streaks[:, 0]) <= _SMEARED_ACROSS * width)
    whole = in_frame(episode, boxes).all(axis=1) & sharp
    if screened := episode.metadata["scenario"]["layout"].get("screened_rad"):
        if fault := _shows_through(episode, grey, boxes, whole, screened):
            return fault
        whole &= ~overlapped(episode).any(axis=1)
    # A filmed face changes, so its look is stored for some of the steps.
    if filmed := episode.metadata.get("target_looks"):
        whole &= np.isin(np.arange(len(whole)), list(map(int, filmed)))
    if not (steps := _spread(whole)):
        return None
    sightings = [appearance.cells(grey(n), boxes[n]) for n in steps]
    if filmed or "target_look" in episode.metadata:
        looks = [np.array(filmed[str(n)] if filmed else episode.metadata["target_look"]) for n in steps]
    else:
        # Without a stored look, only check that the middle of the box stays the same throughout.
        middle = np.mean(sightings, axis=0)[1:-1, 1:-1]
        looks = [np.pad(middle, 1, constant_values=appearance.SEE_THROUGH)] * len(steps)
    for step, seen, look in zip(steps, sightings, looks, strict=True):
        least, height = appearance.VISIBLE, np.ptp(boxes[step, :, 1])
        if height < _RECOGNISABLE_PX:
            least = replace(least, contrast=0, likeness=-1)
        if shortfall := appearance.Visibility.of(seen, look).shortfall(least):
            return f"in frame {step} the target {shortfall}"
    return None


def _spread(frames: np.ndarray) -> list[int]:
    """A few evenly spaced indices of the frames that are marked true."""
    steps = np.flatnonzero(frames)
    return steps[np.linspace(0, len(steps) - 1, min(_FRAMES_CHECKED, len(steps))).astype(int)].tolist()


def _shows_through(
    episode: Signals, grey: FrameReader, boxes: np.ndarray, whole: np.ndarray, screened_rad: list[float]
) -> str | None:
    """Check that the target is not visible in frames where its face should be fully hidden."""
    x, y, _ = episode.face_pos[:, episode.target].T
    half_rad = np.arctan(_faces(episode)[episode.target]["box_m"][2] / np.hypot(x, y))
    behind = np.abs(np.arctan2(y, x) - np.mean(screened_rad)) < np.ptp(screened_rad) / 2 - half_rad
    look = np.array(episode.metadata["target_look"])
    for step in _spread(whole & behind):
        if not appearance.Visibility.of(appearance.cells(grey(step), boxes[step]), look).shortfall(
            _UNMISTAKABLE
        ):
            return f"in frame {step} the target shows, and is said to be hidden"
    return None


def _streaks_px(episode: Signals) -> np.ndarray:
    """(N, 2): each frame's motion blur."""
    shutter_s = episode.metadata["scenario"]["layout"]["sensor"].get("shutter_s", 0)
    turns = np.diff(episode.joint_pos, axis=0, prepend=episode.joint_pos[:1])
    return streak_px(turns, episode.intrinsics.diagonal()[:2], shutter_s, 1 / episode.features.rate_hz)


def _faces(episode: Signals) -> list[dict[str, Any]]:
    return episode.metadata["scenario"]["layout"]["faces"]


def _corners(episode: Signals, extents: np.ndarray, anchors: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """(N, B, 4, 2) pixels of (B, 4) boxes on cards at (N, B, 3), clockwise from the top left.

    A card stands upright and faces the camera.
    """
    edges, away = extents[..., None], (anchors - poses[:, None, :3, 3])[:, :, None]
    rightwards = away[..., [1, 0, 2]] * (1, -1, 0) / np.hypot(away[..., :1], away[..., 1:2])
    rays = away + edges[:, [0, 2, 2, 0]] * rightwards + edges[:, [1, 1, 3, 3]] * (0, 0, -1)
    pixels = rays @ (poses[:, None, :3, :3] @ episode.intrinsics.T)
    return pixels[..., :2] / np.maximum(pixels[..., 2:], 1e-3)
