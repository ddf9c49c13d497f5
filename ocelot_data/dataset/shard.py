"""A folder of episodes in the making, which any number of workers fill and a kill cannot corrupt.

Each finished episode is renamed into `episodes/`, then noted on a line of its worker's journal.
"""

import json
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ocelot_data.atomic import atomically, write_text
from ocelot_data.dataset import schema1
from ocelot_data.dataset.entry import EPISODE_FILES, Entry
from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import Features
from ocelot_data.errors import InputError


class ShardPlan(BaseModel):
    source: Source
    """With the version of the code that began the shard. Each episode's row gives its own."""
    features: Features
    episodes: int
    """In the whole run, over all its shards."""


class Shard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._plan = folder / "shard.json"
        self._journal = folder / "journals" / f"{uuid.uuid4().hex}.jsonl"

    def exists(self) -> bool:
        return self._plan.exists()

    def plan(self) -> ShardPlan:
        fields = json.loads(self._plan.read_bytes())
        return ShardPlan.model_validate(
            fields if "features" in fields else schema1.upgrade_plan(fields, self.folder)
        )

    def require_resumable(self, plan: ShardPlan) -> None:
        if not self.exists() and self._begun():
            raise InputError(f"{self.folder} holds episodes but is not a shard; choose another --output")
        if self._begun() and (differing := self.plan().source.differences(plan.source)):
            raise InputError(
                f"unfinished episodes were made with other settings: {', '.join(differing)}; "
                f"repeat those settings, choose another --output, or delete {self.folder}"
            )

    def begin(self, plan: ShardPlan) -> None:
        """Start the folder, or take it up again if its episodes come from the same source."""
        self.require_resumable(plan)
        if self._begun():
            plan = plan.model_copy(update={"source": plan.source.under(self.plan().source.code_version)})
        write_text(self._plan, plan.model_dump_json(indent=2))
        for name in ("episodes", "journals"):
            (self.folder / name).mkdir(exist_ok=True)

    def path(self, episode: str) -> Path:
        return self.folder / "episodes" / f"{episode}.h5"

    def add(self, entry: Entry, content: memoryview) -> None:
        with atomically(self.path(entry.episode)) as draft:
            draft.write_bytes(content)
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(entry.flat()) + "\n")

    def entries(self) -> list[Entry]:
        """The finished episodes, in order."""
        present = {path.stem for path in self.folder.glob(EPISODE_FILES)}
        if not present:
            return []
        found, plan = {}, self.plan()
        for journal in sorted(
            self._journal.parent.glob("[!.]*.jsonl"), key=lambda path: path.stat().st_mtime_ns
        ):
            for line in journal.read_bytes().splitlines():
                # If a kill or a full disk cut the line short, the episode is made again.
                with suppress(ValueError):
                    entry = Entry.from_flat(plan.features, json.loads(line))
                    found[entry.episode] = entry._replace(
                        code_version=entry.code_version or plan.source.code_version
                    )
        return [
            found[episode] for episode in sorted(found.keys() & present, key=lambda name: (len(name), name))
        ]

    def sources(self, entries: list[Entry]) -> list[Source]:
        """The run's source, once for each version of the code that made some of these episodes."""
        source = self.plan().source
        return [source.under(version) for version in dict.fromkeys(entry.code_version for entry in entries)]

    def discard(self, entries: list[Entry]) -> None:
        """Delete episodes that are safe elsewhere, and the folder if no others are left."""
        for entry in entries:
            self.path(entry.episode).unlink()
        if not self._begun():
            shutil.rmtree(self.folder)

    def _begun(self) -> bool:
        return any(self.folder.glob(EPISODE_FILES))


class EpisodeCounter:
    """Counts the episodes that a shard gains from now on, wherever its workers run."""

    def __init__(self, shard: Shard) -> None:
        self._journals = shard.folder / "journals"
        self._read_to = {path: path.stat().st_size for path in self._journals.iterdir()}
        self._count = 0

    def read(self) -> int:
        for path in self._journals.iterdir():
            if path.stat().st_size > self._read_to.get(path, 0):
                with path.open("rb") as journal:
                    journal.seek(self._read_to.get(path, 0))
                    self._count += journal.read().count(b"\n")
                    self._read_to[path] = journal.tell()
        return self._count
