"""Any task's scores as the rows of a table."""

from collections.abc import Mapping
from typing import Any

Columns = Mapping[str, tuple[str, str]]
"""By a figure's name: its heading and its format."""


def score_rows(groups: Mapping[str, Mapping[str, Any]], columns: Columns) -> list[dict[str, str]]:
    """A row for each group's figures, which include `episodes`. A figure that is None shows as a dash."""
    return [
        {"label": label, "episodes": str(figures["episodes"])}
        | {
            heading: "–" if figures[name] is None else format(figures[name], style)
            for name, (heading, style) in columns.items()
        }
        for label, figures in groups.items()
    ]
