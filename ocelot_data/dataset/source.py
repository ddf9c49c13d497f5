"""The record of what made a dataset's episodes."""

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel


class Source(BaseModel):
    engine: str
    code_version: str
    asset_digest: str
    assets: list[str]
    """`builtin`, or library folders relative to the folder that holds the dataset."""
    driver_digest: str = ""
    """Of the ONNX file that moved the robot, if one did."""
    settings: dict[str, Any]
    labels: list[str]
    """Those that were planned."""
    label_shares: dict[str, float] = {}
    """Of the episodes, as planned. Empty where the labels have no set shares."""
    labels_left_out: dict[str, str]
    subset: bool = False
    """Whether the dataset holds only a chosen part of these episodes."""

    def libraries(self, dataset: Path) -> list[str]:
        """The assets' names as they open from anywhere, for the dataset or shard at this path."""
        home = dataset.resolve().parent
        return [name if name == "builtin" else os.path.normpath(home / name) for name in self.assets]

    def moved(self, old: Path, new: Path) -> "Source":
        return self.model_copy(update={"assets": relative_assets(self.libraries(old), new)})

    def under(self, code_version: str) -> "Source":
        return self.model_copy(update={"code_version": code_version})

    def differences(self, other: "Source") -> list[str]:
        """Whatever makes episode i of one differ from episode i of the other, by intent."""
        found = list(differences(self.settings, other.settings))
        if self.asset_digest != other.asset_digest:
            found.append(f"the assets (digest {self.asset_digest[:8]}, not {other.asset_digest[:8]})")
        if not found and self.driver_digest != other.driver_digest:
            found.append("the content of the driver's file")
        return found


def relative_assets(names: Iterable[str], dataset: Path) -> list[str]:
    """Libraries as a dataset records them, so that they are found in every clone."""
    home = dataset.resolve().parent
    return [
        name if name == "builtin" else f"./{os.path.relpath(Path(name).expanduser().resolve(), home)}"
        for name in names
    ]


def differences(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for name in sorted(old.keys() | new.keys()):
        was, now = old.get(name), new.get(name)
        if isinstance(was, dict) and isinstance(now, dict):
            yield from differences(was, now, f"{prefix}{name}.")
        elif was != now:
            yield f"{prefix}{name} ({was}, not {now})"
