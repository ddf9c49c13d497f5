"""The `RobotTask` implementation of `follow-face` on footage. The library is passed as its `assets`."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from pathlib import Path
from statistics import fmean

from ocelot.simulation.following.base_task import Following
from ocelot.simulation.following.footage.episodes.planner import FootagePlanner
from ocelot.simulation.following.footage.episodes.recording import FootageRecorder
from ocelot.simulation.following.footage.episodes.scenario import ENGINE, FootageScenario
from ocelot.simulation.following.footage.library import MANIFEST, FootageLibrary
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.writer import Recording
from ocelot_data.errors import InputError

_SAMPLE = 30


class FollowFilmed(Following):
    _recorder: FootageRecorder | None = None

    @property
    def engine(self) -> str:
        return ENGINE

    @property
    def asset_digest(self) -> str:
        return self.planner.library.digest()

    @cached_property
    def planner(self) -> FootagePlanner:
        return FootagePlanner(self.recipe, FootageLibrary.open(Path(self.assets[0]).expanduser()))

    def make(self, index: int) -> Recording:
        recipe = self.recipe
        self._recorder = self._recorder or FootageRecorder(recipe.rig, ENGINE, recipe.driver, recipe.frames)
        scenarios = (scenario for scenario, _ in self.planner.rehearsals(index))
        return self._recorder.record_first_clear(scenarios, self.planner.library)

    def close(self) -> None:
        self._recorder = None

    def require_feasible(self) -> None:
        super().require_feasible()
        self.planner.rehearsal(0)

    @cached_property
    def usual_length(self) -> int:
        """The mean length of a sample of episodes. An episode ends early if its clip does."""
        return round(fmean(self.planner.rehearsal(index)[0].length for index in range(_SAMPLE)))

    def real_people(self) -> str | None:
        return "your footage"

    def library_files(self, library: Path) -> list[Path]:
        held = FootageLibrary.open(library)
        return [library / MANIFEST, *(path for item in held.items for path in held.paths(item))]


def remake(stored: EpisodeFile, libraries: Sequence[str], driver: str) -> Recording:
    """A stored episode made again, from whichever of the libraries holds its still or clip."""
    signals = stored.signals()
    scenario = FootageScenario.of(signals)
    for library in (FootageLibrary.open(Path(name).expanduser()) for name in libraries):
        if any(item.id == scenario.layout.item for item in library.items):
            with closing(FootageRecorder(scenario.rig, ENGINE, driver, stored.encoding)) as recorder:
                return recorder.record(scenario, library, signals.metadata)
    raise InputError(f"the footage of {stored.path.stem} is in no library; name its library with --assets")
