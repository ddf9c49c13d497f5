"""Recording a scenario as the bytes of an episode file."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, cast

from ocelot.robot.policies.policy import Policy, load_policy
from ocelot.robot.rig import Rig
from ocelot.simulation.following.assets.library import Library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.features import features
from ocelot.simulation.following.labels.truth import unseen, untrue
from ocelot.simulation.following.planning.visibility import target_look
from ocelot.simulation.following.recipe import EngineName
from ocelot.simulation.following.world.scenario import BaseScenario, Scenario
from ocelot_data.episode.codec import Encoding
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import EpisodeWriter, Recording


def load_driver(spec: str, rig: Rig) -> tuple[Policy | None, tuple[int, int]]:
    """The policy, or None for the oracle, and the size at which an engine must draw for it."""
    if spec == "oracle":
        return None, rig.frame
    policy = load_policy(spec, rig)
    return policy, getattr(policy, "view_size", rig.camera.size)


class BaseRecorder(ABC):
    """Keeps an engine and a driver open across episodes."""

    def __init__(self, rig: Rig, engine: str, driver: str, encoding: Encoding) -> None:
        self._engine_name, self._driver_name, self._encoding = engine, driver, encoding
        self._driver, size = load_driver(driver, rig)
        self._engine = self._open(size, rig)

    @abstractmethod
    def _open(self, size: tuple[int, int], rig: Rig) -> Engine: ...

    def _run(
        self, scenario: BaseScenario, scene: Callable[[], Any], rescue: bool
    ) -> tuple[EpisodeWriter, Signals]:
        """Run the scenario. Returns the signals and a writer that holds the frames and is not finished."""
        for driver in self._driver, None:
            writer = EpisodeWriter(features(scenario.rig), self._encoding)
            signals = rollout(self._engine, scenario, scene(), writer.add_frames, driver, rescue)
            # A policy's poses can make the command ambiguous or lose the target. Then rerun with the oracle.
            if not (driver and rescue and (untrue(signals) or unseen(signals))):
                break
        made = {"engine": self._engine_name, "driver": self._driver_name if driver else "oracle"}
        return writer, signals.replace(metadata=signals.metadata | made)

    def close(self) -> None:
        self._engine.close()


class Recorder(BaseRecorder):
    """Records simulated scenes."""

    def _open(self, size: tuple[int, int], rig: Rig) -> Engine:
        return open_engine(cast(EngineName, self._engine_name), size, rig)

    def record(
        self,
        scenario: Scenario,
        library: Library,
        rescue: bool = True,
        metadata: dict[str, Any] | None = None,
    ) -> Recording:
        """`metadata` is stored in place of the run's own, so that a replay can be compared byte for byte."""
        scene = scenario.layout.scene(library)
        writer, signals = self._run(scenario, lambda: scene, rescue)
        look = {"target_look": target_look(scenario, scene).tolist()} if scenario.target >= 0 else {}
        return writer.finish(signals.replace(metadata=metadata or signals.metadata | look))
