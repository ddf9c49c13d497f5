"""Gazebo workers against the stock way of recording from Gazebo.

The workers are `ocelot shard` processes, timed from their start to their end: imports, planning, server
starts and writing included. Memory is that of the largest worker with its servers, in each fifth of the run.
The stock way is one `gz sim` in real time with 1 ms physics, shadows and the URDF's 640x480 camera, resized
and written with h5py's gzip level 4. Its start is not counted.

    python -m benchmarks.gazebo [EPISODES] [--seconds 10] [--workers 2] [--frames raw] [--stock-frames 150]
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import h5py
import numpy as np
import psutil

from ocelot.robot.camera import resize
from ocelot.robot.config.urdf import SHIPPED
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import gazebo
from ocelot.simulation.following.engines.gazebo import world
from ocelot.simulation.following.engines.gazebo.models import model
from ocelot.simulation.following.engines.gazebo.sandbox import SCRIPTS, Sandbox
from ocelot.simulation.following.engines.gazebo.textures import TextureStore
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from tests.support.rigs import RIG

SUBSCRIBER = """
import importlib, signal, sys
from messages import TRANSPORT, message
out, node = open(int(sys.argv[1]), "wb"), importlib.import_module(f"gz.transport{TRANSPORT}").Node()
node.subscribe(message("image"), sys.argv[2], lambda image: (out.write(image.data), out.flush()))
signal.pause()
"""


def children_cpu_s() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def memory_mb(worker: psutil.Popen) -> float:
    with suppress(psutil.NoSuchProcess):
        return sum(process.memory_info().rss for process in (worker, *worker.children())) / 1e6
    return 0


def run_workers(folder: Path, episodes: int, seconds: float, count: int, frames: str, seed: int) -> None:
    flags = {"engine": "gazebo", "episodes": episodes, "seconds": seconds, "frames": frames, "seed": seed}
    command = [Path(sys.executable).with_name("ocelot"), "shard", *(f"--{k}={v}" for k, v in flags.items())]
    start, start_cpu, memory = time.perf_counter(), children_cpu_s(), []
    workers = [
        psutil.Popen(
            [*command, f"--count={count}", f"--index={index}", f"--output={folder / str(index)}"],
            stdout=subprocess.DEVNULL,
            cwd=folder,
        )
        for index in range(count)
    ]
    while running := psutil.wait_procs(workers, timeout=0.5)[1]:
        memory.append(max(map(memory_mb, running)))
    wall, load = time.perf_counter() - start, os.getloadavg()[0]
    if (written := len(list(folder.rglob("ep_*.h5")))) != episodes:
        sys.exit(f"the workers wrote {written} of {episodes} episodes")
    total, cpu = episodes * round(seconds * RIG.rate_hz), children_cpu_s() - start_cpu
    print(f"{count} workers, {episodes} episodes of {seconds:g} s as {frames}: {total / wall:.0f} frames/s")
    print(f"  {wall:.1f} s; {cpu:.1f} s of CPU, {1e3 * cpu / total:.2f} ms a frame; load {load:.1f}")
    peaks = (f"{fifth.max(initial=0):.0f}" for fifth in np.array_split(memory, 5))
    print(f"  peak memory by fifths: {', '.join(peaks)} MB")


def write_stock_world(folder: Path, planner: Planner) -> None:
    scenario, stock = planner.scenario(0), world.empty(RIG)
    scene = scenario.layout.scene(planner.library)
    faces = zip(scene.faces, map(tuple, scenario.face_positions()[0]), strict=True)
    still = replace(scene, faces=(), distractors=(*scene.distractors, *faces))
    stock.append(model(still, TextureStore(folder, RIG.view, RIG.position), "scene", RIG.position))
    defaults = {"max_step_size": "0.001", "real_time_factor": "1", "shadows": "1", "cast_shadows": "1"}
    for setting in stock.iter():
        setting.text = defaults.get(setting.tag, setting.text)
    world.write(folder, stock, ElementTree.parse(SHIPPED).getroot())


def run_stock(count: int, planner: Planner) -> None:
    prefix, (width, height) = gazebo.require(), RIG.view.size
    with closing(Sandbox(prefix)) as sandbox:
        write_stock_world(sandbox.folder, planner)
        for ours in "GZ_RENDERING_RESOURCE_PATH", "LP_NUM_THREADS":
            sandbox.environment.pop(ours, None)
        reading, writing = os.pipe()
        sandbox.launch(["gz", "sim", "-s", "-r", "--headless-rendering", world.FILE])
        scripts = {"PYTHONPATH": str(SCRIPTS)}
        sandbox.launch(["python3", "-c", SUBSCRIBER, str(writing), world.TOPIC], [writing], scripts)
        os.close(writing)
        with os.fdopen(reading, "rb") as views, h5py.File(sandbox.folder / "stock.h5", "w") as file:
            views.read(width * height * 3)
            start = time.perf_counter()
            frames = [
                resize(
                    np.frombuffer(views.read(width * height * 3), np.uint8).reshape(height, width, 3),
                    RIG.frame,
                )
                for _ in range(count)
            ]
            file.create_dataset("frames", data=frames, compression="gzip", compression_opts=4)
        print(f"the stock way, {count} frames: {count / (time.perf_counter() - start):.1f} frames/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("episodes", type=int, nargs="?", default=100)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--frames", default="raw")
    parser.add_argument("--seed", type=int, default=11)
    parser.add_argument("--stock-frames", type=int, default=150)
    flags = parser.parse_args()
    planner = Planner(FollowingRecipe(seed=flags.seed), open_library(["builtin"]))
    with tempfile.TemporaryDirectory() as folder:
        run_workers(Path(folder), flags.episodes, flags.seconds, flags.workers, flags.frames, flags.seed)
    if flags.stock_frames:
        run_stock(flags.stock_frames, planner)


if __name__ == "__main__":
    main()
