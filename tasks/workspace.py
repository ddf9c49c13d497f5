"""The hidden folder beside a dataset that holds its lock, unfinished episodes, and what has been checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ocelot_data.atomic import require_replaceable
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.shard import Shard
from ocelot_data.errors import InputError
from ocelot_data.locks import lock


def _work_folder(dataset: Path) -> Path:
    return dataset.parent / f".{dataset.name}.work"


def passed_folder(dataset: Path) -> Path:
    """Where `collect` records which of the dataset's files have passed the gates."""
    return _work_folder(dataset.resolve()) / "passed"


class Workspace:
    def __init__(self, output: str) -> None:
        root = Path(output).expanduser().resolve()
        require_replaceable(Path(output).expanduser())
        self.dataset = Folder(root)
        self.folder = _work_folder(root)
        self.shard = Shard(self.folder / "shard")
        self.memory = passed_folder(root)
        self.verified = self.folder / "verified"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Lock the output, so that no other run can write to it."""
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            guard = (self.folder / "lock").open("w")
        except OSError as error:
            raise InputError(
                f"cannot write to {self.folder.parent}: {error.strerror}; choose another --output"
            ) from error
        with guard:
            if not lock(guard.fileno(), self.folder):
                raise InputError(
                    f"another run is writing {self.dataset.root}; wait for it, or choose another --output"
                )
            (self.folder / ".gitignore").write_text("*\n")
            for stale in self.folder.glob("lifeline-*"):
                stale.unlink()
            yield
