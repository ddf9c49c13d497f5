"""Any task's scores as the rows of a table."""

from collections.abc import Mapping
from typing import Any

Columns = Mapping[str, tuple[str, str]]
"""Maps a metric's name to its column heading and format spec."""


def score_rows(groups: Mapping[str, Mapping[str, Any]], columns: Columns) -> list[dict[str, str]]:
    """Return a row for each group of metrics. Every group must have `episodes`; None is shown as a dash."""
    return [
        {"label": label, "episodes": str(figures["episodes"])}
        | {
            heading: "–" if figures[name] is None else format(figures[name], style)
            for name, (heading, style) in columns.items()
        }
        for label, figures in groups.items()
    ]
