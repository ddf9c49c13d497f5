"""What a supervisor asks of a worker, and how the worker answers."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, PlainSerializer

from ocelot.robot.config.model import Model
from ocelot.simulation.settings import Settings, validated

MARK = "@ocelot "
"""The prefix that tells a worker's messages from whatever a policy or a library prints."""
MessageKind = Literal["ready", "done", "failed", "refused"]
"""An episode that `failed` is tried again. `refused` means a bad input or a full disk, and ends the run."""


def _settings(value: Any) -> Settings:
    return value if isinstance(value, Settings) else validated(value)


class Job(Model):
    settings: Annotated[Settings, BeforeValidator(_settings), PlainSerializer(Settings.flat)]
    numbers: tuple[int, ...]
    """The episodes to make, in order."""
    shard: Path
    lifeline: Path
    """A file that the run keeps locked for as long as it lasts."""
    evaluating: bool = False
    memory: Path | None = None
    """If given, the worker runs the quality gates on each file it writes, and records here which passed."""
