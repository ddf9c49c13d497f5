"""A setting's JSON schema, reworded for the run form in Prefect's UI. It admits what the setting does."""

import re
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

Schema = dict[str, Any]
_UNITS = {
    "m_s": "m/s",
    "rad_s": "rad/s",
    "deg": "degrees",
    "ev": "stops",
    "gb": "GB",
    "hz": "Hz",
    "kg": "kg",
    "m": "m",
    "s": "s",
}
_NAME = re.compile(rf"(?P<words>.+?)(_(?P<unit>{'|'.join(_UNITS)}))?")
_WORDS = {
    "cap": "Top speed",
    "dask": "Dask scheduler",
    "fov": "Field of view",
    "frames": "Frame format",
    "gpu": "GPU",
    "head": "Head height",
    "jpeg_quality": "JPEG quality",
    "kp": "Gain",
    "remote": "DVC remote",
    "urdf": "URDF file",
    "walk": "Walking speed",
    "x": "Distance ahead",
    "y": "Distance to the left",
    "z": "Height above the floor",
}
"""For names that do not explain themselves. A field's own `title` comes first."""
_SIZES = ("size", "frame")
"""The pairs that are no range."""
_KINDS = {"string": "Text", "array": "List", "object": "Table", "number": "Number", "integer": "Number"}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def title(name: str) -> str:
    """`wall_distance_m` is "Wall distance (m)"."""
    parts = _NAME.fullmatch(name)
    assert parts
    words = _WORDS.get(parts["words"], parts["words"].replace("_", " ").capitalize())
    return f"{words} ({_UNITS[parts['unit']]})" if parts["unit"] else words


def form_schema(name: str, annotation: Any, folded: bool) -> Schema:
    """A folded group is one line until it is opened, and is then None."""
    whole = TypeAdapter(annotation).json_schema(schema_generator=_Untitled)
    definitions = whole.pop("$defs", {})
    for model in (whole, *definitions.values()):
        model.pop("title", None)  # The class's name.

    def reworded(name: str, schema: Schema) -> Schema:
        schema = definitions.get(schema.get("$ref", "").rpartition("/")[2], {}) | schema
        schema.pop("$ref", None)
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                schema[key] = reworded(name, schema[key])
        if fields := schema.get("properties"):
            schema["properties"] = {
                key: {"title": title(key)} | reworded(key, f) for key, f in fields.items()
            }
        if items := [reworded(name, item) for item in schema.get("prefixItems", ())]:
            schema["prefixItems"] = _labelled(name, items) if len(items) == 2 else items
        if choices := [reworded(name, choice) for choice in schema.get("anyOf", ())]:
            schema["anyOf"] = _tabs(choices)
            if description := choices[0].get("description"):
                schema.setdefault("description", description)
        return schema

    return reworded(name, {"anyOf": [whole, {"type": "null"}]} if folded else whole)


def _labelled(name: str, pair: list[Schema]) -> list[Schema]:
    """The form shows no title on a list's item, but it does on the tab of a choice."""
    ends = ("Width", "Height") if name in _SIZES else ("Low", "High")
    return [{"anyOf": [item | {"title": end}]} for end, item in zip(ends, pair, strict=True)]


def _tabs(choices: list[Schema]) -> list[Schema]:
    given = [choice for choice in choices if choice.get("type") != "null"]
    default = [{"type": "null", "title": "Default"}] if given != choices else []
    if len(given) == 1:
        return [*default, given[0] | {"title": "Change"}]
    return [*default, *({"title": _KINDS.get(c.get("type", ""), "Other")} | c for c in given)]
