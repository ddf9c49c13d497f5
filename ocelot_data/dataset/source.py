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
    """Digest of the ONNX policy that drove the robot, if any."""
    settings: dict[str, Any]
    labels: list[str]
    """The labels that were planned."""
    label_shares: dict[str, float] = {}
    """Each label's planned share of the episodes. Empty if the labels have no fixed shares."""
    labels_left_out: dict[str, str]
    subset: bool = False
    """Whether the dataset holds only a chosen part of these episodes."""

    def libraries(self, dataset: Path) -> list[str]:
        """The libraries as `builtin` or absolute paths, for the dataset or shard at this path."""
        home = dataset.resolve().parent
        return [name if name == "builtin" else os.path.normpath(home / name) for name in self.assets]

    def moved(self, old: Path, new: Path) -> "Source":
        return self.model_copy(update={"assets": relative_assets(self.libraries(old), new)})

    def under(self, code_version: str) -> "Source":
        return self.model_copy(update={"code_version": code_version})

    def differences(self, other: "Source") -> list[str]:
        """The differences in settings, assets or driver that make the two produce different episodes."""
        found = list(differences(self.settings, other.settings))
        if self.asset_digest != other.asset_digest:
            found.append(f"the assets (digest {self.asset_digest[:8]}, not {other.asset_digest[:8]})")
        if not found and self.driver_digest != other.driver_digest:
            found.append("the content of the driver's file")
        return found


def relative_assets(names: Iterable[str], dataset: Path) -> list[str]:
    """Make library paths relative to the dataset's parent, so that they resolve in every clone."""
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
