"""A folder of episodes that are not yet merged. Any number of workers may fill it, or be killed doing so.

A worker writes an episode in `drafts/`, renames it into `episodes/`, and then appends its index row to a
file of its own in `journals/`. An episode is finished once it has both the file and the row.
"""

import json
import shutil
import uuid
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ocelot_data.atomic import DRAFT_SUFFIX, write_text
from ocelot_data.dataset import schema1
from ocelot_data.dataset.entry import EPISODE_FILES, Entry, intact
from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import Features
from ocelot_data.errors import InputError


class ShardPlan(BaseModel):
    source: Source
    """Names the version of the code that began the shard. Each episode's row names its own."""
    features: Features
    episodes: int
    """How many the whole run has, over all its shards."""


class Shard:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._plan = folder / "shard.json"
        self._drafts = folder / "drafts"
        self._journal = folder / "journals" / f"{uuid.uuid4().hex}.jsonl"

    def exists(self) -> bool:
        return self._plan.exists()

    def plan(self) -> ShardPlan:
        fields = json.loads(self._plan.read_bytes())
        return ShardPlan.model_validate(
            fields if "features" in fields else schema1.upgrade_plan(fields, self.folder)
        )

    def require_resumable(self, plan: ShardPlan) -> None:
        if not self.exists() and self._has_episodes():
            raise InputError(f"{self.folder} holds episodes but is not a shard; choose another --output")
        if self._has_episodes() and (differing := self.plan().source.differences(plan.source)):
            raise InputError(
                f"unfinished episodes were made with other settings: {', '.join(differing)}; "
                f"repeat those settings, choose another --output, or delete {self.folder}"
            )

    def begin(self, plan: ShardPlan) -> None:
        """Start the folder, or resume it if its episodes come from the same source."""
        self.require_resumable(plan)
        if self._has_episodes():
            plan = plan.model_copy(update={"source": plan.source.under(self.plan().source.code_version)})
        write_text(self._plan, plan.model_dump_json(indent=2))
        for name in ("drafts", "episodes", "journals"):
            (self.folder / name).mkdir(exist_ok=True)

    def path(self, episode: str) -> Path:
        return self.folder / "episodes" / f"{episode}.h5"

    def add(self, entry: Entry, content: memoryview) -> None:
        """Raises FileNotFoundError once the shard is sealed or deleted, as it never creates a folder."""
        draft = self._drafts / f"{self._journal.stem}{DRAFT_SUFFIX}"
        try:
            draft.write_bytes(content)
            draft.replace(self.path(entry.episode))
        finally:
            draft.unlink(missing_ok=True)
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(entry.flat()) + "\n")

    def seal(self) -> None:
        """Delete half-written episodes, and make `add` fail in every process until the next `begin`.

        A host that lost the network may come back at any time, and must not write during or after a merge.
        """
        # Renamed first, or a worker could start a new draft while the folder is being emptied.
        with suppress(FileNotFoundError):
            self._drafts.rename(self.folder / f"drafts-{uuid.uuid4().hex}")
        for folder in self.folder.glob("drafts-*"):
            shutil.rmtree(folder, ignore_errors=True)

    def remove(self, episodes: Iterable[str]) -> None:
        """Delete the files of these episodes, where there are any."""
        for episode in self._present().intersection(episodes):
            self.path(episode).unlink()

    def entries(self) -> list[Entry]:
        """The finished episodes, in order."""
        if not (present := self._present()):
            return []
        plan = self.plan()
        rows: defaultdict[str, list[Entry]] = defaultdict(list)
        for journal in sorted(
            self._journal.parent.glob("[!.]*.jsonl"), key=lambda path: path.stat().st_mtime_ns
        ):
            for line in journal.read_bytes().splitlines():
                # If a kill or a full disk cut the line short, the episode is made again.
                with suppress(ValueError):
                    entry = Entry.from_flat(plan.features, json.loads(line))
                    version = entry.code_version or plan.source.code_version
                    rows[entry.episode].append(entry._replace(code_version=version))
        finished = sorted(rows.keys() & present, key=lambda name: (len(name), name))
        return [self._current_row(rows[episode]) for episode in finished]

    def sources(self, entries: list[Entry]) -> list[Source]:
        """The run's source, once for each version of the code that made some of these episodes."""
        source = self.plan().source
        return [source.under(version) for version in dict.fromkeys(entry.code_version for entry in entries)]

    def discard(self, entries: list[Entry]) -> None:
        """Delete episodes that have been merged, and the folder if no others are left."""
        for entry in entries:
            self.path(entry.episode).unlink()
        if not self._has_episodes():
            shutil.rmtree(self.folder)

    def _current_row(self, rows: list[Entry]) -> Entry:
        """Of one episode's rows, oldest first, the one that describes its file.

        Two hosts may both make an episode, and different processors may round its pixels differently.
        """
        if len({row.sha256 for row in rows}) == 1:
            return rows[-1]
        return next((row for row in reversed(rows) if intact(self.path(row.episode), row)), rows[-1])

    def _present(self) -> set[str]:
        return {path.stem for path in self.folder.glob(EPISODE_FILES)}

    def _has_episodes(self) -> bool:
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
