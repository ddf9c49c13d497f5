"""The worker process: `python -m simulation.worker JOB`, the same in a container and outside one.

It makes the job's episodes in order and reports on standard output. It stops at the first fault, as its
supervisor would rather start a fresh worker than trust this one.
"""

import errno
import json
import sys
import traceback
from pathlib import Path
from typing import Literal

import cv2

from ocelot_data.errors import InputError
from ocelot_data.gates.memory import Memory
from ocelot_data.shard import Shard
from ocelot_data.version import code_version
from robot.errors import RobotError
from simulation import lifeline
from simulation.assets import open_library
from simulation.collection import make_episodes
from simulation.model import Model
from simulation.planner import Planner
from simulation.settings import Recipe

MARK = "@ocelot "
"""Starts a report, among whatever else a policy or a library prints."""
Report = Literal["ready", "done", "failed", "refused"]
"""After `refused`, another try cannot help."""


class Job(Model):
    recipe: Recipe
    assets: tuple[str, ...]
    numbers: tuple[int, ...]
    shard: Path
    lifeline: Path
    rescue: bool = True
    """Whether the oracle overrules a driver that would lose the target."""
    memory: Path | None = None
    """If given, each file goes through the gates while it is still cached, and its pass is kept here."""


def _report(kind: Report, detail: str = "") -> None:
    print(f"\n{MARK}{json.dumps([kind, detail])}", flush=True)


def main(job: Job) -> int:
    lifeline.exit_when_input_closes()
    code_version()
    cv2.setNumThreads(0)
    try:
        planner = Planner(job.recipe, open_library(job.assets))
        shard, memory = Shard(job.shard), Memory(job.memory) if job.memory else None
        _report("ready")
        for entry in make_episodes(planner, shard, job.numbers, job.rescue):
            if memory:
                memory.learn(shard.path(entry.episode), entry)
            _report("done")
    except (InputError, RobotError) as error:
        _report("refused", str(error))
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            _report(
                "refused", f"the disk under {job.shard.parent} is full; free some space and run this again"
            )
        else:
            traceback.print_exc()
            _report("failed", f"{type(error).__name__}: {error}")
    else:
        return 0
    return 1


if __name__ == "__main__":
    sys.exit(main(Job.model_validate_json(sys.argv[1])))
