"""The `RobotTask` implementation of `follow-face` for simulated scenes."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ocelot.robot.policies.policy import names_checkpoint, names_code
from ocelot.simulation.following.assets import builtin_folder, open_library
from ocelot.simulation.following.assets.library import MANIFEST, Asset, read_manifest
from ocelot.simulation.following.base_task import Following
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.base import Engine
from ocelot.simulation.following.episode.attempt import FollowingAttempt
from ocelot.simulation.following.episode.recording import Recorder
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.footage.episodes.scenario import ENGINE
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import KickRanges
from ocelot.simulation.following.scorecard import Scorecard
from ocelot.simulation.following.scoring import SETTLING_S, trial
from ocelot.simulation.following.world.depth import EpisodeGeometry, library_of
from ocelot.simulation.following.world.scenario import Scenario
from ocelot.simulation.task import BUILTIN_ASSETS, RobotTask
from ocelot_data.dataset.entry import Entry
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import Recording
from ocelot_data.errors import InputError
from ocelot_data.exports.tracks import Geometry

if TYPE_CHECKING:
    from ocelot_data.dataset.folder import Folder


class FollowFace(Following):
    unused_in_evaluation = ("kicks",)
    _recorder: Recorder | None = None
    _engine: Engine | None = None

    @cached_property
    def planner(self) -> Planner:
        without_kicks = self.recipe.model_copy(update={"kicks": KickRanges(enabled=False)})
        return Planner(without_kicks if self.evaluating else self.recipe, open_library(self.assets))

    @property
    def engine(self) -> str:
        return self.recipe.engine

    @property
    def asset_digest(self) -> str:
        return self.planner.library.digest

    def on_footage(self, library: str) -> RobotTask:
        from ocelot.simulation.following.footage.episodes.task import FollowFilmed

        if self.assets != BUILTIN_ASSETS or self.recipe.engine != "planar":
            raise InputError(
                "`footage` takes the place of `assets` and `engine`; collect them apart, then merge"
            )
        return FollowFilmed(self.recipe, [library])

    def real_people(self) -> str | None:
        return "the faces that you imported" if self.planner.library.holds_imported_faces else None

    def make(self, index: int) -> Recording:
        recipe = self.recipe
        self._recorder = self._recorder or Recorder(recipe.rig, recipe.engine, recipe.driver, recipe.frames)
        return self._recorder.record(self.planner.scenario(index), self.planner.library, not self.evaluating)

    def close(self) -> None:
        held, self._recorder, self._engine = (self._recorder, self._engine), None, None
        for each in held:
            if each:
                each.close()

    def require_feasible(self) -> None:
        super().require_feasible()
        self.planner.require_room()

    def require_engine(self) -> None:
        if self.recipe.engine == "gazebo":
            from ocelot.simulation.following.engines.gazebo import require

            require()

    def _rooms(self) -> list[Asset]:
        return [asset for asset in self.planner.library.assets.values() if asset.kind == "room"]

    def recorded_recipe(self) -> dict[str, Any]:
        recorded, unasked = super().recorded_recipe(), self.planner.casting.unasked
        recorded["labels"] = {name: share for name, share in recorded["labels"].items() if not unasked(name)}
        if not recorded["weights"]:
            del recorded["weights"]
        if not self._rooms():
            del recorded["room"]["own"]
        return recorded

    def inputs(self) -> list[Path]:
        return [builtin_folder(), *super().inputs()]

    def library_files(self, library: Path) -> list[Path]:
        return [library / MANIFEST, *(library / asset.file for asset in read_manifest(library).assets)]

    def remarks(self, entries: Sequence[Entry]) -> list[str]:
        lines = super().remarks(entries)
        if self.recipe.room.own and any(room.shared for room in self._rooms()):
            lines.insert(0, "Room     your own is in every split, so scores say nothing of other rooms")
        return lines

    @classmethod
    def remake(
        cls, dataset: "Folder", stored: EpisodeFile, assets: Sequence[str], driver: str | None
    ) -> Recording:
        """Regenerate an episode from its stored scenario, which also works for merged datasets."""
        signals = stored.signals()
        metadata, filmed = signals.metadata, signals.metadata["engine"] == ENGINE
        # A checkpoint can run code too: its processor configuration names classes to import.
        if not driver and (names_code(named := metadata["driver"]) or names_checkpoint(named)):
            raise InputError(
                f"{stored.path.stem} was driven by the {'module' if names_code(named) else 'checkpoint'} "
                f"{named!r}, and a dataset may not choose code to run; name it with --driver"
            )
        runs = [source for source in dataset.sources() if (source.engine == ENGINE) == filmed]
        libraries = assets or sorted({name for run in runs for name in run.libraries(dataset.root)})
        if filmed:
            from ocelot.simulation.following.footage.episodes.task import remake

            return remake(stored, libraries, driver or metadata["driver"])
        scenario, library = Scenario.of(signals), open_library(libraries)
        library.require_unchanged()
        recorder = Recorder(scenario.rig, metadata["engine"], driver or metadata["driver"], stored.encoding)
        with closing(recorder):
            return recorder.record(scenario, library, metadata=metadata)

    @classmethod
    def geometry(cls, dataset: "Folder", assets: Sequence[str]) -> Callable[[Signals], Geometry]:
        if any(source.engine == ENGINE for source in dataset.sources()):
            raise InputError(f"{dataset.root} holds footage, which has no depth; use `ocelot export lerobot`")
        return partial(EpisodeGeometry, library_of(dataset, assets))

    def _require_scored_frames(self) -> None:
        if self.length <= SETTLING_S * self.recipe.rig.rate_hz:
            raise InputError(f"the first {SETTLING_S:g} s of an episode are not scored; give more --seconds")

    def test_episodes(self, count: int) -> list[int]:
        self._require_scored_frames()
        return list(islice(self.planner.indices("test"), count))

    def score(self, episodes: Iterable[Signals]) -> Scorecard:
        return Scorecard.of(list(map(trial, episodes)), self.recipe.driver, self.recipe.engine)

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        self._require_scored_frames()
        mount, cap = mount_of(self.recipe.rig), self.recipe.oracle.normal.cap
        return np.array([mount.lower, mount.upper]), np.array([[-cap, -cap], [cap, cap]])

    def split_of(self, index: int) -> str:
        return self.planner.group(index).split

    def attempt(self, index: int) -> FollowingAttempt:
        self._engine = self._engine or open_engine(self.recipe.engine, rig=self.recipe.rig)
        scenario, rehearsal = self.planner.rehearsal(index)
        return FollowingAttempt(
            self._engine, scenario, scenario.layout.scene(self.planner.library), rehearsal
        )
