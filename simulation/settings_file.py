"""Settings as people type them: a YAML file and flags over it."""

import difflib
import re
import reprlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ocelot_data.errors import InputError
from robot.errors import RobotError
from robot.yaml_file import THOUSANDS, read_yaml
from simulation.settings import Settings

DEFAULT_FILE = Path("params.yaml")


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """Flags that are not None, over `config` or else ./params.yaml, over the defaults."""
    if config is None and DEFAULT_FILE.exists():
        config = DEFAULT_FILE
    typed = read_values(config) if config else {}
    given = {name: value for name, value in flags.items() if value is not None}
    return validated(typed | given, dict.fromkeys(typed.keys() - given.keys(), f"{config}: "))


def validated(values: Mapping[str, Any], origins: Mapping[str, str] | None = None) -> Settings:
    """Values over the defaults. An error starts with the origin of the key at fault."""
    try:
        return Settings.model_validate(_overlay(Settings().model_dump(), values))
    except ValidationError as error:
        problem = error.errors()[0]
        keys = [key for key in problem["loc"] if isinstance(key, str)]
        raise InputError((origins or {}).get(keys[0] if keys else "", "") + _explain(keys, problem)) from None


def read_values(config: Path) -> dict[str, Any]:
    """The file's settings, with a key such as `faces.count` moved into its group."""
    try:
        values = read_yaml(config)
    except RobotError as error:
        raise InputError(str(error)) from error
    if not isinstance(values, dict | None):
        raise InputError(f"{config} must hold `name: value` lines, with a space after each colon")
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
            raise InputError(f"{config} sets `{'.'.join(keys)}` twice; keep one")
        group[keys[-1]] = value

    if values:
        place([], values)
    return nested


def _overlay(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(defaults)
    for name, value in values.items():
        default = defaults.get(name)
        if isinstance(default, dict) and isinstance(value, dict | None):
            merged[name] = _overlay(default, value or {})
        else:
            merged[name] = _as_meant(name, value, default)
    return merged


def _as_meant(name: str, value: Any, default: Any) -> Any:
    """A typed value in the form of its setting's default."""
    if isinstance(value, bool):
        return str(value)  # As text, `true` is refused where a number belongs, and not taken for 1.
    if isinstance(default, tuple) and not isinstance(default[0], str):
        # A comma with no space after it may be a decimal one, so `1,5` is not taken for a range.
        ends = re.split(r",\s+", value.strip("[] ")) if isinstance(value, str) else value
        ends = list(ends) if isinstance(ends, list | tuple) else [ends]
        return [_as_meant(name, end, default[0]) for end in (ends * 2 if len(ends) == 1 else ends)]
    if isinstance(value, str) and isinstance(default, int | float):
        if isinstance(default, int) and THOUSANDS.fullmatch(value.strip()):
            raise InputError(
                f"`{name}` is {value}, which is ambiguous; write {value.replace('.', '')} or {float(value):g}"
            )
        return value.replace("−", "-")
    return "" if value is None and default == "" else value


def _names(model: type[BaseModel], prefix: str = "") -> list[str]:
    names = []
    for name, field in model.model_fields.items():
        names.append(prefix + name)
        if isinstance(field.default, BaseModel):
            names += _names(type(field.default), f"{prefix}{name}.")
    return names


def _explain(keys: list[str], problem: Mapping[str, Any]) -> str:
    name = ".".join(keys)
    if problem["type"] == "extra_forbidden":
        known = _names(Settings)
        misplaced = [other for other in known if other.split(".")[-1] == keys[-1]]
        close = misplaced or difflib.get_close_matches(name.lower(), known, 1)
        advice = f"did you mean `{close[0]}`?" if close else "docs/settings.md lists them"
        return f"unknown setting `{name}`; {advice}"
    message = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "string_type":
        message = "give text, in quotes if it looks like a number"
    shown = reprlib.repr(problem["input"])
    return f"`{name}` is {shown}: {message[0].lower()}{message[1:]}" if name else message
