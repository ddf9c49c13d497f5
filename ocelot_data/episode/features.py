"""The description of a dataset's contents, used by the reader, general gates, report and exports."""

import math
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

SCHEMA_VERSION = 2
SPLITS = ("train", "val", "test")
Name = Annotated[str, Field(pattern=r"^[A-Za-z]\w*$")]
Size = tuple[PositiveInt, PositiveInt]
"""Width and height."""
Rows = Callable[[str], np.ndarray]
"""Takes a stored array's name and returns its rows for the frames being read."""
_RESERVED = (
    "frame",
    "cmd",
    "label",
    "episode",
    "step",
    "state",
    "action",
    "observation",
    "index",
    "task_index",
)
"""Names and name prefixes that the reader or LeRobot already uses."""


def in_picture(pixels: np.ndarray, size: Size) -> np.ndarray:
    """Which (..., 2) pixel coordinates are inside the picture, measured to its outermost pixel centres."""
    return ((pixels >= 0) & (pixels <= np.array(size) - 1)).all(axis=-1)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Array(_Frozen):
    """A stored array. In its shape, "N" is the number of frames, and any other letter varies by episode."""

    shape: tuple[str | int, ...]
    dtype: str
    stand_in: str = ""
    """The name of the extra that substitutes for this array in older files that lack it."""


class Column(_Frozen):
    """A per-frame value, made by concatenating stored arrays."""

    arrays: tuple[str, ...] = ()
    names: tuple[Name, ...] = ()
    """The names of its components. Empty for a scalar."""
    units: tuple[str, ...] = ()
    index: str = ""
    """A stored integer that picks one object along the arrays' second axis; −1 picks none, and gives zeros.

    With no arrays, the column says whether one is picked.
    """

    def values(self, rows: Rows, frames: int, indices: Mapping[str, np.ndarray]) -> np.ndarray:
        """The column's values for some frames of an episode. `indices` holds its stored integers."""
        arrays = self.arrays
        if not self.index:
            parts = list(map(rows, arrays))
        elif (chosen := int(indices[self.index])) >= 0 and arrays:
            parts = [rows(name)[:, chosen] for name in arrays]
        elif arrays:
            parts = [np.zeros((frames, *part.shape[2:]), part.dtype) for part in map(rows, arrays)]
        else:
            return np.full(frames, chosen >= 0)
        joined = parts[0] if len(parts) == 1 else np.concatenate([p.reshape(frames, -1) for p in parts], 1)
        return joined.reshape(frames, -1) if self.names and joined.ndim != 2 else joined


class Features(_Frozen):
    task: str
    robot: str = ""
    """The kind of robot, as LeRobot's `robot_type`."""
    rig: dict[str, Any] = {}
    """The robot's parameters. All episodes of a dataset have the same rig."""
    rate_hz: PositiveInt
    cameras: Annotated[dict[Name, Size], Field(min_length=1)]
    arrays: dict[Name, Array]
    state: Column | None
    action: Column
    action_span: tuple[float, float] = (-1, 1)
    """The range of the report's action histograms."""
    extras: dict[Name, Column] = {}
    """Further columns that the reader and the LeRobot export provide with each frame."""
    split_keys: dict[Name, str] = {}
    """Metadata lists whose items must not occur in two splits, each with the noun for an item in messages."""
    frame_counts: tuple[Name, ...] = ()
    """Kinds of frame that the index counts for each episode."""
    shares: dict[Name, tuple[str, str]] = {}
    """Ratios to report for the dataset, each as (numerator, denominator) from `frame_counts`."""
    must_agree: tuple[str, ...] = ()
    """Settings that change what the data means, so that runs which differ in them are not merged."""

    @model_validator(mode="after")
    def _columns_fit_the_arrays(self) -> Self:
        if taken := [name for name in self.extras if name.startswith(_RESERVED)]:
            raise ValueError(f"the extra `{taken[0]}` needs a name that starts with none of {_RESERVED}")
        if not (self.action.names and self.action.units):
            raise ValueError("the action needs names and units")
        for name, column in self.columns.items():
            if unknown := {*column.arrays, column.index} - {"", *self.arrays}:
                raise ValueError(f"`{name}` is made of `{min(unknown)}`, which is not among the arrays")
            shapes = [self.arrays[array].shape for array in column.arrays]
            rows = [shape[2 if column.index else 1 :] for shape in shapes]
            if any(shape[:1] != ("N",) for shape in shapes) or any(isinstance(n, str) for n in sum(rows, ())):
                raise ValueError(f"`{name}` needs arrays with one row of a fixed size for each frame")
            width = sum(math.prod(map(int, row)) for row in rows) or 1
            if width != (len(column.names) or 1) or len(column.units) not in (0, width):
                raise ValueError(f"`{name}` has {width} parts, and needs a name and a unit for each")
        return self

    @property
    def columns(self) -> dict[str, Column]:
        return {"action": self.action} | ({"state": self.state} if self.state else {}) | self.extras

    def suffix(self, camera: str) -> str:
        """The camera's suffix for `frames` in a file and `frame` in a sample. Empty if it is the only one."""
        return f"_{camera}" if len(self.cameras) > 1 else ""
