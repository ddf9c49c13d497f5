"""`ocelot export lerobot` against LeRobot's own writer at its defaults, on the same episodes.

Ours is timed as the whole command: start-up, reading and checking the files, all splits. LeRobot's writer
is timed without its imports and with the frames already in memory. Both may use every core.
PSNR is over all frames, against the source. Needs `make lerobot-env`.

    python -m benchmarks.export [EPISODES] [--frames raw|jpeg]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks import ROOT
from ocelot_data import Dataset
from ocelot_data.episode.features import SPLITS

OCELOT = Path(sys.executable).with_name("ocelot")


def clocks() -> np.ndarray:
    """Wall and CPU seconds, children included."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def collect(output: Path, episodes: int, frames: str) -> Path:
    flags = ["--episodes", str(episodes), "--frames", frames, "--output", output, "--no-push"]
    subprocess.run([OCELOT, "collect", *flags], check=True, capture_output=True, cwd=output.parent)
    return output


def with_lerobot(script: str, scratch: Path, *arguments: Path | str) -> list[float]:
    """Run a benchmark's other half under LeRobot's Python. Returns the figures on its last line."""
    environment = os.environ | {
        "HF_HUB_OFFLINE": "1",
        "HF_HOME": str(scratch / "hf"),
        "PYTHONPATH": os.pathsep.join([str(ROOT / "src"), str(ROOT)]),
    }
    command = [ROOT / ".envs/lerobot/bin/python", script, "--lerobot", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr[-3000:])
    return [float(figure) for figure in done.stdout.splitlines()[-1].split()]


def write_with_lerobot(source: Path, output: Path) -> np.ndarray:
    from lerobot.datasets import LeRobotDataset

    pair = {"dtype": "float32", "shape": (2,), "names": ["pan", "tilt"]}
    camera = {"dtype": "video", "shape": (224, 224, 3), "names": ["height", "width", "channels"]}
    features = {"observation.images.head": camera, "observation.state": pair, "action": dict(pair)}
    writer, spent = LeRobotDataset.create("local/benchmark", 15, features, output), np.zeros(2)
    for episode in Dataset(source).episodes:
        start = clocks()
        for values in zip(episode["frame"], episode["joint_pos"], episode["action"], strict=True):
            writer.add_frame(dict(zip(features, values, strict=True)) | {"task": episode["cmd"]})
        writer.save_episode()
        spent += clocks() - start
    start = clocks()
    writer.finalize()
    return spent + clocks() - start


def describe(name: str, spent: np.ndarray, sources: dict[Path, Dataset]) -> None:
    errors, size = [], 0
    for root, dataset in sources.items():
        samples = iter(dataset)
        for path in sorted(root.glob("videos/*/*/*.mp4")):
            size += path.stat().st_size
            with av.open(str(path)) as video:
                codec = video.streams.video[0].codec.canonical_name
                for frame in video.decode():
                    pair = frame.to_ndarray(format="rgb24"), next(samples)["frame"]
                    errors.append(cv2.norm(*pair, cv2.NORM_L2SQR) / pair[0].size)
    frames, psnr_db = len(errors), 10 * np.log10(255**2 / np.mean(errors))
    print(
        f"{name}: {frames} frames in {spent[0]:.1f} s ({spent[1]:.1f} s of CPU), "
        f"{frames / spent[0]:.0f} frames/s; "
        f"{codec}, {size / frames / 1e3:.1f} KB a frame, PSNR {psnr_db:.1f} dB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("episodes", type=int, nargs="?", default=100)
    parser.add_argument("--frames", choices=["raw", "jpeg"], default="raw")
    parser.add_argument("--lerobot", nargs=2, type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.lerobot:
        print(*write_with_lerobot(*arguments.lerobot))
        return
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        source = collect(scratch / "dataset", arguments.episodes, arguments.frames)
        start = clocks()
        subprocess.run(
            [OCELOT, "export", "lerobot", source, scratch / "ours"], check=True, capture_output=True
        )
        ours = clocks() - start
        theirs = np.array(with_lerobot(__file__, scratch, source, scratch / "theirs"))
        describe("Ocelot", ours, {scratch / "ours" / split: Dataset(source, split) for split in SPLITS})
        describe("LeRobot", theirs, {scratch / "theirs": Dataset(source)})
    wall, cpu = theirs / ours
    print(f"{wall:.1f}x by the clock, {cpu:.1f}x by CPU time; load {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main()
