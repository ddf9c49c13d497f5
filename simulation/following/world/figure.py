"""A person's picture: any face of a library, posed, lit and set on a body.

A body's asset is two panels side by side. The left one is its picture, with grey skin. In the right one, red
marks the skin and green the hands in front of the head. The asset's `box` says where the face belongs.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ocelot.robot.config.model import Model
from ocelot.simulation.following.assets.pictures import lay_over, read_card

Box = tuple[float, float, float, float]
FACE_PX = 100
BANDS = 10
_LEFT, _TOP, _RIGHT, _BOTTOM = -128, -128, 128, 152
"""The head's window, in pixels from the aim point."""
_X = np.arange(_LEFT, _RIGHT, dtype=np.float32)[None] + 0.5
_Y = np.arange(_TOP, _BOTTOM, dtype=np.float32)[:, None] + 0.5
_BULGE = 26 * np.exp(np.maximum(-((_X / 50) ** 4) - ((_Y + 8) / 50) ** 4, -20))
"""The approximate depth of each pixel of a head, which sets how far it moves in a nod."""
_NECK_Y = 66
_BODY_SKIN = 175
"""The grey level of a body's skin in full light."""


class Pose(Model):
    """How one person looks in one scene."""

    mirrored: bool = False
    roll_rad: float = 0
    nod_rad: float = 0
    side_light: float = 0
    """From -1, with the picture's right in shadow, to 1."""
    back_light: float = 0
    """From 0 to 1: a dim, flat figure."""


@dataclass(frozen=True)
class Trunk:
    texture: Path
    box: Box
    mirrored: bool
    drop: float
    """From the aim point down to the floor, in heights of the face's box."""


@dataclass(frozen=True)
class Figure:
    head: Path
    box: Box
    pose: Pose
    trunk: Trunk | None


class Drawing(NamedTuple):
    premultiplied: np.ndarray
    corner: tuple[int, int]
    """Its top left, in pixels from the aim point. The face's box is `FACE_PX` high."""

    def outline(self) -> np.ndarray:
        """(BANDS, 4): stacked boxes that together cover the figure."""
        alpha = cv2.extractChannel(self.premultiplied, 3)
        rows = np.linspace(0, 1, BANDS + 1) ** 1.6 * len(alpha)
        bands: list[tuple[int, ...] | None] = []
        for top, bottom in pairwise(rows.round().astype(int).tolist()):
            left, down, width, height = cv2.boundingRect(alpha[top:bottom])
            bands.append((left, top + down, left + width, top + down + height) if width else None)
        held = [band for band in bands if band] or [(0, 0, *alpha.shape[::-1])]
        return np.add([band or held[0] for band in bands], self.corner * 2)


class _Bust(NamedTuple):
    picture: np.ndarray
    """Premultiplied, in the head's window."""
    neck_x: float
    skin: tuple[float, ...]


@lru_cache(maxsize=256)
def _bust(texture: Path, box: Box) -> _Bust:
    x0, y0, x1, y1 = box
    scale = FACE_PX / (y1 - y0)
    shift = (0.5 - np.array([x0 + x1, y0 + y1]) / 2) * scale - 0.5 - (_LEFT, _TOP)
    source = cv2.cvtColor(read_card(texture), cv2.COLOR_RGBA2mRGBA)
    picture = cv2.warpAffine(source, np.column_stack([scale * np.eye(2), shift]), (_X.size, _Y.size))
    # A turned face is offset from its neck, so locate the neck from the middle of the shoulders.
    chest = picture[100 - _TOP : 120 - _TOP, :, 3].sum(axis=0, dtype=float)
    neck_x = float(np.clip(chest @ _X[0] / (chest.sum() + 1e4), -45, 45))
    cheeks = picture[2 - _TOP : 16 - _TOP, -16 - _LEFT : 16 - _LEFT, :3].reshape(-1, 3)
    return _Bust(picture, neck_x, tuple(np.quantile(cheeks, 0.6, axis=0).tolist()))


def _apply_gains(picture: np.ndarray, *gains: np.ndarray) -> np.ndarray:
    """Multiply each channel by its own uint8 gain, where 128 means 1."""
    return cv2.multiply(picture, cv2.merge(gains), scale=1 / 128)


def _masked(picture: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return _apply_gains(picture, *[cv2.convertScaleAbs(mask.clip(0, 1), alpha=128)] * 4)


def _light(pose: Pose, x: np.ndarray, rows: int, skin: tuple[float, ...]) -> np.ndarray:
    """A gain for `_apply_gains`, where `x` runs from -1 to 1 across the form."""
    shadow = 0.5 * abs(pose.side_light) * (1 - np.tanh(2 * x * math.copysign(1, pose.side_light))) / 2
    # Dark skin is dimmed less, so that it stays visible.
    gain = 1 - min(1, sum(skin) / 450) * (1 - (1 - shadow) * (1 - 0.45 * pose.back_light))
    return cv2.repeat(cv2.convertScaleAbs(gain.reshape(1, -1), alpha=128), rows, 1)


def _posed(picture: np.ndarray, pose: Pose) -> np.ndarray:
    """Apply mirroring, nod and roll. The roll is about the aim point, so it does not move that point."""
    cos, sin = math.cos(pose.roll_rad), math.sin(pose.roll_rad)
    x = (_X * cos + _Y * sin) * (-1 if pose.mirrored else 1) - (_LEFT + 0.5)
    y = (_Y * cos - (_TOP + 0.5)) - _X * sin - _BULGE * math.sin(pose.nod_rad)
    return cv2.remap(picture, x, y, cv2.INTER_LINEAR)


def _body(trunk: Trunk, pose: Pose, skin: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Return the body, the hands in front of the head, and the neck's x and y, at the head's scale."""
    colours, masks = np.hsplit(stored_card(trunk.texture), 2)
    x0, y0, x1, y1 = trunk.box
    x, y, (height, width) = (x0 + x1) / 2, (y0 + y1) / 2, colours.shape[:2]
    if trunk.mirrored:
        colours, masks, x = cv2.flip(colours, 1), cv2.flip(masks, 1), width - x
    is_skin, is_hand = cv2.split(masks)[:2]
    light = _light(pose, (np.arange(width) - x) / 60, height, skin)
    tints = [cv2.convertScaleAbs(is_skin, alpha=128 * (c / _BODY_SKIN - 1) / 255, beta=128) for c in skin]
    gains = [cv2.multiply(tint, light, scale=1 / 128) for tint in tints]
    colours = cv2.min(
        _apply_gains(colours, *gains, np.full_like(light, 128)), cv2.merge([colours[..., 3]] * 4)
    )
    scale = trunk.drop * FACE_PX / (height - y)
    hands = _masked(colours[: height // 3], is_hand[: height // 3] / np.float32(255))
    picture, hands = (cv2.resize(each, None, fx=scale, fy=scale) for each in (colours, hands))
    return picture, hands, x * scale, y * scale


@lru_cache(maxsize=400)
def stored_card(texture: Path) -> np.ndarray:
    """Premultiplied. It is shared, and must not be changed."""
    return cv2.cvtColor(read_card(texture), cv2.COLOR_RGBA2mRGBA)


@lru_cache(maxsize=8)
def draw(figure: Figure) -> Drawing:
    pose, bust = figure.pose, _bust(figure.head, figure.box)
    picture, whole = bust.picture, np.full(bust.picture.shape[:2], 128, np.uint8)
    if figure.trunk:  # mask out the portrait's shoulders, as the body has its own
        off_neck = np.abs(_X - bust.neck_x)
        picture = _masked(picture, np.maximum((46 - _Y) / 8, np.minimum((58 - off_neck) / 6, (100 - _Y) / 8)))
    light = _light(pose, _X / 45, _Y.size, bust.skin)
    head = _apply_gains(_posed(picture, pose), light, light, light, whole)
    if not figure.trunk:
        return _cropped(head, _LEFT, _TOP)

    neck_x = bust.neck_x * (-1 if pose.mirrored else 1) - _NECK_Y * math.sin(pose.roll_rad)
    body, hands, x, y = _body(figure.trunk, pose, bust.skin)
    at = round(neck_x - x), round(-y)
    left, top = min(_LEFT, at[0]), min(_TOP, at[1])
    right, bottom = max(_RIGHT, at[0] + body.shape[1]), max(_BOTTOM, at[1] + len(body))
    sheet = np.zeros((bottom - top, right - left, 4), np.uint8)

    def under(layer: np.ndarray, x: int, y: int) -> np.ndarray:
        return sheet[y - top :, x - left :][: len(layer), : layer.shape[1]]

    under(body, *at)[:] = body
    # Long hair goes behind the shoulders, and the chin and throat in front of them.
    throat = (1 - ((_X - 0.55 * neck_x) / (36 + 0.5 * abs(neck_x))) ** 2 - ((_Y - 20) / 58) ** 2) * 4
    in_front = np.maximum(throat, (52 - _Y) / 6)
    before, hidden = _masked(head, in_front), _masked(head, 1 - in_front)
    window = under(head, _LEFT, _TOP)
    shown = cv2.add(before, cv2.multiply(hidden, cv2.merge([~window[..., 3]] * 4), scale=1 / 255))
    lay_over(shown, window)
    lay_over(hands, under(hands, *at))
    return _cropped(sheet[: at[1] + len(body) - top], left, top)


def _cropped(picture: np.ndarray, left: int, top: int) -> Drawing:
    """Crop to the figure, leaving a transparent border."""
    x, y, width, height = cv2.boundingRect(cv2.extractChannel(picture, 3))
    rimmed = cv2.copyMakeBorder(picture[y : y + height, x : x + width], 2, 0, 2, 2, cv2.BORDER_CONSTANT)
    return Drawing(rimmed, (left + x - 2, top + y - 2))
