"""Every step through the interface that users call: `python -m benchmarks.commands [EPISODES [SEED]]`.

The faces are the public portraits and the walls are made here, so no episode is like those of the tests.
"""

import os
import shutil
import socket
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from benchmarks import ROOT
from benchmarks.photos import import_library
from benchmarks.timing import scratch, timed
from ocelot.simulation.following.recipe import FollowingRecipe

LENGTH = FollowingRecipe().length


@dataclass(frozen=True)
class Bench:
    work: Path
    episodes: int
    seed: int
    library: Path

    def time(self, command: str, name: str = "", episodes: int = 0) -> float:
        return timed(command, self.work, name, LENGTH * episodes)

    def write_settings(self, folder: Path, seed: int) -> None:
        settings = f"{{episodes: {self.episodes}, seed: {seed}, frames: jpeg, assets: [{self.library}]}}"
        (folder / "params.yaml").write_text(settings)

    def collect(self, flags: str, name: str, episodes: int) -> float:
        """A run whose dataset nothing else needs."""
        seconds = self.time(f"ocelot collect {flags} --episodes {episodes} --no-push", name, episodes)
        shutil.rmtree(self.work / "dataset")
        return seconds


def parts(bench: Bench) -> None:
    episodes, few = bench.episodes, bench.episodes // 10
    bench.time("ocelot --help", "start-up")
    bench.time("ocelot collect --dry-run", "plan")
    bench.time("ocelot shard --output shard", "one worker", episodes)
    bench.time("ocelot merge merged shard", "merge")
    bench.time("ocelot check merged", "check", episodes)
    bench.time("ocelot report merged", "report")
    bench.time("ocelot replay merged 7", "replay")
    bench.time("ocelot collect --output merged", "gates, report and publish")
    bench.time("sh -c 'git commit -qm data && git clone -q . ../clone'")
    timed("dvc pull", bench.work.parent / "clone", "dvc pull")
    bench.time("ocelot export lerobot merged lerobot", "export lerobot", episodes)
    chosen = ",".join(map(str, range(few)))
    bench.time(f"ocelot export droid merged droid --episode {chosen}", f"export droid ({few})", few)
    bench.time(f"ocelot evaluate --episodes {episodes // 2}", f"evaluate ({episodes // 2})", episodes // 2)
    bench.time(f"ocelot evaluate --episodes {few} --policy haar", f"evaluate haar ({few})", few)


def runs(bench: Bench) -> None:
    episodes, fifth = bench.episodes, bench.episodes // 5
    one, two = (bench.collect(f"--workers {n}", f"collect, {n} worker(s)", episodes) for n in (1, 2))
    print(f"two workers against one: {one / two:.2f}x")
    bench.collect("--frames raw", "collect, raw", episodes)
    bench.time(f"{sys.executable} -m ocelot.tasks.workers.image")
    bench.collect("--runner docker", "collect, planar in docker", episodes)
    for runner in ("process", "docker"):
        bench.collect(f"--engine gazebo --runner {runner}", f"collect, gazebo in {runner} ({fifth})", fifth)
    bench.time(f"ocelot collect --seed {bench.seed + 1}", "collect and push", episodes)


def pipeline(bench: Bench) -> None:
    checkout = bench.work.parent / "checkout"
    bench.time(f"git clone -q {ROOT} {checkout}")
    bench.write_settings(checkout, bench.seed + 2)
    timed("dvc repro", checkout, "dvc repro", LENGTH * bench.episodes)
    timed("dvc repro", checkout, "dvc repro, nothing to do")


def deployment(bench: Bench) -> None:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    serve = ["ocelot", "serve", f"--port={port}"]
    server = subprocess.Popen(serve, cwd=bench.work, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    try:
        assert server.stdout and server.stdout.readline()
        bench.time(
            f"env PREFECT_API_URL=http://127.0.0.1:{port}/api prefect deployment run collect-dataset/planar "
            f"-p episodes={bench.episodes} -p seed={bench.seed + 3} -p frames=jpeg "
            f"-p 'assets=[\"{bench.library}\"]' --watch --watch-interval 1",
            "deployment",
            bench.episodes,
        )
    finally:
        server.terminate()
        server.communicate()


def main(episodes: int = 100, seed: int = 2027) -> None:
    print(f"{episodes} episodes of 10 s, seed {seed}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with scratch() as work:
        bench = Bench(work, episodes, seed, import_library(work, episodes // 5, seed))
        bench.write_settings(work, seed)
        for group in (parts, runs, pipeline, deployment):
            group(bench)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
