"""An episode without its frames."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from ocelot_data.episode.features import Column, Features


@dataclasses.dataclass(frozen=True)
class Signals:
    """Each stored array is also an attribute, such as `signals.joint_pos`."""

    features: Features = dataclasses.field(repr=False)
    cmd: str
    metadata: dict[str, Any]
    arrays: Mapping[str, np.ndarray]

    def __getattr__(self, name: str) -> Any:
        if (values := self.__dict__.get("arrays", {}).get(name)) is None:
            raise AttributeError(f"the episode has no `{name}`")
        return values if values.ndim else values.item()

    def __len__(self) -> int:
        return len(self.arrays[self.features.action.arrays[0]])

    def column(self, column: Column) -> np.ndarray:
        return column.values(self.arrays.__getitem__, len(self), self.arrays)

    @property
    def action(self) -> np.ndarray:
        """(N, A): the training label."""
        return self.column(self.features.action)

    @property
    def facts(self) -> Mapping[str, Any]:
        """The metadata whose meaning Ocelot's schema defines."""
        return self.metadata

    def replace(self, **changes: Any) -> Self:
        """A copy with `cmd`, `metadata` or any of the arrays replaced."""
        fields = {name: changes.pop(name) for name in ("cmd", "metadata") if name in changes}
        arrays = {**self.arrays, **{name: np.asarray(values) for name, values in changes.items()}}
        return dataclasses.replace(self, arrays=arrays, **fields)
