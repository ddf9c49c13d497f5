"""A run's settings. `params.yaml`, the flags and Prefect's run form all feed these."""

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
    """With the task's recipe. Users type both side by side; `validated` sorts them."""

    recipe: SerializeAsAny[Recipe]

    def flat(self) -> dict[str, Any]:
        """As `validated` takes them."""
        values = self.model_dump(mode="json")
        recipe = values.pop("recipe")
        return values | recipe

    def open_task(self, evaluating: bool = False) -> RobotTask:
        task = find_task(self.task)(self.recipe, self.assets, evaluating)
        return task.on_footage(self.footage) if self.footage and not evaluating else task

    @property
    def runs_user_code(self) -> bool:
        """Whether episodes depend on a module of the user's, whose version nothing records."""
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
    """Values over the defaults. An error starts with the origin of the key at fault."""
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
        filed = read_values(config)
    except RobotError as error:
        raise InputError(str(error)) from error
    # The shipped file names every setting of both tasks, as `dvc exp run -S` sets only those that it finds.
    filed = _without_blanks(filed, RunOptions.model_fields)
    for task in BUILT_IN if filed.keys() - RunOptions.model_fields.keys() else ():
        fields = find_task(task).recipe_type.model_fields
        filed = _without_blanks(filed, fields)
        filed = {name: value for name, value in filed.items() if not _is_usual_group(value, fields.get(name))}
    return filed


def _without_blanks(values: dict[str, Any], fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
    """Without those of these settings that have no value. An unknown key stays, to be refused."""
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


def _is_usual_group(value: Any, field: FieldInfo | None) -> bool:
    """Such as the shipped file's `rig`, whose `frame` the robot's own reader needs filled in."""
    if not (field and isinstance(field.default, BaseModel) and isinstance(value, dict)):
        return False
    return value.items() <= field.default.model_dump(mode="json").items()


def _for_task(filed: dict[str, Any], task: str | None) -> dict[str, Any]:
    """Without the settings that only the file's own task has, if a flag chooses another."""
    own = _built_in_task(str(filed.get("task", DEFAULT_TASK)))
    if not task or own not in BUILT_IN:
        return filed
    theirs, ours = (find_task(spec).recipe_type.model_fields for spec in (own, _built_in_task(task)))
    return {name: value for name, value in filed.items() if name in ours or name not in theirs}


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Flags that are not None, over `config` or else ./params.yaml, over the defaults."""
    given = {name: value for name, value in flags.items() if value is not None}
    if "episodes" in given:
        if "grow" in given:
            raise InputError("give --episodes for the whole size or --grow for how many to add, not both")
        given["grow"] = 0
    filed = read_file(config) if config else {}
    if config is None and DEFAULT_FILE.exists():
        config, filed = DEFAULT_FILE, _for_task(read_file(DEFAULT_FILE), given.get("task"))
    return validated(filed | given, dict.fromkeys(filed.keys() - given.keys(), f"{config}: "))
