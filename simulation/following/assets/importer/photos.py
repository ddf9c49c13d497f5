"""Reads photos as phones and cameras save them."""

import hashlib
import struct
import warnings
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError
from pillow_heif import register_heif_opener

from ocelot.simulation.following.assets.importer import colours

MAX_MEGAPIXELS = 250
MAX_BYTES = 500_000_000
WORKING_PX = 2048
"""The longest side that is kept. The smallest detectable face is then about the size of a card's face."""
_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF")
_TO_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""By EXIF orientation. `ImageOps.exif_transpose` also rewrites the other tags, and fails on an odd one."""
_DAMAGED_EXIF = (SyntaxError, ValueError, TypeError, KeyError, OSError, struct.error)

register_heif_opener()
warnings.filterwarnings("ignore", module="PIL.TiffImagePlugin")  # Warnings about odd EXIF tags.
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


def _upright(photo: Image.Image, file: Image.Image) -> Image.Image:
    with suppress(*_DAMAGED_EXIF):
        tag = file.getexif().get(ExifTags.Base.Orientation, 1)
        # Some programs store the number as text, as a byte or as a fraction.
        number = tag[0] if isinstance(tag, bytes | str | tuple) and tag else tag
        return photo.transpose(_TO_UPRIGHT[int(number)])
    return photo


def _says_adobe_rgb(file: Image.Image) -> bool:
    """A camera that is set to Adobe RGB embeds no profile, and says so only in this tag."""
    with suppress(*_DAMAGED_EXIF):
        return file.getexif().get_ifd(ExifTags.IFD.Interop)[ExifTags.Interop.InteropIndex] == "R03"
    return False


def _in_srgb(photo: Image.Image, file: Image.Image, path: Path) -> Image.Image:
    if profile := file.info.get("icc_profile"):
        return colours.from_profile(photo, profile)
    if codes := file.info.get("nclx_profile"):
        return colours.from_codes(photo, codes["color_primaries"], codes["transfer_characteristics"])
    if file.format == "AVIF":
        with av.open(str(path)) as container:  # Pillow does not pass on an AVIF's codes
            codec = container.streams.video[0].codec_context
            return colours.from_codes(photo, codec.color_primaries, codec.color_trc)
    return colours.from_adobe_rgb(photo) if _says_adobe_rgb(file) else photo


def _working_copy(file: Image.Image, path: Path, longest_px: int) -> Image.Image:
    file.draft(None, (longest_px // 2, longest_px // 2))
    photo = file
    if photo.mode.startswith("I"):  # Pillow would clip 16-bit grey instead of scaling it
        photo = Image.fromarray((np.asarray(photo) >> 8).astype(np.uint8))
    # A profile describes the file's own channels: grey, RGB or CMYK.
    channels = {"1": "L", "L": "L", "LA": "L", "CMYK": "CMYK"}.get(photo.mode, "RGB")
    photo = photo.convert("RGBA" if photo.has_transparency_data else channels)
    photo.thumbnail((longest_px, longest_px))
    rgba = _in_srgb(photo.convert(channels), file, path).convert("RGBA")
    if photo.mode == "RGBA":
        rgba.putalpha(photo.getchannel("A"))
    return _upright(rgba, file)


def read_photo(path: Path, longest_px: int = WORKING_PX) -> np.ndarray:
    """Upright RGBA uint8 in sRGB, at most `longest_px` on a side."""
    try:
        with Image.open(path, formats=_FORMATS) as file:
            if file.width * file.height > MAX_MEGAPIXELS * 1e6:
                raise Unusable(f"{file.width}×{file.height} is over the limit of {MAX_MEGAPIXELS} megapixels")
            return np.asarray(_working_copy(file, path, longest_px))
    except UnidentifiedImageError as error:
        advice = "; export it as JPEG" if path.suffix.lower() in (".heic", ".heif", ".dng") else ""
        raise Unusable(f"not a JPEG, HEIC, PNG, WebP, AVIF, TIFF or BMP picture{advice}") from error
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise Unusable(f"cannot be read ({' '.join(str(error).split())})") from error


def flatten(rgba: np.ndarray) -> np.ndarray:
    """Composite onto mid grey, so that colours under transparent pixels are ignored."""
    photo = Image.fromarray(rgba)
    return np.asarray(Image.alpha_composite(Image.new("RGBA", photo.size, "grey"), photo).convert("RGB"))
