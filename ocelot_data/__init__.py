"""Ocelot's datasets: the format, the reader, the gates, the report and the exports."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ocelot_data.reader import Dataset

__all__ = ["Dataset"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    """Import the reader on first use, so that `ocelot_data.errors` costs nothing to import."""
    if name != "Dataset":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ocelot_data.reader import Dataset

    return Dataset
