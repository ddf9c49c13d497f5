"""Parses and normalises the `wordings` setting. docs/commands.md describes the format."""

import math
import re
import unicodedata
from collections.abc import Iterator, Mapping
from itertools import islice, product
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from ocelot.robot.commands import COMMAND_BYTES, normalised
from ocelot.robot.config.yaml_file import read_yaml
from ocelot.simulation.following.labels.catalogue import LABELS, meanings
from ocelot.simulation.following.labels.mix import known_label
from ocelot_data.episode.features import SPLITS

OTHER, PLACEHOLDER = "other", "{attribute}"
"""The key of the templates for attributes with no sentences of their own, and their placeholder."""
NAME = "{name}"
"""The placeholder for a person's name."""
MOST_WORDINGS = 20_000
_CHOICES = re.compile(r"\(([^()]*\|[^()]*)\)")

Meaning = tuple[str, str | None]
"""A label, and the attribute if it names one."""
Sentences = dict[str, list[str]]
"""By split."""


def parse_wordings(value: Any) -> dict[str, Any]:
    """Parse a wordings file, given as a path or as content.

    The result is valid content that names every split.
    """
    if isinstance(value, str | Path) and value:
        path = Path(value).expanduser()
        if not isinstance(value := read_yaml(path), Mapping) or not value:
            raise ValueError(f"{path} must hold labels, each followed by a colon and a list of commands")
    if not isinstance(value := value or {}, Mapping):
        raise ValueError("give a YAML file, or labels with a list of commands for each")
    found: dict[str, Any] = {}
    for key, content in value.items():
        name = "replace" if str(key).strip().lower() == "replace" else known_label(key)
        if name in found:
            raise ValueError(f"`{name}` is given twice; keep one")
        if name == "replace":
            found[name] = _flag(content)
        elif not LABELS[name].command:
            raise ValueError(f"`{name}` uses the commands of `{meanings(name)[0]}`; put them there")
        else:
            found[name] = (_by_attribute if LABELS[name].names_attribute else _by_split)(name, content)
    for (name, _), _, command in islice(list_commands(found), MOST_WORDINGS):
        if (NAME in command) != LABELS[name].names_person:
            raise ValueError(f"{command[:60]!r}: the commands of `named`, and no others, must hold {NAME}")
    return found


def _flag(content: Any) -> bool:
    try:
        return TypeAdapter(bool).validate_python(content)
    except ValidationError:
        raise ValueError("`replace` must be true or false") from None


def _by_attribute(where: str, content: Any) -> dict[str, Sentences]:
    if not isinstance(content, Mapping) or {str(key).lower() for key in content} <= set(SPLITS):
        content = {OTHER: content}
    found = {normalised(str(name)): _by_split(f"{where}.{name}", each) for name, each in content.items()}
    if len(found) < len(content):
        raise ValueError(f"`{where}` gives an attribute twice; keep one")
    for name, splits in found.items():
        for line in (line for lines in splits.values() for line in lines):
            if (PLACEHOLDER in line) != (name == OTHER):
                raise ValueError(
                    f"{line[:60]!r} must either stand under its attribute, such as `{where}.hat`, "
                    f"or hold {PLACEHOLDER} and stand under `{where}.{OTHER}`"
                )
    return found


def _by_split(where: str, content: Any) -> Sentences:
    given = content if isinstance(content, Mapping) else {"train": content}
    splits = {str(split).strip().lower(): lines for split, lines in given.items()}
    if splits.keys() - SPLITS or len(splits) < len(given):
        raise ValueError(f"`{where}` takes a list of commands, or one each under {', '.join(SPLITS)}")
    found = {split: _lines(where, splits.get(split)) for split in SPLITS}
    if not any(found.values()):
        raise ValueError(f"`{where}` has no command; give one, or leave it out")
    return found


def _lines(where: str, content: Any) -> list[str]:
    lines = content if isinstance(content, list | tuple) else [] if content is None else [content]
    for line in lines:
        if not isinstance(line, str | None):
            raise ValueError(
                f"`{where}` holds {line!r:.60}, which YAML does not read as text; put it in quotes"
            )
    tidy = (" ".join(unicodedata.normalize("NFC", line).split()) for line in lines if line)
    return list(dict.fromkeys(filter(None, tidy)))


def expand_choices(line: str) -> Iterator[str]:
    """Expand alternatives: `(watch|follow) me` gives two commands."""
    parts = [part.split("|") if n % 2 else [part] for n, part in enumerate(_CHOICES.split(line))]
    if math.prod(map(len, parts)) > MOST_WORDINGS:
        raise ValueError(f"{line[:60]!r} makes over {MOST_WORDINGS:,} commands; give it fewer choices")
    for chosen in product(*parts):
        command = " ".join("".join(chosen).split())
        if not command or "|" in command:
            raise ValueError(
                f"{line[:60]!r} is not a command; write choices as (this|that), none inside another"
            )
        if any(unicodedata.category(letter) in ("Cc", "Cs") or letter == "\ufffd" for letter in command):
            raise ValueError(f"{line[:60]!r} holds a broken or unprintable character; retype it")
        if (size := len(normalised(command).encode())) > COMMAND_BYTES:
            raise ValueError(
                f"{command[:60]!r} is {size} bytes in UTF-8, and a policy takes {COMMAND_BYTES}; shorten it"
            )
        yield command


def list_commands(wordings: Mapping[str, Any]) -> Iterator[tuple[Meaning, str, str]]:
    """Yield (meaning, split, command) for each command in a result of `parse_wordings`."""
    for name in filter(wordings.__contains__, LABELS):
        groups = wordings[name] if LABELS[name].names_attribute else {None: wordings[name]}
        for attribute, splits in groups.items():
            for split in SPLITS:
                for line in splits[split]:
                    yield from (((name, attribute), split, command) for command in expand_choices(line))
