"""A run's progress: one bar in the terminal, and one in the Prefect UI."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Self, cast
from uuid import UUID

import httpx
import rich.progress as bars
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from rich.console import Console

_ARTIFACT_EVERY_S = 5.0


class _Rate(bars.ProgressColumn):
    def render(self, task: bars.Task) -> str:
        return f"{task.speed * task.fields['length']:,.0f} frames/s" if task.speed else ""


class ProgressBars:
    """Progress of one stage of a run, counted in episodes. The terminal's bar is erased on exit."""

    def __init__(self, stage: str, total: int, length: int) -> None:
        columns = (
            "{task.description}",
            bars.BarColumn(),
            bars.MofNCompleteColumn(),
            _Rate(),
            bars.TimeRemainingColumn(),
        )
        console = Console(stderr=True)
        self._bar = bars.Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
        self._task = self._bar.add_task(stage, total=total, length=length)
        self._stage, self._total, self._done = stage, total, 0
        self._artifact = cast(UUID, create_progress_artifact(0.0, description=stage))
        self._published = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._bar.stop()
        if kind is None:
            self._publish()

    def track(self, results: Iterable, total: int) -> Iterator:
        for done, result in enumerate(results, 1):
            self.reach(done)
            yield result

    def reach(self, done: int) -> None:
        self._done = min(done, self._total)
        self._bar.update(self._task, completed=self._done)
        if time.monotonic() - self._published > _ARTIFACT_EVERY_S:
            self._publish()

    def _publish(self) -> None:
        # A failed progress update must not fail the run.
        with suppress(httpx.HTTPError):
            words = f"{self._stage}: {self._done:,} of {self._total:,} episodes"
            update_progress_artifact(
                self._artifact, 100 * self._done / max(self._total, 1), description=words
            )
        self._published = time.monotonic()
