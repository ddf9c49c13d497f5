"""A policy's scores by label and by wording, as a table and as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.scoring import Score, Trial, score

_COLUMNS = {
    "success": ("success_rate", ".0%"),
    "error, px": ("mean_error_px", ".2f"),
    "error, deg": ("mean_error_deg", ".2f"),
    "right person": ("right_person_rate", ".1%"),
    "still": ("still_rate", ".1%"),
    "found": ("found_rate", ".0%"),
    "overshoot": ("overshoot_deg", ".1f"),
    "jitter": ("jitter_deg", ".2f"),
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
    """For commands that were `seen` in training, and `unseen` ones."""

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
        def shown(figure: float | None, style: str) -> str:
            return "–" if figure is None else format(figure, style)

        wordings = {f"{name} wording": each for name, each in self.wordings.items()}
        return [
            {"label": name, "episodes": str(each.episodes)}
            | {title: shown(getattr(each, field), style) for title, (field, style) in _COLUMNS.items()}
            for name, each in (self.labels | wordings | {"all": self.overall}).items()
        ]
