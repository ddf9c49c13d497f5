"""A scenario into the bytes of its episode file."""

import hashlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from ocelot_data import labels
from ocelot_data.schema import Signals
from ocelot_data.source import Source, relative_assets
from ocelot_data.version import code_version
from ocelot_data.writer import EpisodeWriter
from robot import rig
from robot.camera import FRAME_SIZE
from robot.policy import Policy, load_policy
from simulation.engines.base import Engine
from simulation.planner import Planner
from simulation.rollout import rollout
from simulation.scenario import Scenario
from simulation.scene import Scene
from simulation.settings import Recipe, Settings
from simulation.visibility import target_look


def load_driver(spec: str) -> tuple[Policy | None, tuple[int, int]]:
    """The policy, or None for the oracle, and the size at which an engine must draw for it."""
    if spec == "oracle":
        return None, FRAME_SIZE
    policy = load_policy(spec)
    return policy, getattr(policy, "view_size", rig.CAMERA.size)


def record(
    engine: Engine,
    recipe: Recipe,
    scenario: Scenario,
    scene: Scene,
    driver: Policy | None,
    rescue: bool = True,
    metadata: dict[str, Any] | None = None,
) -> tuple[Signals, memoryview]:
    """`metadata` is stored in place of the run's own, so that a replay can be compared byte for byte."""
    writer = EpisodeWriter(scenario.length, recipe.frames)
    signals = rollout(engine, scenario, scene, writer.add_frame, driver, rescue)
    made = signals.metadata | {"engine": recipe.engine, "driver": recipe.driver if driver else "oracle"}
    if scenario.target >= 0:
        made["target_look"] = target_look(scenario, scene).tolist()
    signals = replace(signals, metadata=metadata or made)
    if driver and rescue and (labels.untrue(signals) or labels.unseen(signals)):
        # From the poses that this policy chose, the command no longer singles the target out.
        return record(engine, recipe, scenario, scene, None, metadata=metadata)
    return signals, writer.finish(signals)


def source(settings: Settings, planner: Planner, dataset: Path) -> Source:
    """The record of a run, for the dataset or shard at this path."""
    weights = Path(settings.driver)
    return Source(
        engine=settings.engine,
        code_version=code_version(),
        asset_digest=planner.library.digest,
        assets=relative_assets(settings.assets, dataset),
        driver_digest=hashlib.sha256(weights.read_bytes()).hexdigest()[:32] if weights.is_file() else "",
        settings=settings.recipe.model_dump(mode="json"),
        labels=list(planner.casting.labels),
        labels_left_out=planner.casting.left_out,
    )
