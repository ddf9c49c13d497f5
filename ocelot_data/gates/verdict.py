"""What the gates found."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, Self, get_args

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.statistics import Statistics
from ocelot_data.gates.tally import Tally

ENFORCED_FROM = 100
"""Balance gates are enforced from this many episodes. Smaller datasets are often unbalanced by chance."""
Status = Literal["passed", "failed", "not enforced", "not run"]


@dataclass(frozen=True)
class Gate:
    name: str
    rule: str
    status: Status
    figure: float | None = None
    threshold: float | None = None
    offenders: dict[str, str] = field(default_factory=dict)
    """The episodes at fault, each with its cause."""
    unit: str = ""
    """The unit of `figure`. If empty, the figure is a share or a count of episodes."""

    @classmethod
    def faultless(cls, name: str, rule: str, offenders: dict[str, str]) -> Self:
        """A gate that fails if any episode is at fault."""
        return cls(name, rule, "failed" if offenders else "passed", len(offenders), 0, offenders)

    @classmethod
    def balance(
        cls, name: str, rule: str, figure: float, threshold: float, met: bool, of: Statistics, unit: str = ""
    ) -> Self:
        """A gate on a statistic of the whole dataset. It is not enforced on small datasets."""
        status: Status = "not enforced" if of.episodes < ENFORCED_FROM else "passed" if met else "failed"
        return cls(name, rule, status, figure, threshold, unit=unit)

    @property
    def shown(self) -> str:
        """The figure formatted for display."""
        if self.figure is None:
            return "–"
        if self.threshold == 0:
            return f"{self.figure:.0f} at fault"
        return f"{self.figure:.2f} {self.unit}" if self.unit else f"{self.figure:.1%}"

    def row(self) -> dict[str, str]:
        return {"gate": self.name, "result": self.status, "figure": self.shown, "rule": self.rule}

    def causes(self, most: int) -> list[str]:
        lines = [f"{episode}: {cause}" for episode, cause in list(self.offenders.items())[:most]]
        return lines if len(self.offenders) <= most else [*lines, f"and {len(self.offenders) - most} more"]


@dataclass(frozen=True)
class Verdict:
    gates: list[Gate]
    statistics: Statistics
    tally: Tally
    entries: list[Entry] = field(repr=False)
    """The index rows of the episodes that could be read."""

    @property
    def failed(self) -> list[Gate]:
        return [gate for gate in self.gates if gate.status == "failed"]

    @property
    def passed(self) -> bool:
        return not self.failed

    @property
    def headline(self) -> str:
        counts = Counter(gate.status for gate in self.gates)
        words = ", ".join(f"{counts[status]} {status}" for status in get_args(Status) if counts[status])
        return words.replace("not enforced", f"not enforced below {ENFORCED_FROM} episodes")

    def as_json(self) -> dict[str, Any]:
        return {
            "passed": self.passed,
            "gates": list(map(asdict, self.gates)),
            "statistics": self.statistics.as_json(),
        }

    def metrics(self) -> dict[str, Any]:
        figures = {gate.name: round(gate.figure, 4) for gate in self.gates if gate.figure is not None}
        counts = {"episodes": self.statistics.episodes, "frames": self.statistics.frames}
        return {"passed": self.passed, **counts, "gates": figures}
