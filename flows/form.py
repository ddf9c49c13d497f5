"""JSON schemas of settings, with readable titles for Prefect's run form. They accept the same values."""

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
_TITLES = {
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
"""Titles for settings whose names are unclear. A field's own `title` takes precedence."""
_SIZE_SETTINGS = ("size", "frame")
"""Settings that are (width, height). Every other pair is a (low, high) range."""
_TYPE_TITLES = {"string": "Text", "array": "List", "object": "Table", "number": "Number", "integer": "Number"}


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def title(name: str) -> str:
    """`wall_distance_m` is "Wall distance (m)"."""
    parts = _NAME.fullmatch(name)
    assert parts
    words = _TITLES.get(parts["words"], parts["words"].replace("_", " ").capitalize())
    return f"{words} ({_UNITS[parts['unit']]})" if parts["unit"] else words


def form_schema(name: str, annotation: Any, folded: bool) -> Schema:
    """Return a setting's schema. If `folded`, it also accepts None, which the form shows collapsed."""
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
    """Title both items of a pair. The form hides an item's title unless it is wrapped in `anyOf`."""
    ends = ("Width", "Height") if name in _SIZE_SETTINGS else ("Low", "High")
    return [{"anyOf": [item | {"title": end}]} for end, item in zip(ends, pair, strict=True)]


def _tabs(choices: list[Schema]) -> list[Schema]:
    given = [choice for choice in choices if choice.get("type") != "null"]
    default = [{"type": "null", "title": "Default"}] if given != choices else []
    if len(given) == 1:
        return [*default, given[0] | {"title": "Change"}]
    return [*default, *({"title": _TYPE_TITLES.get(c.get("type", ""), "Other")} | c for c in given)]
