"""Each layout is packed here by hand from its definition, and must come back as the same colours."""

from io import BytesIO
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from ocelot.robot.errors import RobotError
from ocelot.robot.views import from_message
from tests.support.rigs import RIG

COLOURS = np.array([[(200, 40, 30), (30, 180, 60)], [(40, 60, 210), (220, 200, 50)]], np.uint8)
PICTURE = COLOURS.repeat(240, axis=0).repeat(320, axis=1)
PLANES = dict(zip("rgb", np.moveaxis(PICTURE, 2, 0), strict=True)) | {"a": np.full((480, 640), 255, np.uint8)}
BT_601 = np.array([[65.481, 128.553, 24.966], [-37.797, -74.203, 112], [112, -93.786, -18.214]]) / 255
Y, U, V = np.moveaxis((PICTURE @ BT_601.T + (16, 128, 128)).round().astype(np.uint8), 2, 0)


def interleaved(*planes):
    return np.dstack(planes).reshape(len(planes[0]), -1)


def mosaic(pattern):
    samples = np.zeros((480, 640), np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        samples[row::2, column::2] = PLANES[colour][row::2, column::2]
    return samples


def image(encoding, *planes, padding=0, **fields):
    rows = [np.pad(plane, [(0, 0), (0, padding * plane.shape[1] // planes[0].shape[1])]) for plane in planes]
    data = b"".join(plane.tobytes() for plane in rows)
    shape = {"width": 640, "height": 480, "step": rows[0].strides[0], "is_bigendian": 0}
    return SimpleNamespace(encoding=encoding, data=data, **shape | fields)


def compressed(form, picture, codec):
    Image.fromarray(picture).save(data := BytesIO(), codec)
    return SimpleNamespace(format=form, data=data.getvalue())


def assert_shows(message, colours=COLOURS):
    view = from_message(message, RIG)
    assert (view.shape, view.dtype) == ((480, 640, 3), np.uint8)
    assert view[120::240, 160::320].astype(int) == pytest.approx(colours, abs=3)


SAMPLES = {
    order: interleaved(*(PLANES[colour] for colour in order)) for order in ("rgb", "bgr", "rgba", "bgra")
} | {f"bayer_{pattern}": mosaic(pattern) for pattern in ("rggb", "bggr", "gbrg", "grbg")}
YUYV = interleaved(Y[:, ::2], U[:, ::2], Y[:, 1::2], V[:, ::2])
UYVY = interleaved(U[:, ::2], Y[:, ::2], V[:, ::2], Y[:, 1::2])
LAYOUTS = {f"{family}8": [samples] for family, samples in SAMPLES.items()} | {
    "8UC3": [SAMPLES["bgr"]],
    "yuyv": [YUYV],
    "yuv422_yuy2": [YUYV],
    "uyvy": [UYVY],
    "yuv422": [UYVY],
    "nv12": [Y, interleaved(U[::2, ::2], V[::2, ::2])],
    "nv21": [Y, interleaved(V[::2, ::2], U[::2, ::2])],
    "nv24": [Y, interleaved(U, V)],
}
GREYS = COLOURS[..., [0, 0, 0]]


@pytest.mark.parametrize("padding", [0, 64])
@pytest.mark.parametrize("encoding", LAYOUTS)
def test_each_8_bit_encoding_keeps_its_colours(encoding, padding):
    assert_shows(image(encoding, *LAYOUTS[encoding], padding=padding))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("family", [*SAMPLES, "mono"])
def test_each_16_bit_encoding_is_read_in_its_own_byte_order(family, order):
    samples = (SAMPLES.get(family, PLANES["r"]).astype(int) * 256 + 7).astype(f"{order}u2")
    message = image(f"{family}16", samples, padding=3, is_bigendian=order == ">")
    assert_shows(message, GREYS if family == "mono" else COLOURS)


def test_a_planar_image_whose_step_counts_both_planes_is_read():
    assert_shows(image("nv12", *LAYOUTS["nv12"], step=960))


@pytest.mark.parametrize(
    ("form", "picture", "codec", "colours"),
    [
        ("jpeg", PICTURE, "jpeg", COLOURS),
        ("", PICTURE, "jpeg", COLOURS),
        ("rgb8; jpeg compressed bgr8", PICTURE, "jpeg", COLOURS),
        ("rgb8; jpeg compressed rgb8", PICTURE[..., ::-1], "jpeg", COLOURS),
        ("png", np.dstack([PICTURE, PLANES["a"]]), "png", COLOURS),
        ("bayer_grbg8; png compressed ", mosaic("grbg"), "png", COLOURS),
        ("bayer_rggb8; jpeg compressed bgr8", PICTURE, "jpeg", COLOURS),
        ("mono8; jpeg compressed ", PLANES["r"], "jpeg", GREYS),
        ("mono16; png compressed ", PLANES["r"].astype(np.uint16) * 256, "png", GREYS),
    ],
)
def test_a_compressed_image_keeps_its_colours(form, picture, codec, colours):
    assert_shows(compressed(form, picture, codec), colours)


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        (SimpleNamespace(format="h264", data=bytes(100)), "compressed as 'h264'"),
        (SimpleNamespace(format="jpeg", data=b""), "compressed as 'jpeg'"),
        (compressed("16UC1; compressedDepth png", Y, "png"), "compressedDepth"),
        (image("32FC1", Y), "encoded as '32FC1'"),
        (image("nv12", Y), "cannot be 640×480 and hold 307200 bytes"),
        (image("yuyv", YUYV, width=639), "cannot be 639×480"),
        (image("nv21", *LAYOUTS["nv21"], height=0), "cannot be 640×0"),
    ],
)
def test_what_is_no_picture_is_named(message, cause):
    with pytest.raises(RobotError, match=cause):
        from_message(message, RIG)
