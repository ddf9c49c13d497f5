"""Reads photos as phones and cameras save them."""

import hashlib
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

MAX_MEGAPIXELS = 250
MAX_BYTES = 500_000_000
WORKING_PX = 2048
"""The longest side that is kept. A face that can be found at all is then about as large as its card."""
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF")
Image.MAX_IMAGE_PIXELS = None  # Pillow's limit is below a 200-megapixel phone's; `read_photo` has its own


class Unusable(Exception):
    """A photo that is left out of the library. The message is the reason."""


def photo_digest(path: Path) -> str:
    try:
        if not path.is_file():
            raise Unusable("not a plain file; links to folders are not followed")
        if path.stat().st_size > MAX_BYTES:
            raise Unusable(f"over the limit of {MAX_BYTES // 10**6} MB")
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise Unusable(f"cannot be read ({error.strerror})") from error


def read_photo(path: Path) -> np.ndarray:
    """Upright RGBA uint8, at most `WORKING_PX` on a side."""
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise Unusable(f"{file.width}×{file.height} is over the limit of {MAX_MEGAPIXELS} megapixels")
            file.draft(None, (WORKING_PX // 2, WORKING_PX // 2))
            photo = ImageOps.exif_transpose(file)
    except UnidentifiedImageError as error:
        advice = "; export it as JPEG" if path.suffix.lower() in (".heic", ".heif", ".dng") else ""
        raise Unusable(f"not a JPEG, PNG, WebP, AVIF, TIFF or BMP picture{advice}") from error
    except (OSError, ValueError, SyntaxError) as error:
        raise Unusable(f"cannot be read ({error})") from error
    if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    photo = photo.convert("RGBA")
    photo.thumbnail((WORKING_PX, WORKING_PX))
    return np.asarray(photo)


def flatten(rgba: np.ndarray) -> np.ndarray:
    """RGB, over mid grey. What lies under clear pixels must not count as content."""
    photo = Image.fromarray(rgba)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", photo.size, "grey"), photo).convert("RGB"))
