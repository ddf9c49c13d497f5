"""Settings as people type them: a YAML file and flags over it."""

import difflib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from ruamel.yaml import YAML, YAMLError

from ocelot_data.errors import InputError
from simulation.settings import Settings

DEFAULT_FILE = Path("params.yaml")
MAX_BYTES = 1_000_000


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
    try:
        if config.stat().st_size > MAX_BYTES:
            raise InputError(
                f"{config} is over {MAX_BYTES:,} bytes; give a settings file such as params.yaml"
            )
        values = YAML(typ="safe", pure=True).load(config.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read {config}: {error.strerror}; check --config") from error
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        cause = f"line {mark.line + 1}: {problem}" if mark else "it is not UTF-8 text"
        raise InputError(f"{config} is not valid YAML, {cause}; mend the file") from error
    if not isinstance(values, dict | None):
        raise InputError(f"{config} must hold `name: value` lines, with a space after each colon")
    return {str(name): value for name, value in (values or {}).items()}


def _overlay(defaults: Mapping[str, Any], values: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(defaults)
    for name, value in values.items():
        if isinstance(merged.get(name), dict) and isinstance(value, dict | None):
            value = _overlay(merged[name], value or {})
        # As text, `true` is refused where a number belongs, and not taken for 1.
        merged[name] = str(value) if isinstance(value, bool) else value
    return merged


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
    return f"`{name}` is {problem['input']!r}: {message[0].lower()}{message[1:]}" if name else message
