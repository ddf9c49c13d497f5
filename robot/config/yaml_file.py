"""Reads a user's YAML file, with limits on size and nesting so that no file can stall the reader."""

import re
import textwrap
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import FileMark, MarkedYAMLError, YAMLWarning
from ruamel.yaml.reader import ReaderError

from ocelot.robot.errors import RobotError

MAX_BYTES = 1_000_000
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}\.\d{3}")
"""A number such as 10.000, which is ten to some people and ten thousand to others."""

_MAX_DEPTH = 20
_MAX_VALUES = 10_000
_MAX_TEXT = 4096  # the longest path
_MAX_DIGITS = 100
# Errors without a line number that ruamel.yaml raises for a bad tagged value, escape or directive.
_ERRORS_WITHOUT_LINE = (ArithmeticError, AssertionError, LookupError, TypeError, ValueError)


def read_yaml(path: Path) -> Any:
    """The file's document. Dates stay text, and so do numbers that match `THOUSANDS`."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise RobotError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise RobotError(f"{path} is over {MAX_BYTES:,} bytes; give a settings file")
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        with warnings.catch_warnings(action="ignore", category=YAMLWarning):
            _require_bounded(data)
            return yaml.load(data)
    except ReaderError as error:
        raise RobotError(f"{path} is not UTF-8 text; save it as UTF-8") from error
    except MarkedYAMLError as error:
        line = (error.problem_mark or error.context_mark).line + 1
        problem = textwrap.shorten(error.problem or error.context, 160, placeholder=" …")
        raise RobotError(f"{path}, line {line}: {problem}; mend the YAML") from error


def _refusal(problem: str, mark: Any) -> MarkedYAMLError:
    return MarkedYAMLError(problem=problem, problem_mark=mark)


@dataclass
class _Extent:
    """The size of one value, with its aliases expanded."""

    values: int = 1
    depth: int = 0


def _require_bounded(data: bytes) -> None:
    """Check the limits on the parser's event stream, before anything is constructed."""
    anchored: dict[str | None, _Extent] = {}
    unclosed: list[_Extent] = []
    total, mark = 0, FileMark(None, 0, 0, 0)
    try:
        for event in YAML(typ="safe", pure=True).parse(data):
            mark = event.start_mark
            if isinstance(event, events.CollectionEndEvent):
                unclosed.pop()
            if not isinstance(event, events.NodeEvent):
                continue
            text = event.value if isinstance(event, events.ScalarEvent) else ""
            if isinstance(event, events.AliasEvent):
                extent = anchored.get(event.anchor, _Extent())  # The loader reports undefined aliases.
                if any(extent is outer for outer in unclosed):
                    raise _refusal("found an alias inside the value that it names", mark)
            else:
                # A long text counts as several values, so that aliases cannot multiply it either.
                extent = anchored[event.anchor] = _Extent(1 + len(text) // 100)
            total += extent.values
            for levels, outer in enumerate(reversed(unclosed), 1):
                outer.values += extent.values
                outer.depth = max(outer.depth, levels + extent.depth)
            if total > _MAX_VALUES:
                raise _refusal(f"found over {_MAX_VALUES:,} values, counting what aliases repeat", mark)
            if len(unclosed) + extent.depth > _MAX_DEPTH:
                raise _refusal(f"found values nested over {_MAX_DEPTH} deep", mark)
            if len(text) > _MAX_TEXT:
                raise _refusal(f"found a value of over {_MAX_TEXT:,} characters", mark)
            if isinstance(event, events.CollectionStartEvent):
                unclosed.append(extent)
    except _ERRORS_WITHOUT_LINE as error:
        raise _refusal("found an escape or a directive that YAML does not have", mark) from error


class _Constructor(SafeConstructor):
    """Constructs only JSON types, and reports the line of any value that it cannot construct."""

    def construct_object(self, node: Any, deep: bool = False) -> Any:
        kind = node.tag.removeprefix("tag:yaml.org,2002:")
        try:
            if kind in ("timestamp", "value") or (kind == "float" and THOUSANDS.fullmatch(node.value)):
                return self.construct_scalar(node)
            if kind not in ("null", "bool", "int", "float", "str", "seq", "map"):
                raise _refusal(f"found the tag {kind}, which no setting takes", node.start_mark)
            if kind in ("int", "float") and len(node.value) > _MAX_DIGITS:
                raise _refusal(f"found a number of over {_MAX_DIGITS} digits", node.start_mark)
            return super().construct_object(node, deep=True)
        except _ERRORS_WITHOUT_LINE as error:
            raise _refusal(f"found a value that is not a valid {kind}", node.start_mark) from error
