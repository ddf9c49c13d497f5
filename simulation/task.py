"""The interface that a robot task implements. The flow, workers, versioning and exports use only this.

See docs/tasks.md for a complete example.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Generic, Protocol, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field

from ocelot.robot.config.model import Model
from ocelot_data.dataset.entry import Entry, number
from ocelot_data.episode.codec import Encoding
from ocelot_data.episode.features import Features
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import Recording
from ocelot_data.errors import InputError
from ocelot_data.exports.tracks import GeometryOf
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.report.illustration import Illustrator

if TYPE_CHECKING:
    from ocelot_data.dataset.folder import Folder

BUILTIN_ASSETS = ("builtin",)
ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
_SIGNAL_BYTES = 25_000
Span = tuple[float, float]


def between(lowest: float, highest: float) -> AfterValidator:
    """Return a validator for a (low, high) setting that must lie within these bounds."""

    def check(span: Span) -> Span:
        if not lowest <= span[0] <= span[1] <= highest:
            raise ValueError(f"give [low, high] with {lowest:g} <= low <= high <= {highest:g}")
        return span

    return AfterValidator(check)


class Recipe(Model):
    """The settings that determine an episode's bytes, given the assets and its number. Tasks subclass it."""

    seconds: float = Field(default=10.0, ge=0.2, le=600, description="Length of an episode")
    seed: int = Field(default=0, ge=0, lt=2**63)
    frames: Annotated[Encoding, ANY_CASE] = Field(
        default="raw", description="raw is lossless; jpeg is an eighth of the size"
    )


@dataclass(frozen=True)
class Origin:
    """Provenance that a dataset records besides the run's settings. The fields are documented on `Source`."""

    engine: str = ""
    asset_digest: str = ""
    driver_digest: str = ""
    labels: Sequence[str] = ()
    label_shares: dict[str, float] = field(default_factory=dict)
    labels_left_out: dict[str, str] = field(default_factory=dict)


class Scores(Protocol):
    @property
    def title(self) -> str: ...

    def rows(self) -> list[dict[str, str]]: ...

    def as_json(self) -> dict[str, Any]: ...


class Attempt(Protocol):
    """A running episode in which the caller chooses the actions. Used by the Gymnasium environment."""

    @property
    def command(self) -> str: ...

    @property
    def frames(self) -> dict[str, np.ndarray]:
        """The current frame of each camera, in the form that a dataset stores."""

    @property
    def state(self) -> np.ndarray: ...

    @property
    def oracle_action(self) -> np.ndarray:
        """What the oracle would do now."""

    @property
    def success(self) -> bool:
        """Whether the task is done. That ends the episode."""

    @property
    def out_of_time(self) -> bool: ...

    def act(self, action: np.ndarray) -> float:
        """Advance by one frame, and return the reward."""


R = TypeVar("R", bound=Recipe)


class RobotTask(ABC, Generic[R]):
    """Base class of robot tasks. Keep construction cheap: every command does it, but only workers `make`."""

    name: ClassVar[str]
    recipe_type: ClassVar[type[Recipe]] = Recipe
    """The task's settings model. Every field needs a default."""
    gates: ClassVar[TaskGates] = TaskGates()
    illustrator: ClassVar[Illustrator] = Illustrator()
    unused_in_evaluation: ClassVar[tuple[str, ...]] = ()
    """Settings that the evaluation's form leaves out."""
    pixel_bytes: ClassVar[dict[Encoding, float]] = {"raw": 2.69, "jpeg": 0.27}
    """Estimated bytes per pixel: slightly above the mean for a rendered room with sensor noise."""

    def __init__(self, recipe: R, assets: Sequence[str] = BUILTIN_ASSETS, evaluating: bool = False) -> None:
        """If `evaluating`, the policy alone moves the robot, with no perturbations or oracle takeover."""
        self.recipe, self.assets, self.evaluating = recipe, tuple(assets), evaluating

    @property
    @abstractmethod
    def features(self) -> Features:
        """The cameras, arrays, state and action that the task's episodes contain."""

    @abstractmethod
    def make(self, index: int) -> Recording:
        """Record an episode. The result must depend only on the recipe, the assets and `index`."""

    def close(self) -> None:
        """Release whatever `make` has opened."""

    @property
    def length(self) -> int:
        """The number of frames in an episode, or the maximum if it varies."""
        return round(self.recipe.seconds * self.features.rate_hz)

    @property
    def usual_length(self) -> int:
        """The typical number of frames in an episode, for estimating time and disk space."""
        return self.length

    @property
    def episode_bytes(self) -> int:
        """The estimated size of an episode, for the disk space check."""
        pixels = sum(map(math.prod, self.features.cameras.values()))
        return _SIGNAL_BYTES + round(self.usual_length * pixels * self.pixel_bytes[self.recipe.frames])

    # Before a run

    def require_feasible(self) -> None:
        """Raise `InputError` now for settings or assets under which the run would fail."""
        if self.assets != BUILTIN_ASSETS:
            raise InputError(f"the task `{self.name}` takes no asset library; drop `assets`")

    def require_engine(self) -> None:
        """Raise `InputError` if this machine lacks what `make` needs."""

    def on_footage(self, library: str) -> "RobotTask":
        """Return a variant of this task that makes its episodes from a footage library."""
        raise InputError(f"the task `{self.name}` takes no footage; drop `footage`")

    def real_people(self) -> str | None:
        """Describe the source of any real people in the frames, for privacy warnings."""
        return None

    def recorded_recipe(self) -> dict[str, Any]:
        """The settings that a dataset records and a resumed run must match. Unused ones may be omitted."""
        return self.recipe.model_dump(mode="json")

    def origin(self) -> Origin:
        return Origin()

    def forecast(self, episodes: int) -> list[str]:
        """Lines for `--dry-run`."""
        return []

    # External dependencies

    @property
    def runs_user_code(self) -> bool:
        """Whether `make` imports a module that a setting names."""
        return False

    @property
    def runs_checkpoint(self) -> bool:
        """Whether `make` needs LeRobot."""
        return False

    def inputs(self) -> list[Path]:
        """The files and folders that `make` reads, which must be mounted into a container."""
        return []

    def variables(self) -> dict[str, str]:
        """Environment variables that `make` needs to find its `inputs` in a container."""
        return {}

    def library_files(self, library: Path) -> list[Path]:
        """The files of an asset library to include when it is versioned and pushed."""
        return []

    # After a run

    def remarks(self, entries: Sequence[Entry]) -> list[str]:
        """Lines for the run's summary."""
        return []

    @classmethod
    def remake(
        cls, dataset: "Folder", stored: EpisodeFile, assets: Sequence[str], driver: str | None
    ) -> Recording:
        """Regenerate a stored episode for `ocelot replay`, whose options are `assets` and `driver`."""
        if not (settings := dataset.metadata().settings):
            raise InputError(f"{dataset.root} is a merge or a subset; replay the episode in its own run")
        recipe: Any = cls.recipe_type(
            **{k: v for k, v in settings.items() if k in cls.recipe_type.model_fields}
        )
        with closing(cls(recipe, assets or dataset.sources()[0].libraries(dataset.root))) as task:
            return task.make(number(stored.path.stem))

    @classmethod
    def geometry(cls, dataset: "Folder", assets: Sequence[str]) -> GeometryOf:
        """Return a picklable function from an episode to its 3D geometry, for the DROID export."""
        raise InputError(f"the task `{cls.name}` has no 3D geometry to export; use `ocelot export lerobot`")

    # Evaluation

    def test_episodes(self, count: int) -> list[int]:
        """The numbers of the held-out episodes on which a policy is scored."""
        raise InputError(f"the task `{self.name}` has no evaluation")

    def score(self, episodes: Iterable[Signals]) -> Scores:
        raise NotImplementedError

    # The Gymnasium environment

    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the bounds of the state and of the action. Each has shape (2, n): lower, then upper."""
        raise InputError(f"the task `{self.name}` has no Gymnasium environment")

    def split_of(self, index: int) -> str:
        raise NotImplementedError

    def attempt(self, index: int) -> Attempt:
        """Start an interactive episode, using the same control loop as `make`. Ends any earlier attempt."""
        raise NotImplementedError
