"""Gives a flow the fields of the settings as its parameters, and so Prefect's UI a typed form."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from pydantic import Field

from ocelot.simulation.registry import find_task
from ocelot.simulation.settings import RunOptions

Function = TypeVar("Function", bound=Callable[..., Any])
_FIRST = ("episodes", "seconds", "seed", "workers", "engine", "runner", "frames", "assets", "output", "push")


def takes_settings(
    task: str, without: tuple[str, ...] = (), **defaults: Any
) -> Callable[[Function], Function]:
    """For a function of `**values`. `defaults` replace the settings' own."""

    def decorate(function: Function) -> Function:
        every = find_task(task).recipe_type.model_fields | RunOptions.model_fields
        fields = {
            name: every[name] for name in (*_FIRST, *every) if name in every.keys() - {"task", *without}
        }
        parameters = [
            inspect.Parameter(
                name,
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=defaults.get(name, field.default),
                annotation=Annotated[field.annotation, *field.metadata, Field(description=field.description)],
            )
            for name, field in fields.items()
        ]
        function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return function

    return decorate
