"""Small ICC profiles, written from the specification, whose colours can be worked out by hand."""

import struct
from itertools import product

_D50 = (0.9642, 1.0, 0.8249)
DISPLAY_P3 = ((0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841))


def _fixed(*numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def _xyz(colour):
    return b"XYZ " + bytes(4) + _fixed(*colour)


def _profile(device, space, connection, tags):
    tags = tags | {b"wtpt": _xyz(_D50)}
    start, table, body = 132 + 12 * len(tags), b"", b""
    for name, data in tags.items():
        table += name + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    header = struct.pack(">I4xI", start + len(body), 0x02400000) + device + space + connection
    header = (header + bytes(12) + b"acsp").ljust(68, b"\0") + _fixed(*_D50)
    return header.ljust(128, b"\0") + struct.pack(">I", len(tags)) + table + body


def display_p3():
    curve = b"para" + struct.pack(">4xH2x", 3) + _fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {name + b"TRC": curve for name in (b"r", b"g", b"b")}
    tags |= {name + b"XYZ": _xyz(xyz) for name, xyz in zip((b"r", b"g", b"b"), DISPLAY_P3, strict=True)}
    return _profile(b"mntr", b"RGB ", b"XYZ ", tags)


def linear_grey():
    return _profile(b"mntr", b"GRAY", b"XYZ ", {b"kTRC": b"curv" + bytes(8)})


def grey_inks():
    """CMYK in which each coloured ink prints the neutral grey of lightness 50, and black prints black."""
    corners = b"".join(
        bytes([0 if black else 128 if any(inks) else 255, 128, 128])
        for *inks, black in product((0, 1), repeat=4)
    )
    ramp, identity = bytes(range(256)), _fixed(1, 0, 0, 0, 1, 0, 0, 0, 1)
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + identity + ramp * 4 + corners + ramp * 3
    return _profile(b"prtr", b"CMYK", b"Lab ", {b"A2B0": table, b"A2B1": table})
