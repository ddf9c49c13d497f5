"""Parses settings from a YAML file or from flags, and validates them against a model."""

import difflib
import re
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ocelot.robot.config.yaml_file import THOUSANDS, read_yaml
from ocelot.robot.errors import RobotError

DEFAULT_FILE = Path("params.yaml")
M = TypeVar("M", bound=BaseModel)


def read_values(config: Path) -> dict[str, Any]:
    """The file's settings, with a key such as `faces.count` moved into its group."""
    values = read_yaml(config)
    if not isinstance(values, dict | None):
        raise RobotError(f"{config} must hold `name: value` lines, with a space after each colon")
    nested: dict[str, Any] = {}

    def place(keys: list[str], value: Any) -> None:
        if isinstance(value, dict) and value:
            for name, inner in value.items():
                place([*keys, *str(name).split(".")], inner)
            return
        group = nested
        for key in keys[:-1]:
            if group.get(key) is None:
                group[key] = {}
            if not isinstance(group := group[key], dict):
                break
        if not isinstance(group, dict) or group.get(keys[-1]) is not None:
            raise RobotError(f"{config} sets `{'.'.join(keys)}` twice; keep one")
        group[keys[-1]] = value

    if values:
        place([], values)
    return nested


def typed(
    model: type[M],
    values: Mapping[str, Any],
    origins: Mapping[str, str] | None = None,
    others: Iterable[str] = (),
) -> M:
    """Validate `values` against `model`, with defaults for the rest.

    `origins` maps a key to a prefix for its error messages. `others` are further names to suggest for a
    misspelt key.
    """
    defaults = model().model_dump()
    try:
        return model.model_validate(_coerce("", dict(values), defaults))
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [key for key in problem["loc"] if isinstance(key, str)]
        known = [*_names(model.model_fields), *others]
        origin = (origins or {}).get(keys[0] if keys else "", "")
        raise RobotError(origin + _explain(keys, problem, known)) from None


def _coerce(name: str, value: Any, default: Any) -> Any:
    """Convert a user's value to the form of its setting's default, such as a number to a range."""
    if isinstance(default, dict) and isinstance(value, dict | None):
        return {key: _coerce(key, inner, default.get(key)) for key, inner in (value or {}).items()}
    if isinstance(value, bool):
        return str(value)  # As text, `true` fails validation as a number instead of becoming 1.
    if isinstance(default, tuple) and default and not isinstance(default[0], str) and value is not None:
        # A comma without a space may be a decimal comma, so `1,5` is not parsed as a range.
        ends = re.split(r",\s+|\s*[x×]\s*", value.strip("[] ")) if isinstance(value, str) else value
        ends = list(ends) if isinstance(ends, list | tuple) else [ends]
        return [_coerce(name, end, default[0]) for end in (ends * 2 if len(ends) == 1 else ends)]
    if isinstance(value, str) and isinstance(default, int | float):
        if isinstance(default, int) and THOUSANDS.fullmatch(value.strip()):
            raise RobotError(
                f"`{name}` is {value}, which is ambiguous; write {value.replace('.', '')} or {float(value):g}"
            )
        return value.replace("−", "-")
    return "" if value is None and default == "" else value


def _names(fields: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name, field in fields.items():
        yield prefix + name
        if isinstance(field.default, BaseModel):
            yield from _names(type(field.default).model_fields, f"{prefix}{name}.")


def _explain(keys: list[str], problem: Mapping[str, Any], known: list[str]) -> str:
    name = ".".join(keys)
    if problem["type"] == "extra_forbidden":
        misplaced = [other for other in known if other.split(".")[-1] == keys[-1]]
        close = misplaced or difflib.get_close_matches(name.lower(), known, 1)
        advice = f"did you mean `{close[0]}`?" if close else "docs/settings.md lists them"
        return f"unknown setting `{name}`; {advice}"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_type":
        message = "give text, in quotes if it looks like a number"
    shown = reprlib.repr(problem["input"])
    return f"`{name}` is {shown}: {message[0].lower()}{message[1:]}" if name else message
