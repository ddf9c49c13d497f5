"""`python -m benchmarks.curation EPISODES`: how soon `view` shows a dataset, and `subset` and `diff` finish.

They read only the index, so the dataset's files are links to 200 real episodes, each with a row of its own.
"""

import subprocess
import sys
import time
from pathlib import Path

from benchmarks.timing import scratch, timed
from tests.support.browser import address_of, chromium_page, lengthened
from tests.support.datasets import make_dataset


def time_view(folder: Path) -> None:
    """From typing the command, with the browser already open, to the list and the first frame."""
    with chromium_page() as page:
        started = time.perf_counter()
        command = ["ocelot", "view", "dataset", "--no-browser"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as viewer:
            try:
                address = address_of(viewer)
                served = time.perf_counter() - started
                page.goto(address)
                page.wait_for_function("() => document.getElementById('clock').textContent")
                print(f"{'view':36} {time.perf_counter() - started:7.2f} s, {served:.2f} s of it to start")
            finally:
                viewer.terminate()


if __name__ == "__main__":
    with scratch() as work:
        short = make_dataset(work.parent / "short", episodes=200, seconds=0.4, rig={"frame": [96, 72]})
        lengthened(short, work / "dataset", count := int(sys.argv[1]))
        (work / "bad.txt").write_text("3\n5\n")
        for _ in range(3):
            time_view(work)
        timed("ocelot subset dataset clean --drop bad.txt", work, "subset --drop")
        timed(f"ocelot subset dataset half --count {count // 2}", work, "subset --count")
        timed("sh -c 'ocelot diff dataset half; test $? = 1'", work, "diff of two folders")
        timed(
            "sh -c 'git init && dvc init && dvc add --no-relink dataset && git add -A . :!clean :!half'", work
        )
        timed("git commit -m data", work)
        timed("ocelot diff dataset@HEAD dataset@HEAD", work, "diff of two DVC versions")
