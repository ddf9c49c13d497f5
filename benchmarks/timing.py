"""Timing commands as users type them, in a scratch folder with a home of its own."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot.simulation.following.assets import builtin_folder


@contextmanager
def scratch() -> Iterator[Path]:
    """The working folder, under $TMPDIR. The default DVC remote then lies beside it."""
    os.environ["OCELOT_CACHE"] = str(builtin_folder().parent)
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory(prefix="ocelot-bench-") as home:
        os.environ |= {
            "HOME": home,
            "DVC_SITE_CACHE_DIR": f"{home}/dvc",
            "DO_NOT_TRACK": "1",
            "DVC_NO_ANALYTICS": "1",
        }
        Path(home, ".gitconfig").write_text("[user]\nname = Benchmark\nemail = benchmark@example.invalid\n")
        (work := Path(home, "work")).mkdir()
        yield work


def timed(command: str, folder: Path, name: str = "", frames: int = 0) -> float:
    """Prints, if named, the wall time, the CPU time and the peak memory of the largest process."""
    started = time.perf_counter()
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(shlex.split(command), cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        wall, process.returncode = time.perf_counter() - started, status
        if status:
            output.seek(0)
            sys.exit(f"{command} failed:\n{output.read().decode()}")
    if name:
        rate = f"{frames / wall:8,.0f} frames/s" if frames else ""
        cpu = usage.ru_utime + usage.ru_stime
        print(f"{name:36} {wall:7.2f} s {cpu:7.1f} s CPU {usage.ru_maxrss / 1024:6.0f} MB {rate}", flush=True)
    return wall
