"""The features that `benchmarks.commands` leaves out: `python -m benchmarks.features EPISODES [GROUP ...]`.

EPISODES is 20 or more, and every input grows with it. The groups are footage, rooms, policies, bags,
variants, chunks and arm.
"""

import os
import shutil
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks import ROOT
from benchmarks.photos import PORTRAITS, write_backgrounds
from benchmarks.timing import scratch, timed
from ocelot_data import Dataset
from ocelot_data.dataset.folder import Folder
from tests.support.bags import HEADER, STORE, TOPIC, record
from tests.support.footage import save_video
from tests.support.models import HOMING, HOMING_CHUNK, save_model
from tests.support.outside import outside
from tests.support.rooms import views

SEED = 2027
COLLECT = f"ocelot collect --seed {SEED} --frames jpeg"


def collect(work: Path, name: str, episodes: int, flags: str = "") -> None:
    """Replaces `dataset`. The rate comes afterwards, since some episodes end early."""
    shutil.rmtree(work / "dataset", ignore_errors=True)
    seconds = timed(f"{COLLECT} --no-push --episodes {episodes} {flags}", work, f"{name} ({episodes})")
    frames = sum(entry.frames for entry in Folder(work / "dataset").entries())
    print(f"{'':36} {frames:,} frames, {frames / seconds:,.0f} frames/s", flush=True)


def evaluate(work: Path, name: str, episodes: int, flags: str) -> None:
    timed(f"ocelot evaluate --seed {SEED} --episodes {episodes} {flags}", work, f"{name} ({episodes})")


def footage(work: Path, size: int) -> None:
    clips = sorted(outside("real/clips").iterdir(), key=lambda clip: clip.stat().st_size)[: size // 20]
    photos = sorted(PORTRAITS.rglob("*.jpg"))[: size // 5]
    for name, files in ("clips", clips), ("photos", photos):
        (work / name).mkdir()
        for file in files:
            shutil.copy(file, work / name)
        timed(f"ocelot footage add {name} home", work, f"footage add, {name} ({len(files)})")
    timed("ocelot assets add photos faces --detector yunet", work, f"assets add, yunet ({len(photos)})")
    collect(work, "collect --footage", size // 4, "--footage home")
    trials = "ocelot evaluate --footage home --policy yunet"
    timed(trials, work, f"evaluate --footage ({len(clips) + len(photos)} files)")


def rooms(work: Path, size: int) -> None:
    write_backgrounds(work / "walls", 1, SEED)
    wall = cv2.imread(str(work / "walls/0.jpg"))
    zoom = np.sqrt(size * 1e5 / wall[..., 0].size)
    cv2.imwrite(str(work / "panorama.jpg"), cv2.resize(wall, None, fx=zoom, fy=zoom))
    timed("ocelot assets room panorama.jpg home", work, f"assets room, {size / 10:.0f} MP panorama")
    poses = [(pan, 0) for pan in np.linspace(-1, 1, 2 * size)]
    save_video(work / "turn.mp4", views(poses, (640, 480)))
    timed("ocelot assets room turn.mp4 home", work, f"assets room, video of {len(poses)} frames")
    collect(work, "collect, own rooms", size, "--assets home")


def policies(work: Path, size: int) -> None:
    """The ONNX models do next to no arithmetic, so their rows show what Ocelot adds to a policy's time."""
    evaluate(work, "evaluate yunet", size // 5, "--policy yunet")
    evaluate(work, "evaluate --video", size // 5, "--policy oracle --video run.mp4")
    for name, model in ("ONNX", HOMING), ("ONNX chunks", HOMING_CHUNK):
        evaluate(work, f"evaluate {name}", size // 2, f"--policy {save_model(model, work)}")
    collect(work, "collect --driver yunet", size // 5, "--driver yunet")


def bags(work: Path, size: int) -> None:
    with av.open(str(outside("real/clips/two-turning.mp4"))) as clip:
        pictures = [frame.to_ndarray(format="bgr24") for frame in clip.decode(video=0)]
    image = STORE.types["sensor_msgs/msg/CompressedImage"]
    loop = [image(HEADER, "jpeg", cv2.imencode(".jpg", each)[1]) for each in pictures + pictures[::-1]]
    frames = 10 * size
    record(work / "bag", topics={f"{TOPIC}/compressed": (lambda n: loop[n % len(loop)], frames)})
    for flags in "--policy haar", "--policy yunet", "--policy yunet --video b.mp4":
        timed(f"ocelot bag bag {flags}", work, f"bag {flags}", frames)
    timed("ocelot footage add bag home", work, "footage add, bag", frames)


def variants(work: Path, size: int) -> None:
    (work / "servo.yaml").write_text("rig: {servo: sg90}")
    (work / "wide.yaml").write_text(
        "rig: {camera: {fov_deg: 102, size: [1280, 720], rate_hz: 30}, frame: [448, 252]}"
    )
    collect(work, "collect, sg90", size, "--config servo.yaml")
    collect(work, "collect, wide rig", size // 5, "--config wide.yaml")
    collect(work, "collect --wordings", size // 5, f"--wordings {ROOT}/examples/wordings-de.yaml")
    for name in "new", "again":
        timed(f"{COLLECT} --grow {size} --output grown --commit", work, f"collect --grow {size}, {name}")
    timed("ocelot verify grown", work, f"verify ({2 * size})")


def chunks(work: Path, size: int) -> None:
    timed(f"{COLLECT} --no-push --episodes {size}", work)
    readers: dict[str, Sequence] = {
        "frames": (plain := Dataset(work / "dataset")),
        "chunks of 16": Dataset(work / "dataset", chunk=16),
        "windows of 8": plain.windows(8, stride=8),
        "episodes": plain.episodes,
    }
    for name, reader in readers.items():
        order, started = np.random.default_rng(SEED).permutation(len(reader)).tolist(), time.perf_counter()
        for index in order:
            reader[index]
        print(f"{'read ' + name:36} {len(order) / (time.perf_counter() - started):,.0f} a second", flush=True)


def arm(work: Path, size: int) -> None:
    collect(work, "arm: collect", size // 5, "--task pick-place")
    for command in (
        "check dataset",
        "report dataset",
        "replay dataset 1",
        "export lerobot dataset lerobot",
        f"export droid dataset droid --episode {','.join(map(str, range(size // 20)))}",
    ):
        timed(f"ocelot {command}", work, f"arm: {command.split(' dataset')[0]}")
    evaluate(work, "arm: evaluate", size // 10, "--task pick-place --policy oracle")


GROUPS = {group.__name__: group for group in (footage, rooms, policies, bags, variants, chunks, arm)}

if __name__ == "__main__":
    os.environ["OCELOT_YUNET"] = str(outside("real/yunet.onnx"))
    print(f"size {sys.argv[1]}, seed {SEED}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with scratch() as work:
        for group in sys.argv[2:] or GROUPS:
            (work / group).mkdir()
            GROUPS[group](work / group, int(sys.argv[1]))
            shutil.rmtree(work / group)
