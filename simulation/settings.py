"""A run's settings, read from `params.yaml`, command-line flags or Prefect's run form."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, SerializeAsAny
from pydantic.fields import FieldInfo

from ocelot.robot.config.model import Model
from ocelot.robot.config.typed_values import DEFAULT_FILE, read_values, typed
from ocelot.robot.errors import RobotError
from ocelot.simulation.registry import BUILT_IN, DEFAULT_TASK, find_task
from ocelot.simulation.task import ANY_CASE, BUILTIN_ASSETS, Recipe, RobotTask
from ocelot_data.errors import InputError
from ocelot_data.parallel import cores


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _built_in_task(spec: str) -> str:
    return spec.strip().lower() if spec.strip().lower() in BUILT_IN else spec


class RunOptions(Model):
    """Which task to run, how many episodes to make, how, and where to put them."""

    task: Annotated[str, AfterValidator(_built_in_task)] = DEFAULT_TASK
    episodes: int = Field(default=100, ge=1, le=10_000_000)
    grow: int = Field(
        default=0,
        ge=0,
        le=10_000_000,
        description="Add so many episodes to the output; `episodes` is then unused",
    )
    assets: Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)] = Field(
        default=BUILTIN_ASSETS, description="Library folders to mix; `builtin` is the generated one"
    )
    footage: str = Field(
        default="", description="A footage library, to collect from in place of simulated scenes"
    )
    output: str = Field(default="dataset", description="The dataset's folder")
    workers: int = Field(default=0, ge=0, le=4096, description="0 is one for each core")
    runner: Annotated[Literal["process", "docker"], ANY_CASE] = "process"
    push: bool = Field(default=True, description="Version the dataset with DVC and push it")
    commit: bool = Field(default=False, description="Commit the pushed version to the local Git repository")
    remote: str = Field(default="", description="A DVC remote's name; empty is the default one")
    dask: str = Field(default="", description="A Dask scheduler's address; empty runs on this machine")
    gpu: bool = Field(default=False, description="Pass the GPUs through to Docker workers")
    memory_gb: float = Field(default=3.0, ge=0.25, le=1024, description="A Docker worker's limit")
    timeout_s: float = Field(
        default=0, ge=0, description="An episode's time limit; 0 is 60 s plus 10 times its length"
    )


class Settings(RunOptions):
    """Run options plus the task's recipe. Users give both in one flat mapping, which `validated` splits."""

    recipe: SerializeAsAny[Recipe]

    def flat(self) -> dict[str, Any]:
        """Return the settings as one flat mapping, the inverse of `validated`."""
        values = self.model_dump(mode="json")
        recipe = values.pop("recipe")
        return values | recipe

    def open_task(self, evaluating: bool = False) -> RobotTask:
        task = find_task(self.task)(self.recipe, self.assets, evaluating)
        return task.on_footage(self.footage) if self.footage and not evaluating else task

    @property
    def runs_user_code(self) -> bool:
        """Whether episodes depend on a user's module, which the recorded code version does not cover."""
        return self.task not in BUILT_IN or self.open_task().runs_user_code

    @property
    def libraries(self) -> list[Path]:
        names = filter(None, [self.footage, *(name for name in self.assets if name != "builtin")])
        return [Path(name).expanduser().resolve() for name in names]

    @property
    def worker_count(self) -> int:
        return self.workers or cores()

    @property
    def local_workers(self) -> int:
        return min(self.worker_count, cores())

    @property
    def episode_timeout_s(self) -> float:
        return self.timeout_s or 60 + 10 * self.recipe.seconds


def validated(values: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> Settings:
    """Build settings from a flat mapping. `origins` maps a key to a prefix for its error messages."""
    general = {name: value for name, value in values.items() if name in RunOptions.model_fields}
    particular = {name: value for name, value in values.items() if name not in general}
    try:
        options = typed(RunOptions, general, origins)
        recipe = typed(find_task(options.task).recipe_type, particular, origins, RunOptions.model_fields)
    except RobotError as error:
        raise InputError(str(error)) from None
    return Settings(**dict(options), recipe=recipe)


def read_file(config: Path) -> dict[str, Any]:
    try:
        from_file = read_values(config)
    except RobotError as error:
        raise InputError(str(error)) from error
    # The default params.yaml lists every setting of both tasks, because `dvc exp run -S` can only change keys
    # that exist. Drop the blank and default ones, which the chosen task might reject.
    from_file = _without_blanks(from_file, RunOptions.model_fields)
    for task in BUILT_IN if from_file.keys() - RunOptions.model_fields.keys() else ():
        fields = find_task(task).recipe_type.model_fields
        from_file = _without_blanks(from_file, fields)
        from_file = {
            name: value for name, value in from_file.items() if not _is_default_group(value, fields.get(name))
        }
    return from_file


def _without_blanks(values: dict[str, Any], fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
    """Drop the known settings that are None. Unknown keys are kept, so that validation reports them."""
    kept = {}
    for name, value in values.items():
        if (
            name in fields
            and isinstance(group := fields[name].default, BaseModel)
            and isinstance(value, dict)
        ):
            value = _without_blanks(value, type(group).model_fields) or None
        if value is not None or name not in fields:
            kept[name] = value
    return kept


def _is_default_group(value: Any, field: FieldInfo | None) -> bool:
    """Whether `value` is a group of settings that only repeats its defaults.

    The default params.yaml has one: the robot's own reader needs `rig.frame` to be filled in.
    """
    if not (field and isinstance(field.default, BaseModel) and isinstance(value, dict)):
        return False
    return value.items() <= field.default.model_dump(mode="json").items()


def _for_task(from_file: dict[str, Any], task: str | None) -> dict[str, Any]:
    """If a flag selects another task than the file's, drop the settings specific to the file's task."""
    own = _built_in_task(str(from_file.get("task", DEFAULT_TASK)))
    if not task or own not in BUILT_IN:
        return from_file
    file_fields, chosen_fields = (
        find_task(spec).recipe_type.model_fields for spec in (own, _built_in_task(task))
    )
    return {
        name: value for name, value in from_file.items() if name in chosen_fields or name not in file_fields
    }


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Load settings. Flags that are not None override `config` (default ./params.yaml)."""
    given = {name: value for name, value in flags.items() if value is not None}
    if "episodes" in given:
        if "grow" in given:
            raise InputError("give --episodes for the whole size or --grow for how many to add, not both")
        given["grow"] = 0
    from_file = read_file(config) if config else {}
    if config is None and DEFAULT_FILE.exists():
        config, from_file = DEFAULT_FILE, _for_task(read_file(DEFAULT_FILE), given.get("task"))
    return validated(from_file | given, dict.fromkeys(from_file.keys() - given.keys(), f"{config}: "))
