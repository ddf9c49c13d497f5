"""The task `pick-place`: `python -m benchmarks.arm PART COUNT [ARGUMENT]`.

oracle SCENES [FRICTION]   the oracle's success, with nothing drawn or redrawn
flow EPISODES [FRAMES]     a whole `ocelot collect` on one worker: speed and memory
data EPISODES              stored actions played open loop, and the DROID export's depth
lift STEPS PICTURE.jpg     beside robosuite's Lift, which `make robosuite-env` installs
"""

import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil

from benchmarks import ROOT
from benchmarks.timing import scratch, timed
from ocelot.simulation.picking.episode.recording import simulate
from ocelot.simulation.picking.recipe import CameraRanges, PickingRecipe
from ocelot.simulation.picking.task import PickPlace
from ocelot_data.dataset.folder import Folder
from tests.support.arm import CAMERAS, lifting_errors_mm, open_loop

COLLECT = "ocelot collect --task pick-place --workers 1"


def oracle(scenes: int, friction: str = "") -> None:
    objects = {"friction": (float(friction),) * 2} if friction else {}
    recipe = PickingRecipe(seed=2027, twins=False, failures="keep", objects=objects)
    tried, solved, gates, misses = Counter[str](), Counter[str](), Counter[str](), 0
    for index in range(scenes):
        rollout, episode = simulate(recipe, index)
        tried.update([shape := rollout.assignment.item.shape, "all"])
        solved.update([shape, "all"] * episode.success)
        misses += bool(rollout.assignment.miss_m)
        unasked = episode.replace(metadata=episode.metadata | {"failures": "redraw"})
        gates.update(gate for gate, fault in PickPlace.gates.faults(unasked, None).items() if fault)
    for shape in sorted(tried):
        print(f"{shape:5} {solved[shape]:5} of {tried[shape]:5}  {solved[shape] / tried[shape]:.1%}")
    print(f"{misses} began with a planned miss; episodes at fault, by gate: {dict(gates)}")


def flow(episodes: int, frames: str = "raw") -> None:
    """CPU time is summed over every process, Prefect's server included, which `wait4` would leave out."""
    with scratch() as work:
        run = psutil.Popen(f"{COLLECT} --episodes {episodes} --frames {frames}".split(), cwd=work)
        cpu_s: dict[int, float] = {}
        memory_mb: list[tuple[int, float, float]] = []
        while run.poll() is None:
            with suppress(psutil.Error):
                for process in run, *run.children(recursive=True):
                    cpu_s[process.pid] = sum(process.cpu_times()[:2])
                    if "ocelot.simulation.worker" in process.cmdline():
                        made = sum(1 for _ in work.glob(".dataset.work/shard/episodes/*.h5"))
                        memory_mb.append((made, *(p.memory_info().rss / 2**20 for p in (process, run))))
            time.sleep(0.1)
        if run.returncode:
            sys.exit(run.returncode)
        steps, total_s = (
            sum(entry.frames for entry in Folder(work / "dataset").entries()),
            sum(cpu_s.values()),
        )
    print(f"{steps:,} steps in {total_s:.1f} CPU-seconds: {steps / total_s:.0f} a CPU-second")
    samples = np.array(memory_mb)
    for part in np.array_split(range(episodes), 5):
        worker, orchestrator = samples[np.isin(samples[:, 0], part), 1:].max(axis=0)
        print(f"episodes {part[0]}-{part[-1]}: worker {worker:.0f} MB, orchestrator {orchestrator:.0f} MB")


def data(episodes: int) -> None:
    with scratch() as work:
        timed(f"{COLLECT} --episodes {episodes} --frames jpeg --no-push", work)
        print(f"open loop: {sum(open_loop(work / 'dataset'))} of {episodes} succeed")
        some = ",".join(map(str, range(min(episodes, 20))))
        timed(f"ocelot export droid dataset droid --episode {some} --workers 1", work, "export droid")
        for camera in CAMERAS:
            errors = [
                e for file in work.glob("droid/**/tracks.npz") for e in lifting_errors_mm(file.parent, camera)
            ]
            print(f"{camera}: {len(errors):,} points, worst {max(errors, default=np.nan):.2f} mm")


def lift(steps: int, picture: str) -> None:
    """Physics and both cameras at 256×256, with nothing stored. The picture has a column for each."""
    columns = []
    for name, fine in ("Ocelot", False), ("Ocelot, shadows and anti-aliasing", True):
        task = PickPlace(
            PickingRecipe(cameras=CameraRanges(shadows=fine, antialiasing=fine)), evaluating=True
        )
        attempt = task.attempt(2)
        seen = [attempt.frames]  # This starts the renderer.
        started = time.process_time()
        for _ in range(steps):
            attempt.act(attempt.oracle_action)
            seen.append(attempt.frames)
        print(f"{name}: {steps / (time.process_time() - started):.1f} steps a CPU-second")
        columns.append(np.vstack(list(seen[min(35, steps)].values())))
    with scratch() as work:
        python = ROOT / ".envs/robosuite/bin/python"
        script = Path(__file__).with_name("robosuite_lift.py")
        printed = subprocess.check_output([python, "-I", script, str(steps), work / "lift.npy"], text=True)
        print(f"robosuite's Lift: {float(printed.splitlines()[-1]):.1f} steps a CPU-second")
        columns.append(np.load(work / "lift.npy"))
    cv2.imwrite(picture, cv2.cvtColor(np.hstack(columns), cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 82])


if __name__ == "__main__":
    part, count, *more = sys.argv[1:]
    {"oracle": oracle, "flow": flow, "data": data, "lift": lift}[part](int(count), *more)
