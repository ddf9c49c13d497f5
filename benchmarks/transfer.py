"""What each part of the default world is worth on real pictures: `train_vla.py` with one part left out.

    python -m benchmarks.transfer FOOTAGE_LIBRARY WORK_FOLDER [ROW ...]

Rows that the work folder already holds are not run again.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np

from ocelot.simulation.following.assets import builtin_folder
from ocelot.simulation.following.assets.library import MANIFEST, Manifest, read_manifest

ROOT = Path(__file__).parents[1]
KINDS = "one_person", "left_or_right", "nobody"
_NEUTRAL = {"saturation": 1, "gamma": 1} | dict.fromkeys(
    ("exposure_ev", "white_balance_ev", "defocus_deg", "shutter_s", "compressed"), 0
)
ROWS: dict[str, tuple[dict[str, Any], dict[str, int]]] = {
    "all": ({}, {}),
    "bodies": ({"faces": {"bodies": False}}, {}),
    "faces": (
        {"faces": dict.fromkeys(("roll_deg", "nod_deg", "side_light", "back_light"), 0)},
        {"face": 330},
    ),
    "homes": (
        {"room": {"furniture": 0, "tint": [0.3, 0.9], "wall_distance_m": 4, "height_m": 3}},
        {"background": 80},
    ),
    "camera": ({"sensor": _NEUTRAL}, {}),
    "kicks": ({"kicks": {"enabled": False}}, {}),
    "twins": ({"twins": False}, {}),
}
"""The settings that leave a part out, and how many of the first built-in assets of a kind are kept."""


def _library(folder: Path, kept: dict[str, int]) -> str:
    if not kept:
        return "builtin"
    shutil.copytree(builtin_folder(), folder, dirs_exist_ok=True)
    assets = read_manifest(folder).assets
    dropped = {a.id for kind, count in kept.items() for a in [a for a in assets if a.kind == kind][count:]}
    (folder / MANIFEST).write_text(
        Manifest(assets=tuple(a for a in assets if a.id not in dropped)).model_dump_json()
    )
    return str(folder)


def _ocelot(*arguments: object, check: bool = True) -> str:
    command = [str(Path(sys.executable).with_name("ocelot")), *map(str, arguments)]
    return subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True).stdout


def measure(row: str, footage: Path, work: Path, seeds: int) -> list[list[float]]:
    """For each training seed, the share of each kind of trial that is won."""
    settings, kept = ROWS[row]
    (scratch := work / row).mkdir(parents=True, exist_ok=True)
    data, slow_rig = scratch / "data", scratch / "rig.yaml"
    run = {"episodes": 720, "seconds": 1, "frames": "jpeg", "push": False, "output": str(data)}
    assets = _library(scratch / "assets", kept)
    (scratch / "params.yaml").write_text(json.dumps(settings | run | {"assets": assets}))
    slow_rig.write_text("rig: {camera: {rate_hz: 5}}")
    # Without kicks the data fails the balance gates, and is kept all the same.
    print(_ocelot("collect", "--config", scratch / "params.yaml", check=False), file=sys.stderr)
    shares = []
    for seed in range(seeds):
        policy = scratch / f"{seed}.onnx"
        flags = ["--frames", 900, "--steps", 600, "--seed", seed, "--cache", work / "features"]
        command = [ROOT / ".envs/lerobot/bin/python", ROOT / "examples/train_vla.py", data, policy, *flags]
        subprocess.run(
            list(map(str, command)), check=True, env=os.environ | {"PYTHONPATH": str(ROOT / "src")}
        )
        said = _ocelot("evaluate", "--footage", footage, "--policy", policy, "--config", slow_rig, "--json")
        shares.append([json.loads(said)["stills"][kind]["success_rate"] for kind in KINDS])
    shutil.rmtree(scratch)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    for row in args.rows:
        if not (result := args.work / f"{row}.json").exists():
            result.write_text(json.dumps(measure(row, args.footage, args.work.absolute(), args.seeds)))
        shares = 100 * np.array(json.loads(result.read_text())).T
        figures = (
            f"{k} {s.mean():.0f}% ({s.min():.0f}–{s.max():.0f})" for k, s in zip(KINDS, shares, strict=True)
        )
        print(f"{row}:", ", ".join(figures), flush=True)


if __name__ == "__main__":
    main()
