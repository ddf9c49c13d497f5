"""Reading datasets and shards of schema 1, which store no features and are all of the task `follow-face`.

Their features are inferred when they are opened. No file is rewritten.
"""

import json
import math
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import h5py

from ocelot_data.dataset.entry import EPISODE_FILES
from ocelot_data.episode.file import DAMAGE
from ocelot_data.pan_tilt.features import TASK, features

RIG: dict[str, Any] = {
    "camera": {"fov_deg": 62.2, "size": [640, 480], "rate_hz": 15, "height_m": 1.0},
    "frame": [224, 224],
    "pan_deg": [-90.0, 90.0],
    "tilt_deg": [-45.0, 45.0],
    "speed_rad_s": 6.0,
    "servo": None,
}
RIG_WITNESSES = 3
"""How many episodes are read to infer the rig. With three, a majority overrules a damaged one."""


def upgrade_metadata(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Convert the content of a dataset's `metadata.json` to the current schema."""
    rig = _rig(folder)
    settings = fields["settings"] and fields["settings"] | {"task": TASK, "rig": rig}
    sources = [_source(source, rig) for source in fields["sources"]]
    return fields | features(rig).model_dump() | {"settings": settings, "sources": sources}


def upgrade_plan(fields: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Convert the content of a shard's `shard.json` to the current schema."""
    rig = _rig(folder)
    return fields | {"features": features(rig), "source": _source(fields["source"], rig)}


def _source(source: dict[str, Any], rig: dict[str, Any]) -> dict[str, Any]:
    return source | {"settings": source["settings"] | {"task": TASK, "rig": rig}}


def _rig(folder: Path) -> dict[str, Any]:
    """Infer the rig from the episodes, which are the only record of any edits to the URDF."""
    found = []
    for path in islice(folder.glob(EPISODE_FILES), RIG_WITNESSES):
        with suppress(*DAMAGE, ArithmeticError), path.open("rb") as opened, h5py.File(opened) as file:
            (fx, _, cx), (_, fy, cy), _ = file["intrinsics"][()].tolist()
            width, height = round(2 * cx + 1), round(2 * cy + 1)
            camera = {
                "fov_deg": round(2 * math.degrees(math.atan(width / 2 / fx)), 2),
                "size": [640, round(640 * (height / fy) / (width / fx))],
                "rate_hz": round(1 / float(file["timestamp"][1])),
                "height_m": round(float(file["extrinsics"][0, 2, 3]), 6),
            }
            found.append(json.dumps(RIG | {"camera": camera, "frame": [width, height]}))
    return json.loads(mode(found)) if found else RIG
