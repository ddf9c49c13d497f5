"""One whole run, stage by stage: `python -m benchmarks.scale EPISODES SECONDS [WORKERS]`."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from datetime import datetime

import httpx
import psutil

from benchmarks.timing import scratch, timed
from ocelot.flows.server.temporary_server import temporary_server

STAGES = ("plan", "episodes", "merge", "gates", "report", "publish")


def watch(run: psutil.Popen) -> list[tuple[float, int, int]]:
    """The time, the orchestrator's memory and that of its largest child, four times a second."""
    samples = []
    while run.poll() is None:
        with suppress(psutil.Error):
            children = max((child.memory_info().rss for child in run.children()), default=0)
            samples.append((time.time(), run.memory_info().rss, children))
        time.sleep(0.25)
    return samples


def main(episodes: int, seconds: int, workers: int = 2) -> None:
    with scratch() as work, temporary_server() as api:
        # The clock starts as the server does, which a plain `ocelot collect` would wait for too.
        flags = (
            f"--episodes {episodes} --seconds {seconds} --workers {workers} --seed 2027 --frames jpeg".split()
        )
        started = time.time()
        run = psutil.Popen(["ocelot", "collect", *flags], cwd=work, env=os.environ | {"PREFECT_API_URL": api})
        samples, wall = watch(run), time.time() - started
        if run.returncode:
            raise subprocess.CalledProcessError(run.returncode, "ocelot collect")
        timed("sh -c 'git commit -qm data && git clone -q . ../clone'", work)
        timed("dvc pull", work.parent / "clone", "dvc pull")
        tasks = httpx.post(f"{api}/task_runs/filter", json={}).json()
        for stage in STAGES:
            times = [
                t[key] for t in tasks if t["name"].startswith(stage) for key in ("start_time", "end_time")
            ]
            start, end = (datetime.fromisoformat(pick(times)).timestamp() for pick in (min, max))
            during = [sample for sample in samples if start - 0.3 <= sample[0] <= end + 0.3]
            own, child = (max(sample[n] for sample in during) / 2**20 for n in (1, 2))
            print(
                f"{stage:9} {end - start:7.1f} s   orchestrator {own:5.0f} MB   largest child {child:4.0f} MB"
            )
        print(
            f"in all {wall:.1f} s: {1000 * wall / episodes:.1f} ms an episode, "
            f"{episodes * seconds * 15 / wall:,.0f} frames/s"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
