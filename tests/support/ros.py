"""Real ROS nodes, each in a process of its own, on loopback and in a domain that no other test uses."""

import fcntl
import json
import os
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np

from tests.support.bench import DEVICES
from tests.support.rigs import RIG
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]
ROS_PYTHON = ROOT / ".envs/ros/bin/python"


@contextmanager
def own_domain():
    for domain in range(60, 100):
        with Path(tempfile.gettempdir(), f"ocelot-ros-domain-{domain}.lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield str(domain)
            return
    raise AssertionError("every ROS domain for tests is taken")


class Probe:
    """The test's end of ros_probe.py, run by `command`."""

    def __init__(self, command, **options):
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options
        )

    def __call__(self, *request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def next(self, topic, count=1):
        """The next messages on a topic."""
        self("heard", topic)
        messages = []
        until(lambda: messages.extend(self("heard", topic)) or len(messages) >= count, f"{topic} speaks")
        return messages[:count]

    def sim_errors_px(self, count):
        """How far the simulator's first face is from the centre, for about so many of the next steps."""
        self("heard", "/joint_states")
        poses, joints = self.next("/sim/face_poses", count), dict(self("heard", "/joint_states"))
        pixels = [
            RIG.project(np.array(faces[:1]), (joints[stamp]["pan_joint"], joints[stamp]["tilt_joint"]))[0]
            for stamp, faces in poses
            if stamp in joints
        ]
        errors = np.linalg.norm(np.reshape(pixels, (-1, 2)) - RIG.view.centre, axis=1)
        return errors if len(errors) > count / 2 else self.sim_errors_px(count)

    def close(self):
        self._process.communicate(timeout=30)


class Nodes:
    def __init__(self, folder, domain):
        assert ROS_PYTHON.exists(), "run `make robot-env` first"
        self.folder, self.processes = folder, {}
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("ROS_", "ROBOT_"))
        }
        self.environment = inherited | {
            "ROS_DOMAIN_ID": domain,
            "ROS_LOG_DIR": str(folder / "logs"),
            "ROBOT_STATE": str(folder),
            "FAKE_DEVICES": str(folder),
            "PYTHONPATH": os.pathsep.join(map(str, (ROOT / "src", ROOT, DEVICES))),
            "OPENBLAS_NUM_THREADS": "1",
        }
        self.probe = Probe([ROS_PYTHON, "-m", "tests.support.ros_probe"], env=self.environment)

    def start(self, module, python=ROS_PYTHON, **parameters):
        overrides = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        command = [python, "-m", *module.split(), *(["--ros-args", *overrides] if overrides else [])]
        with (self.folder / f"{module}.log").open("w") as log:
            self.processes[module] = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)
        return self.processes[module]

    def stop(self, module):
        """Its exit status."""
        process = self.processes.pop(module)
        process.terminate()
        return process.wait(60)

    def log(self, module):
        return (self.folder / f"{module}.log").read_text()

    def print_log(self, module):
        print(f"--- {module}\n{self.log(module)}")


@contextmanager
def running_nodes(folder):
    with own_domain() as domain:
        nodes = Nodes(folder, domain)
        try:
            yield nodes
        finally:
            with ExitStack() as cleanup:  # every node is killed and its log shown, even if one does not end
                for module, process in nodes.processes.items():
                    cleanup.callback(nodes.print_log, module)
                    cleanup.callback(process.kill)
                    process.terminate()
                nodes.probe.close()
                for process in nodes.processes.values():
                    process.wait(30)
