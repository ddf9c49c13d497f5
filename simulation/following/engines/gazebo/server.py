"""One Gazebo server in lockstep, from the side of the process that owns it."""

import pickle
import socket
from typing import Any
from xml.etree.ElementTree import Element

from ocelot.robot.rig import JOINT_NAMES, Pair
from ocelot.simulation.following.engines.base import EngineError
from ocelot.simulation.following.engines.gazebo import world
from ocelot.simulation.following.engines.gazebo.sandbox import SCRIPTS, Sandbox
from ocelot.simulation.following.engines.gazebo.sdf import document

DEADLINE_S = 45.0
"""The timeout for one reply. The first reply takes about 3 s, and a frame a few milliseconds."""


class _Script:
    """One of `scripts/` in Gazebo's Python, answering requests over a socket."""

    def __init__(self, sandbox: Sandbox, name: str, *arguments: str) -> None:
        self._sandbox = sandbox
        self._channel, far_end = socket.socketpair()
        self._answers = self._channel.makefile("rb")
        with far_end:
            script, fd = SCRIPTS / name, far_end.fileno()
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
        self._model = ""
        self._lockstep = _Script(sandbox, "lockstep.py", world.FILE, world.TOPIC, world.RIG, *JOINT_NAMES)
        self._spawner = _Script(sandbox, "spawner.py", world.NAME)

    def replace_model(self, model: Element) -> None:
        """At the next step, swap the model that was last given for this one."""
        self._spawner.ask(self._model, document(model))
        self._model = model.attrib["name"]

    def step(self, velocity: Pair, resets: dict[str, dict[str, float]]) -> tuple[Pair, bytes]:
        """The rig's joint angles and the pixels after one step.

        Before it, the joints in `resets` (by model, then by name) are put at rest at their positions.
        """
        return self._lockstep.ask(tuple(map(float, velocity)), resets)

    def close(self) -> None:
        self.sandbox.close()
        self._lockstep.close()
        self._spawner.close()
