"""The `grow` setting: how many episodes a dataset is to hold once a run has added its own."""

from contextlib import suppress

from ocelot.simulation.settings import Settings
from ocelot.tasks.workspace import Workspace
from ocelot_data.atomic import write_text


class Growth:
    """Remembers the size before growing, so that retrying a failed run does not grow the dataset twice."""

    def __init__(self, workspace: Workspace) -> None:
        self._dataset = workspace.dataset
        self._unfinished = workspace.folder / "grown-from"

    def sized(self, settings: Settings) -> Settings:
        """Return the settings with `episodes` set to the size of the grown dataset."""
        if not settings.grow:
            return settings
        return settings.model_copy(update={"episodes": max(self._start() + settings.grow, self._held())})

    def begin(self) -> None:
        write_text(self._unfinished, str(self._start()))

    def finish(self) -> None:
        self._unfinished.unlink(missing_ok=True)

    def _held(self) -> int:
        return len(self._dataset.table()) if self._dataset.exists() else 0

    def _start(self) -> int:
        """The size before growing, or the current size if the dataset was since deleted or rolled back."""
        with suppress(FileNotFoundError, ValueError):
            return min(int(self._unfinished.read_text()), self._held())
        return self._held()
