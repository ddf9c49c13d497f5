"""Every step through the interface that users call: `python -m benchmarks.commands [EPISODES [SEED]]`."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

from benchmarks.timing import scratch, timed

ROOT = Path(__file__).parents[1]


def planar(work: Path, episodes: int, flags: str) -> None:
    frames = 150 * episodes
    timed("ocelot --help", work, "start-up")
    timed(f"ocelot collect {flags} --dry-run", work, "plan")
    timed(f"ocelot shard {flags} --output shard", work, "one worker, jpeg", frames)
    raw = min(episodes, 200)
    timed(
        f"ocelot shard {flags} --frames raw --episodes {raw} --output raw",
        work,
        f"one worker, raw ({raw})",
        150 * raw,
    )
    shutil.rmtree(work / "raw")
    timed("ocelot merge merged shard", work, "merge")
    timed("ocelot check merged", work, "check", frames)
    timed("ocelot report merged", work, "report")
    timed("ocelot replay merged 7", work, "replay")
    timed(f"ocelot evaluate --episodes {episodes // 10}", work, f"evaluate ({episodes // 10})", frames // 10)
    for workers in (1, 2):
        timed(
            f"ocelot collect {flags} --workers {workers} --no-push --output w",
            work,
            f"collect, {workers} worker(s)",
            frames,
        )
        shutil.rmtree(work / "w")
    timed(f"ocelot collect {flags} --output merged", work, "gates, report and publish")
    timed(f"ocelot collect {flags} --output whole", work, "whole flow", frames)
    timed("sh -c 'git commit -qm data && git clone -q . ../clone'", work)
    timed("dvc pull whole", work.parent / "clone", "dvc pull")
    few = episodes // 10
    timed("ocelot export lerobot whole lerobot", work, "export lerobot", frames)
    timed(f"ocelot shard {flags} --episodes {few} --output few-shard", work)
    timed("ocelot merge few few-shard", work)
    timed("ocelot export droid few droid", work, f"export droid ({few})", 150 * few)


def pipeline(work: Path, episodes: int, seed: int) -> None:
    checkout = work.parent / "checkout"
    timed(f"git clone -q {ROOT} {checkout}", work)
    (checkout / "params.yaml").write_text(f"{{episodes: {episodes}, seed: {seed}, frames: jpeg}}")
    timed("dvc repro", checkout, "dvc repro", 150 * episodes)
    timed("dvc repro", checkout, "dvc repro, nothing to do")


def deployment(work: Path, episodes: int, seed: int) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with (work.parent / "serve.log").open("w+") as log:
        server = subprocess.Popen(
            ["ocelot", "serve", f"--port={port}"], cwd=work, stdout=subprocess.PIPE, stderr=log
        )
    try:
        assert server.stdout and server.stdout.readline()
        run = "prefect deployment run collect-dataset/planar "
        run += f"-p episodes={episodes} -p seed={seed} -p frames=jpeg"
        timed(
            f"env PREFECT_API_URL=http://127.0.0.1:{port}/api {run} --watch",
            work,
            "deployment",
            150 * episodes,
        )
    finally:
        server.terminate()
        server.communicate()


def engines(work: Path, episodes: int, flags: str) -> None:
    """Gazebo gets a fifth of the episodes."""
    timed(f"{sys.executable} -m tasks.image", work)
    for engine, runner, count in (
        ("planar", "docker", episodes),
        *(("gazebo", r, episodes // 5) for r in ("process", "docker")),
    ):
        where = f"--engine {engine} --runner {runner} --episodes {count} --no-push --output {engine}-{runner}"
        timed(
            f"ocelot collect {flags} {where}", work, f"collect, {engine} in {runner} ({count})", 150 * count
        )


def main(episodes: int = 100, seed: int = 2027) -> None:
    print(f"{episodes} episodes of 10 s, seed {seed}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    flags = f"--episodes {episodes} --seed {seed} --frames jpeg"
    with scratch() as work:
        planar(work, episodes, flags)
        pipeline(work, episodes, seed + 1)
        deployment(work, episodes, seed + 2)
        engines(work, episodes, flags)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
