"""The worker process: `python -m ocelot.simulation.worker JOB`, the same in a container and outside one.

It makes the job's episodes in order and reports on standard output. It stops at the first fault, as its
supervisor would rather start a fresh worker than trust this one.
"""

import errno
import json
import sys
import traceback

import cv2

from ocelot.robot.errors import RobotError
from ocelot.simulation.version import code_version
from ocelot.simulation.worker import lifeline
from ocelot.simulation.worker.collection import make_episodes, require_same_assets
from ocelot.simulation.worker.job import MARK, Job, MessageKind
from ocelot_data.dataset.shard import Shard
from ocelot_data.errors import InputError
from ocelot_data.gates.inspection import Inspector
from ocelot_data.gates.memory import PassedFiles


def _report(kind: MessageKind, detail: str = "") -> None:
    print(f"\n{MARK}{json.dumps([kind, detail])}", flush=True)


def main(job: Job) -> int:
    lifeline.exit_when_input_closes()
    code_version()
    cv2.setNumThreads(0)
    try:
        task, shard = job.settings.open_task(job.evaluating), Shard(job.shard)
        require_same_assets(task, shard)
        memory = job.memory and PassedFiles(job.memory, Inspector(task.features, task.gates), code_version())
        _report("ready")
        for entry in make_episodes(task, shard, job.numbers):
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
