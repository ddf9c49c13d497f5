"""Decodes ROS image messages to RGB. The layouts follow image_encodings.hpp in sensor_msgs."""

from typing import Any

import cv2
import numpy as np

from ocelot.robot.errors import RobotError

# For each family: its channels, and OpenCV's conversion to RGB. ROS names each in 8 and in 16 bits.
_FAMILIES = {
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    "mono": (1, cv2.COLOR_GRAY2RGB),
    "bayer_rggb": (1, cv2.COLOR_BayerRGGB2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerBGGR2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGBRG2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGRBG2RGB),
}
_PACKED = {f"{family}{bits}": layout for family, layout in _FAMILIES.items() for bits in (8, 16)} | {
    "uyvy": (2, cv2.COLOR_YUV2RGB_UYVY),
    "yuyv": (2, cv2.COLOR_YUV2RGB_YUYV),
}
# Formats with a luma plane and an interleaved chroma plane: the subsampling factor, and the conversion.
_PLANAR = {
    "nv12": (2, cv2.COLOR_YUV2RGB_NV12),
    "nv21": (2, cv2.COLOR_YUV2RGB_NV21),
    "nv24": (1, cv2.COLOR_YUV2RGB_NV12),
}
# Older ROS names, and the names that cv_bridge uses when no encoding is given.
_ALIASES = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "8uc1": "mono8", "8uc3": "bgr8", "8uc4": "bgra8"}


def picture_of(message: Any) -> np.ndarray:
    """The (height, width, 3) uint8 picture of an `Image` or a `CompressedImage`, from rclpy or from a bag."""
    if not hasattr(message, "encoding"):
        return _compressed(message)
    encoding = _ALIASES.get(message.encoding.lower(), message.encoding.lower())
    if encoding not in _PACKED and encoding not in _PLANAR:
        raise RobotError(
            f"cannot read images encoded as {message.encoding!r}; give an RGB, mono, Bayer or YUV topic"
        )
    try:
        return _planar(message, encoding) if encoding in _PLANAR else _packed(message, encoding)
    except (ValueError, cv2.error) as error:
        raise RobotError(
            f"a {message.encoding} image cannot be {message.width}×{message.height} "
            f"and hold {len(message.data)} bytes; mend its source"
        ) from error


def _packed(image: Any, encoding: str) -> np.ndarray:
    channels, conversion = _PACKED[encoding]
    wide = encoding.endswith("16")
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    samples = _unpadded(rows, image.width, channels * (2 if wide else 1))
    if wide:
        samples = samples[..., (0 if image.is_bigendian else 1) :: 2]  # the high bytes
    return samples if conversion is None else cv2.cvtColor(samples, conversion)


def _planar(image: Any, encoding: str) -> np.ndarray:
    shared, conversion = _PLANAR[encoding]
    data = np.frombuffer(image.data, np.uint8)
    # Drivers disagree on what `step` means here, so the planes' strides come from the size.
    luma, chroma = np.split(data, [len(data) * shared**2 // (shared**2 + 2)])
    luma = _unpadded(luma.reshape(image.height, -1), image.width, 1)
    chroma = _unpadded(chroma.reshape(image.height // shared, -1), image.width // shared, 2)
    # OpenCV takes one pair for every 2×2 pixels.
    return cv2.cvtColorTwoPlane(luma, chroma[:: 2 // shared, :: 2 // shared], conversion)


def _unpadded(rows: np.ndarray, width: int, pixel_bytes: int) -> np.ndarray:
    if not (width and len(rows)):
        raise ValueError("the image is empty")
    return rows[:, : width * pixel_bytes].reshape(len(rows), width, pixel_bytes)


def _compressed(image: Any) -> np.ndarray:
    """image_transport's `format` reads like "rgb8; jpeg compressed bgr8". Others give just "jpeg"."""
    original, _, stored = image.format.lower().partition(";")
    data, mosaic = np.frombuffer(image.data, np.uint8), original.startswith("bayer") and original in _PACKED
    flags = cv2.IMREAD_ANYCOLOR if mosaic else cv2.IMREAD_COLOR
    picture = cv2.imdecode(data, flags) if len(data) and "depth" not in stored else None
    if picture is None:
        raise RobotError(f"cannot read an image compressed as {image.format!r}; give a JPEG or PNG topic")
    if picture.ndim == 2:
        return cv2.cvtColor(picture, _PACKED[original][1] or cv2.COLOR_GRAY2RGB)
    # The format's last word is the channel order given to the encoder, which decoding preserves.
    return picture if "compressed rgb" in stored else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)
