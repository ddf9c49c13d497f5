"""What a supervisor asks of a worker, and how the worker answers."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer

from ocelot.robot.config.model import Model
from ocelot.simulation.settings import Settings, validated

MARK = "@ocelot "
"""Starts a message, among whatever else a policy or a library prints."""
MessageKind = Literal["ready", "done", "failed", "refused"]
"""After `refused`, another try cannot help."""


def _settings(value: Any) -> Settings:
    return value if isinstance(value, Settings) else validated(value)


class Job(Model):
    settings: Annotated[Settings, BeforeValidator(_settings), PlainSerializer(Settings.flat)]
    numbers: tuple[int, ...]
    shard: Path
    lifeline: Path
    evaluating: bool = False
    memory: Path | None = None
    """If given, each file goes through the gates while it is still cached, and its pass is kept here."""
