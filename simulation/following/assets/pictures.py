"""Writes and reads a library's pictures, in the form that the engines expect."""

import hashlib
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ocelot.simulation.following.assets.library import Asset, Kind, Split, plural
from ocelot_data.errors import InputError

CLEAR_BORDER_PX = 2


def _read(path: Path, flags: int, conversion: int) -> np.ndarray:
    picture = cv2.imdecode(np.fromfile(path, np.uint8), flags)
    if picture is None:
        raise InputError(f"{path} is not a readable picture; restore it or import it again")
    return cv2.cvtColor(picture, conversion)


def read_card(path: Path) -> np.ndarray:
    """sRGB with straight alpha, RGBA uint8."""
    return _read(path, cv2.IMREAD_UNCHANGED, cv2.COLOR_BGRA2RGBA)


def read_surface(path: Path) -> np.ndarray:
    """sRGB, uint8."""
    return _read(path, cv2.IMREAD_COLOR, cv2.COLOR_BGR2RGB)


def lay_over(layer: np.ndarray, patch: np.ndarray) -> None:
    """Lay premultiplied RGBA over a patch, in place."""
    clear = cv2.bitwise_not(cv2.extractChannel(layer, 3))
    cv2.add(layer, cv2.multiply(patch, cv2.merge([clear] * 4), scale=1 / 255), patch)


def cut_out(rgb: np.ndarray, alpha: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """A card's RGBA picture from two uint8 arrays, and where its top left corner lay in them.

    It is cropped to the figure with a clear border. The figure's colours spread into the clear area,
    so that a renderer that filters colour and alpha apart draws no halo.
    """
    x, y, width, height = cv2.boundingRect(alpha)
    pad = CLEAR_BORDER_PX
    rgba = cv2.merge([rgb, alpha])[y : y + height, x : x + width]
    rgba = cv2.copyMakeBorder(rgba, pad, pad, pad, pad, cv2.BORDER_CONSTANT)
    clear = rgba[..., 3] == 0
    _, nearest = cv2.distanceTransformWithLabels(
        clear.view(np.uint8), cv2.DIST_L1, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    bled = rgba.view(np.uint32)[..., 0][~clear][nearest - 1][..., None].view(np.uint8)
    bled[..., 3] = rgba[..., 3]
    return bled, (x - pad, y - pad)


def store(folder: Path, kind: Kind, split: Split, picture: np.ndarray, **facts: Any) -> Asset:
    """Saves an RGBA picture as PNG or an RGB one as JPEG, named after its content."""
    if picture.shape[2] == 4:
        ending, bgr, options = ".png", cv2.cvtColor(picture, cv2.COLOR_RGBA2BGRA), []
    else:
        ending, bgr, options = (
            ".jpg",
            cv2.cvtColor(picture, cv2.COLOR_RGB2BGR),
            [cv2.IMWRITE_JPEG_QUALITY, 90],
        )
    data = cv2.imencode(ending, bgr, options)[1].tobytes()
    digest = hashlib.sha256(data).hexdigest()[:16]
    file = f"{plural(kind)}/{digest}{ending}"
    (folder / file).parent.mkdir(parents=True, exist_ok=True)
    (folder / file).write_bytes(data)
    return Asset(id=digest, kind=kind, file=file, size=picture.shape[1::-1], split=split, **facts)
