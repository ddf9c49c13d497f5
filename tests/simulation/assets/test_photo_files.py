"""Photos as phones, cameras and editors save them. They are imported as walls, whose pixels are kept."""

import io
import random
import struct

import numpy as np
import pillow_heif
import pytest
from PIL import Image

from ocelot.simulation.following.assets.importer import importing
from ocelot.simulation.following.assets.importer.importing import add_photos
from tests.support import profiles
from tests.support.photos import save_portraits

RED, BLACK = (255, 0, 0), (0, 0, 0)
RED_IN_P3, RED_IN_BT2020, RED_IN_ADOBE = (234, 51, 35), (208, 74, 34), (219, 0, 0)
"""sRGB's red in each space. BT.2020's is (0.627, 0.069, 0.016) in light, here under sRGB's curve."""


def flag(colour=RED, mode="RGB", rest=BLACK):
    """Wider than high, with `colour` in the top left quarter."""
    photo = Image.new(mode, (256, 192), rest)
    photo.paste(colour, (0, 0, 128, 96))
    return photo


def save_heif(photo, path, **options):
    pillow_heif.from_pillow(photo).save(path, quality=95, **options)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def stored_corner(folder):
    """The top left colour of the one wall, which must be upright."""
    outcome = add_photos(folder, folder.parent / "lib", "background")
    assert not outcome.skipped
    wall = np.asarray(Image.open(folder.parent / "lib" / outcome.added[0].file), int)
    assert wall.shape == (384, 512, 3) and wall[220:].max() < 20 and wall[:, 290:].max() < 20
    return wall[90, 120]


def exif(*entries):
    """Each entry is a tag, a type, a count and at most four bytes."""
    table = b"".join(struct.pack("<HHI4s", *entry) for entry in entries)
    return b"Exif\0\0II*\0" + struct.pack("<IH", 8, len(entries)) + table + bytes(4)


TURNED = (0x0112, 3, 1, b"\6")


@pytest.mark.parametrize("ending", ["jpg", "png", "webp"])
@pytest.mark.parametrize(
    "entries",
    [
        [TURNED, (0x011A, 2, 3, b"72")],
        [TURNED, (0x0128, 2, 4, b"dpi")],
        [(0x010F, 11, 1, struct.pack("<f", 1.5)), TURNED],
        [TURNED, (0x8769, 4, 1, b"\xff\xff\xff\x7f")],
        [(0x0112, 2, 2, b"6")],
        [(0x0112, 1, 1, b"\6")],
    ],
    ids=[
        "resolution as text",
        "unit as text",
        "make as number",
        "lost block",
        "turn as text",
        "turn as byte",
    ],
)
def test_a_photo_with_an_odd_exif_tag_is_added_upright(folder, entries, ending):
    flag().rotate(90, expand=True).save(folder / f"odd.{ending}", exif=exif(*entries))
    assert stored_corner(folder) == pytest.approx(RED, abs=4)


@pytest.mark.parametrize("block", [b"Exif\0\0nonsense", exif((0x0112, 3, 1, b"\x63")), exif(TURNED)[:18]])
def test_a_photo_with_unreadable_exif_is_added_as_it_lies(folder, block):
    flag().save(folder / "odd.png", exif=block)
    assert stored_corner(folder) == pytest.approx(RED, abs=4)


def test_an_iphones_heic_is_added_upright_and_in_srgb(folder):
    sideways = flag(RED_IN_P3).rotate(90, expand=True)
    save_heif(sideways, folder / "IMG_0001.HEIC", exif=exif(TURNED), icc_profile=profiles.display_p3())
    assert stored_corner(folder) == pytest.approx(RED, abs=10)


@pytest.mark.parametrize("ending", ["jpg", "png", "webp", "tiff", "avif"])
def test_an_rgb_profile_is_applied(folder, ending):
    flag(RED_IN_P3).save(folder / f"wide.{ending}", icc_profile=profiles.display_p3())
    assert stored_corner(folder) == pytest.approx(RED, abs=10)


@pytest.mark.parametrize(
    ("photo", "ending", "profile", "expected"),
    [
        (flag(RED_IN_P3).quantize(), "png", profiles.display_p3(), RED),
        (flag(RED_IN_P3).convert("RGBA"), "png", profiles.display_p3(), RED),
        # Half of the light is level 188 in sRGB, and lightness 50 is level 119.
        (flag(128, "L", 0), "jpg", profiles.linear_grey(), (188,) * 3),
        (flag((128, 255), "LA", (0, 255)), "png", profiles.linear_grey(), (188,) * 3),
        (flag((255, 0, 0, 0), "CMYK", (0, 0, 0, 255)), "jpg", profiles.grey_inks(), (119,) * 3),
        (flag(), "jpg", b"not a profile", RED),
        (flag(), "jpg", profiles.display_p3()[:200], RED),
        (flag(), "jpg", profiles.grey_inks(), RED),
    ],
    ids=["palette", "alpha", "grey", "grey and alpha", "cmyk", "nonsense", "cut", "of other channels"],
)
def test_each_kind_of_profile_is_applied_and_a_broken_one_is_ignored(
    folder, photo, ending, profile, expected
):
    photo.save(folder / f"photo.{ending}", icc_profile=profile)
    assert stored_corner(folder) == pytest.approx(expected, abs=10)


@pytest.mark.parametrize("ending", ["heic", "avif"])
@pytest.mark.parametrize(
    ("primaries", "transfer", "colour", "expected"),
    [
        (12, 13, RED_IN_P3, RED),
        (9, 13, RED_IN_BT2020, RED),
        # ITU-R BT.2408 puts white at 58% of a PQ signal and 75% of an HLG one.
        (9, 16, (148,) * 3, (255,) * 3),
        (9, 18, (191,) * 3, (255,) * 3),
        # It puts 26 of white's 203 nits, level 100 in sRGB, at 38%.
        (9, 16, (97,) * 3, (100,) * 3),
    ],
    ids=["p3", "bt2020", "pq white", "hlg white", "pq grey"],
)
def test_a_gamut_that_is_named_by_numbers_is_applied(folder, ending, primaries, transfer, colour, expected):
    path = folder / f"wide.{ending}"
    if ending == "heic":
        save_heif(flag(colour), path, color_primaries=primaries, transfer_characteristics=transfer)
    else:
        flag(colour).save(path, quality=95)
        head, box, rest = path.read_bytes().partition(b"colrnclx")
        path.write_bytes(head + box + struct.pack(">HH", primaries, transfer) + rest[4:])
    assert stored_corner(folder) == pytest.approx(expected, abs=10)


def test_a_cameras_adobe_rgb_without_a_profile_is_converted(folder):
    tags = Image.Exif()
    tags[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    flag(RED_IN_ADOBE).save(folder / "_DSC0001.JPG", exif=tags)
    assert stored_corner(folder) == pytest.approx(RED, abs=10)


def test_no_damaged_photo_ends_an_import(folder):
    rng, small = random.Random(0), flag().resize((48, 36))
    for kind in ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "AVIF", "HEIF"):
        whole = io.BytesIO()
        save = save_heif if kind == "HEIF" else Image.Image.save
        save(small, whole, format=kind, exif=exif(TURNED, (0x011A, 3, 1, b"H")))
        for number in range(25):
            data = bytearray(whole.getvalue())
            for _ in range(rng.randint(1, 4)):
                data[rng.randrange(min(len(data), 400))] = rng.randrange(256)
            (folder / f"{number}.{kind}").write_bytes(data)
    Image.new("RGB", (1, 3000)).save(folder / "thread.png")
    outcome = add_photos(save_portraits(folder, [0]), folder.parent / "lib")
    assert len(outcome.added) == 1 and len(outcome.skipped) == 7 * 25 + 1
    assert not any("\n" in reason for reason in outcome.skipped.values())


def test_an_unforeseen_error_costs_only_its_photo(folder, monkeypatch):
    def read(path, real=importing.read_photo):
        return real(path) if path.name == "0.jpg" else 1 / 0

    monkeypatch.setattr(importing, "read_photo", read)
    outcome = add_photos(save_portraits(folder, [0, 1]), folder.parent / "lib")
    assert len(outcome.added) == 1 and "ZeroDivisionError" in outcome.skipped["1.jpg"]
