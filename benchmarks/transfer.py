"""What each part of the default world is worth on real pictures: `train_vla.py` with one part left out.

    python -m benchmarks.transfer WORK_FOLDER [ROW ...]

The row `photos` leaves nothing out, and adds portraits and photos of rooms. It needs the `train` extra, and
the test data in OCELOT_TEST_DATA. Run it again with the same folder to resume.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import ROOT
from benchmarks.photos import PORTRAITS
from ocelot.simulation.following.assets import builtin_folder
from ocelot.simulation.following.assets.library import MANIFEST, Manifest, read_manifest
from ocelot_data.parallel import cores

REAL = PORTRAITS.with_name("real")
SHARDS = 4
KINDS = "one_person", "left_or_right", "nobody"
_NEUTRAL = {"saturation": 1, "gamma": 1} | dict.fromkeys(
    ("exposure_ev", "white_balance_ev", "defocus_deg", "shutter_s", "compressed"), 0
)
ROWS: dict[str, tuple[dict[str, Any], dict[str, int]]] = {
    "all": ({}, {}),
    "photos": ({}, {}),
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


def _run(*command: object) -> str:
    """Each command gets one core, as many run at once."""
    env = os.environ | {"OMP_NUM_THREADS": "1", "OCELOT_YUNET": str(REAL / "yunet.onnx")}
    done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, env=env)
    return done.stdout


_ocelot = partial(_run, Path(sys.executable).with_name("ocelot"))


def configure(args: argparse.Namespace, row: str) -> None:
    (folder := args.work / row).mkdir(exist_ok=True)
    settings, kept = ROWS[row]
    assets = [_library(folder / "assets", kept)]
    if row == "photos":
        assets.append(str(folder / "assets"))
        for photos, kind in (PORTRAITS, "face"), (REAL / "rooms", "background"):
            _ocelot("assets", "add", photos, assets[1], "--kind", kind, "--detector", "yunet")
    run = {"episodes": args.episodes, "seconds": 1, "frames": "jpeg", "assets": assets}
    (folder / "params.yaml").write_text(json.dumps(settings | run))


def collect(folder: Path, shard: int) -> None:
    """With `ocelot shard`, since `collect` would fail the balance gates on data without kicks."""
    where = "--config", folder / "params.yaml", "--output", folder / f"shard-{shard}"
    _ocelot("shard", *where, "--index", shard, "--count", SHARDS)


def train_and_score(args: argparse.Namespace, row: str, seed: int) -> None:
    folder = args.work / row
    data, policy, scores = folder / "data", folder / f"{seed}.onnx", folder / f"{seed}.json"
    if not data.exists():
        _ocelot("merge", data, *sorted(folder.glob("shard-*")))
    if not policy.exists():
        size = "--frames", args.frames, "--steps", args.steps
        flags = "--seed", seed, "--cache", folder / "features"
        _run(sys.executable, ROOT / "examples/train_vla.py", data, policy, *size, *flags)
    if not scores.exists():
        trials = "--footage", args.work / "stills", "--config", args.work / "rig.yaml", "--workers", 1
        scores.write_text(_ocelot("evaluate", "--policy", policy, *trials, "--json"))


def summary(folder: Path, seeds: int) -> str:
    runs = [json.loads((folder / f"{seed}.json").read_text())["stills"] for seed in range(seeds)]
    won = {kind: 100 * np.array([run[kind]["success_rate"] for run in runs]) for kind in KINDS}
    return ", ".join(f"{kind} {s.mean():.0f}% ({s.min():.0f}–{s.max():.0f})" for kind, s in won.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=lambda name: Path(name).absolute())
    parser.add_argument("rows", nargs="*", default=list(ROWS), help=", ".join(ROWS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--episodes", type=int, default=1000)
    parser.add_argument("--frames", type=int, default=1200)
    parser.add_argument("--steps", type=int, default=1000)
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    (args.work / "rig.yaml").write_text("rig: {camera: {rate_hz: 5}}")
    _ocelot("footage", "add", REAL / "pictures", args.work / "stills")
    builtin_folder()
    with ThreadPoolExecutor(cores()) as pool:
        list(pool.map(partial(configure, args), args.rows))
        shards = product([args.work / row for row in args.rows], range(SHARDS))
        list(pool.map(lambda job: collect(*job), shards))
        # The first seed goes alone, as it encodes the frames that the others reuse.
        for seeds in range(1), range(1, args.seeds):
            list(pool.map(lambda job: train_and_score(args, *job), product(args.rows, seeds)))
    for row in args.rows:
        print(f"{row}:", summary(args.work / row, args.seeds))


if __name__ == "__main__":
    main()
