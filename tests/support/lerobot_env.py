"""Running a script under the Python that has LeRobot and PyTorch."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def run_with_lerobot(script, *arguments):
    """Returns the JSON on the last line that the script prints. It runs offline, with caches of its own."""
    with tempfile.TemporaryDirectory() as cache:
        offline = {"HF_HOME": cache, "HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        paths = os.pathsep.join(map(str, [ROOT / "src", ROOT, ROOT / "examples"]))
        done = subprocess.run(
            [ROOT / ".envs/lerobot/bin/python", "-P", script, *map(str, arguments)],
            env=os.environ | offline | {"PYTHONPATH": paths},
            capture_output=True,
            text=True,
        )
    assert done.returncode == 0, done.stderr[-4000:]
    return json.loads(done.stdout.splitlines()[-1])
