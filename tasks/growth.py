"""The `grow` setting: how many episodes a dataset is to hold once a run has added its own."""

from contextlib import suppress

from ocelot.simulation.settings import Settings
from ocelot.tasks.workspace import Workspace
from ocelot_data.atomic import write_text


class Growth:
    """A run that failed, even after its merge, is finished by the next one, which then adds no more."""

    def __init__(self, workspace: Workspace) -> None:
        self._dataset = workspace.dataset
        self._unfinished = workspace.folder / "grown-from"

    def sized(self, settings: Settings) -> Settings:
        """With `episodes` as the size of the grown dataset."""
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
        """The size before the growth. The dataset may have been deleted or rolled back since that began."""
        with suppress(FileNotFoundError, ValueError):
            return min(int(self._unfinished.read_text()), self._held())
        return self._held()
