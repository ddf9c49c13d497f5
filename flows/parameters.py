"""Turns settings into flow parameters, so that Prefect's UI shows a typed form for them."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, WithJsonSchema
from pydantic.fields import FieldInfo

from ocelot.flows.form import form_schema, title
from ocelot.simulation.registry import find_task
from ocelot.simulation.settings import RunOptions

Function = TypeVar("Function", bound=Callable[..., Any])
_SHOWN_FIRST = (
    "episodes",
    "grow",
    "seconds",
    "seed",
    "workers",
    "engine",
    "runner",
    "frames",
    "assets",
    "output",
    "push",
    "commit",
)
_NEED_AN_OUTPUT = ("grow", "commit")


def takes_settings(
    task: str, without: tuple[str, ...] = (), **defaults: Any
) -> Callable[[Function], Function]:
    """Give a function of `**values` a signature with one parameter for each of the task's settings.

    Settings named in `without` are left out. `defaults` override the settings' own defaults.
    """

    unused = {"task", *without, *(_NEED_AN_OUTPUT if "output" in without else ())}

    def decorate(function: Function) -> Function:
        every = find_task(task).recipe_type.model_fields | RunOptions.model_fields
        names = [name for name in dict.fromkeys((*_SHOWN_FIRST, *every)) if name in every.keys() - unused]
        parameters = [
            _parameter(name, every[name], defaults.get(name, every[name].default))
            for name in sorted(names, key=lambda name: _is_group(every[name]))
        ]
        function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return function

    return decorate


def _is_group(field: FieldInfo) -> bool:
    return isinstance(field.default, BaseModel)


def _parameter(name: str, field: FieldInfo, default: Any) -> inspect.Parameter:
    """A group of settings defaults to None, meaning its own defaults, so the form shows it collapsed."""
    schema = form_schema(name, Annotated[field.annotation, *field.metadata, Field()], _is_group(field))
    # Prefect overwrites `title` with the parameter's name, unless it is given in `json_schema_extra`.
    words = Field(description=field.description, json_schema_extra={"title": field.title or title(name)})
    return inspect.Parameter(
        name,
        inspect.Parameter.POSITIONAL_OR_KEYWORD,
        default=None if _is_group(field) else default,
        annotation=Annotated[Any, WithJsonSchema(schema), words],
    )
