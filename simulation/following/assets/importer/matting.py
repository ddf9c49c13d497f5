"""Cuts a person out of a photo. The outline has no straight edge, which a model might learn to follow."""

import cv2
import numpy as np

from ocelot.simulation.following.assets.importer.finding import Box
from ocelot.simulation.following.assets.pictures import cut_out

FACE_PX = 100
_LEFT, _TOP, _RIGHT, _BOTTOM = -124, -116, 124, 136
"""The card's window in pixels from the centre of the face."""
_X = np.arange(_LEFT, _RIGHT, dtype=np.float32)[None] + 0.5
_Y = np.arange(_TOP, _BOTTOM, dtype=np.float32)[:, None] + 0.5
_FADE_PX = 10


def _oval(y: float, half_width: float, half_height: float, power: float = 2) -> np.ndarray:
    """Below 1 inside, and growing in proportion to the distance from the centre."""
    return (np.abs(_X / half_width) ** power + np.abs((_Y - y) / half_height) ** power) ** (1 / power)


_FACE = _oval(-1, 35, 51) < 1
_SURELY = _FACE | (_oval(95, 26, 62) < 1) | (_oval(-28, 36, 36) < 1)
_LIKELY = (_oval(-10, 50, 66) < 1) | (_oval(130, 100, 75, 2.5) < 1)
_POSSIBLY = (_oval(-8, 82, 100, 2.4) < 1) | (_oval(130, 150, 92, 2.5) < 1)
_CROWN = _oval(-62, 36, 36, 3) < 1
_BRIM = (_oval(-46, 80, 18) < 1) | (_oval(-70, 46, 44, 3) < 1)
_ROUND_A_HAT = _oval(-66, 116, 64, 3) < 1
_VIGNETTE = _oval(10, 124, 126, 3) < 1


def _segment(rgb: np.ndarray, in_photo: np.ndarray, hat: bool) -> np.ndarray:
    """GrabCut at half size, seeded with where a head and shoulders lie round a face."""
    regions = [_SURELY | _CROWN & hat, _LIKELY | _BRIM & hat, _POSSIBLY | _ROUND_A_HAT & hat]
    labels = np.select(regions, [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD], cv2.GC_BGD).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(in_photo[::2, ::2].astype(np.uint8))
    labels, crop = labels[::2, ::2].copy(), np.s_[y : y + height, x : x + width]
    seeds = labels[crop].copy()
    if np.isin(seeds, (cv2.GC_BGD, cv2.GC_PR_BGD)).mean() > 0.02:  # Else the head fills the photo.
        small = cv2.resize(rgb, labels.shape[::-1], interpolation=cv2.INTER_AREA)[crop].copy()
        cv2.setRNGSeed(0)
        models = np.zeros((2, 1, 65))
        cv2.grabCut(small, seeds, (0, 0, 0, 0), models[0], models[1], 3, cv2.GC_INIT_WITH_MASK)
    labels[crop] = seeds
    person: np.ndarray = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    person = cv2.morphologyEx(person, cv2.MORPH_OPEN, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5)))
    outlines = cv2.findContours(person, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    body = [line for line in outlines if cv2.pointPolygonTest(line, (-_LEFT / 2, -_TOP / 2), False) >= 0]
    person = cv2.drawContours(np.zeros_like(person), body, -1, (1,), cv2.FILLED)
    smooth = cv2.GaussianBlur(cv2.resize(person.astype(np.float32), rgb.shape[1::-1]), (0, 0), 2)
    return ((smooth - 0.35) / 0.55).clip(0, 1)


def cut_out_person(rgba: np.ndarray, box: Box, hat: bool) -> tuple[np.ndarray, Box]:
    """Return the card and the face's box in it, scaled so that the face is `FACE_PX` high.

    With `hat`, more of the area above the head is kept, because cutting off a hat would make its label false.
    """
    x0, y0, x1, y1 = box
    scale = FACE_PX / (y1 - y0)
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    scaled = cv2.resize(
        cv2.cvtColor(rgba, cv2.COLOR_RGBA2mRGBA), None, fx=scale, fy=scale, interpolation=method
    )
    x, y = (x0 + x1) / 2 * scale, (y0 + y1) / 2 * scale
    shift = np.array([[1.0, 0, -round(x) - _LEFT], [0, 1, -round(y) - _TOP]])
    size = (_RIGHT - _LEFT, _BOTTOM - _TOP)
    scaled[..., :3] = np.minimum(scaled[..., :3], scaled[..., 3:])  # cubic overshoot would wrap round
    window = cv2.cvtColor(cv2.warpAffine(scaled, shift, size), cv2.COLOR_mRGBA2RGBA)
    in_photo = cv2.warpAffine(np.ones(scaled.shape[:2], np.uint8), shift, size) > 0
    rgb, alpha = window[..., :3], window[..., 3] / np.float32(255)
    if (alpha[in_photo] < 0.5).mean() < 0.15:  # The photo is not already a cut-out.
        alpha = alpha * _segment(rgb, in_photo, hat)

    # Where the photo or the card ends, the figure fades out along an oval, not along that edge.
    left, top, width, height = cv2.boundingRect(in_photo.astype(np.uint8))
    reach_x = np.where(_X < 0, -_LEFT - left, left + width + _LEFT).clip(1)
    reach_y = np.where(_Y < 0, -_TOP - top, top + height + _TOP).clip(1)
    frame = np.abs(_X / reach_x) ** 3 + np.abs(_Y / reach_y) ** 3 < 1
    shown = np.pad(frame & _VIGNETTE | _FACE & in_photo, 1).astype(np.uint8)
    fade = (cv2.distanceTransform(shown, cv2.DIST_L2, 5)[1:-1, 1:-1] / _FADE_PX).clip(0, 1)
    card, corner = cut_out(rgb, np.round(255 * alpha * fade).astype(np.uint8))
    x, y, half = x + shift[0, 2] - corner[0], y + shift[1, 2] - corner[1], (x1 - x0) / 2 * scale
    x0, y0, x1, y1 = np.round([x - half, y - FACE_PX / 2, x + half, y + FACE_PX / 2], 2).tolist()
    return card, (x0, y0, x1, y1)
