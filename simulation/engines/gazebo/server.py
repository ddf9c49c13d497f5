"""One Gazebo server in lockstep, from the side of the process that owns it."""

import pickle
import socket
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from robot import rig
from robot.rig import Pair
from simulation.engines.base import EngineError
from simulation.engines.gazebo import world
from simulation.engines.gazebo.models import Pose
from simulation.engines.gazebo.sandbox import Sandbox

DEADLINE_S = 45.0
"""For any one answer. The first takes about 3 s, and a frame a few milliseconds."""


class _Script:
    """One of `scripts/` in Gazebo's Python, answering requests over a socket."""

    def __init__(self, sandbox: Sandbox, name: str, *arguments: str) -> None:
        self._sandbox = sandbox
        self._channel, far_end = socket.socketpair()
        self._answers = self._channel.makefile("rb")
        with far_end:
            script, fd = Path(__file__).parent / "scripts" / name, far_end.fileno()
            sandbox.launch(["python3", script, str(fd), *arguments], [fd])

    def ask(self, *request: object) -> Any:
        try:
            self._channel.settimeout(DEADLINE_S)
            self._channel.sendall(pickle.dumps(request, protocol=4))
            return pickle.load(self._answers)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            what = f"did not answer within {DEADLINE_S:g} s" if isinstance(error, TimeoutError) else "died"
            words = self._sandbox.last_words()
            raise EngineError(f"Gazebo {what}" + (f"; its log ends: {words}" if words else "")) from error

    def close(self) -> None:
        self._answers.close()
        self._channel.close()


class Server:
    """Runs the world that has been written to a sandbox. After an `EngineError` it can only be closed."""

    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self._models: list[str] = []
        joints = [joint.name for joint in rig.JOINTS]
        self._lockstep = _Script(sandbox, "lockstep.py", world.FILE, world.TOPIC, *joints)
        self._spawner = _Script(sandbox, "spawner.py", world.NAME)

    def replace_models(self, sdfs: Mapping[str, str]) -> None:
        """At the next step, swap the models that were last given for these, which need new names."""
        self._spawner.ask(self._models, list(sdfs.values()))
        self._models = list(sdfs)

    def step(
        self, velocity: Pair, poses: Mapping[str, Pose], reset: Sequence[float] = ()
    ) -> tuple[Pair, bytes]:
        """The joint angles and the pixels after one step, before which the joints are put at `reset`."""
        return self._lockstep.ask(tuple(map(float, velocity)), poses, tuple(map(float, reset)))

    def close(self) -> None:
        self.sandbox.close()
        self._lockstep.close()
        self._spawner.close()
