"""A folder of episodes in the making, which any number of workers fill and a kill cannot corrupt.

Each finished episode is renamed into `episodes/`, then noted on a line of its worker's journal.
"""

import hashlib
import json
import uuid
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from ocelot_data.atomic import atomically, write_text
from ocelot_data.entry import Entry, describe, stem
from ocelot_data.errors import InputError
from ocelot_data.schema import Signals
from ocelot_data.source import Source


class ShardPlan(BaseModel):
    source: Source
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
        return ShardPlan.model_validate_json(self._plan.read_bytes())

    def begin(self, plan: ShardPlan) -> None:
        """Start the folder, or take it up again if its episodes come from the same source."""
        begun = self.exists() and any(self.folder.glob("episodes/*.h5"))
        if begun and (differing := self.plan().source.differences(plan.source)):
            raise InputError(
                f"unfinished episodes were made with other settings: {', '.join(differing)}; "
                f"repeat those settings, choose another --output, or delete {self.folder}"
            )
        write_text(self._plan, plan.model_dump_json(indent=2))
        for name in ("episodes", "journals"):
            (self.folder / name).mkdir(exist_ok=True)

    def path(self, episode: str) -> Path:
        return self.folder / "episodes" / f"{episode}.h5"

    def add(self, number: int, signals: Signals, content: memoryview) -> None:
        with atomically(self.path(stem(number))) as draft:
            draft.write_bytes(content)
        self.note(describe(stem(number), signals, content))

    def note(self, entry: Entry) -> None:
        with self._journal.open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(entry) + "\n")

    def entries(self) -> list[Entry]:
        """The finished episodes, in order."""
        present = {path.stem for path in self.folder.glob("episodes/*.h5")}
        found = {}
        for journal in sorted(self._journal.parent.glob("*.jsonl"), key=lambda path: path.stat().st_mtime_ns):
            for line in journal.read_bytes().splitlines():
                with suppress(
                    ValueError
                ):  # A kill or a full disk cut the line short: the episode is made again.
                    entry = Entry(*json.loads(line))
                    found[entry.episode] = entry
        return [
            found[episode] for episode in sorted(found.keys() & present, key=lambda name: (len(name), name))
        ]

    def intact(self, entry: Entry) -> bool:
        """A power cut can leave a file that has its name but not its bytes."""
        with self.path(entry.episode).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == entry.sha256
