"""A policy's scores by label and by wording, as a table and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.scoring import Score, Trial, score
from ocelot.simulation.score_table import score_rows

_COLUMNS = {
    "success_rate": ("success", ".0%"),
    "mean_error_px": ("error, px", ".2f"),
    "mean_error_deg": ("error, deg", ".2f"),
    "right_person_rate": ("right person", ".1%"),
    "still_rate": ("still", ".1%"),
    "found_rate": ("found", ".0%"),
    "overshoot_deg": ("overshoot", ".1f"),
    "jitter_deg": ("jitter", ".2f"),
}


def _scores(groups: dict[str, list[Trial]]) -> dict[str, Score]:
    return {name: score(trials) for name, trials in groups.items() if trials}


@dataclass(frozen=True)
class Scorecard:
    policy: str
    engine: str
    overall: Score
    labels: dict[str, Score]
    wordings: dict[str, Score]
    """Scores for wordings that were `seen` in training, and for `unseen` ones."""

    @classmethod
    def of(cls, trials: list[Trial], policy: str, engine: str) -> "Scorecard":
        by_label = {label: [t for t in trials if t.label == label] for label in LABELS}
        by_wording = {
            name: [t for t in trials if t.unseen_wording == (name == "unseen")] for name in ("seen", "unseen")
        }
        return cls(policy, engine, score(trials), _scores(by_label), _scores(by_wording))

    @property
    def title(self) -> str:
        return f"{self.policy} on {self.engine}"

    def as_json(self) -> dict[str, Any]:
        figures = asdict(self)
        return {name: figures.pop(name) for name in ("policy", "engine")} | figures.pop("overall") | figures

    def rows(self) -> list[dict[str, str]]:
        wordings = {f"{name} wording": each for name, each in self.wordings.items()}
        groups = self.labels | wordings | {"all": self.overall}
        return score_rows({name: asdict(each) for name, each in groups.items()}, _COLUMNS)
