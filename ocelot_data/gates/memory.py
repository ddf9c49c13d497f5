"""A record of the files that have passed the episode gates, so that none is inspected twice.

Any number of processes can add to it, each in a journal of its own.
"""

import hashlib
import uuid
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np

from ocelot_data.dataset.entry import Entry
from ocelot_data.gates.inspection import Inspection, Inspector


class PassedFiles:
    """A recorded pass is invalidated by a change to the file's size, mtime or index row, or to the code."""

    def __init__(
        self, folder: Path, inspector: Inspector, code_version: str, read_only: bool = False
    ) -> None:
        """Pass `read_only` unless you hold the dataset's lock, as a run may be writing to the record."""
        if not read_only:
            folder.mkdir(exist_ok=True)
        self._journal, self._read_only = folder / uuid.uuid4().hex, read_only
        self._inspector, self._code = inspector, code_version
        self._record = np.dtype([("key", "S32"), ("tally", "<i4", (inspector.tally_size,))])

    def key(self, path: Path, entry: Entry | None) -> bytes:
        """Call this before the file is read. A hard link to the file has the same key."""
        stat = path.stat() if path.exists() else None
        state = (self._code, entry, stat and (stat.st_size, stat.st_mtime_ns))
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32].encode()

    def recall(self, key: bytes, entry: Entry | None) -> Inspection | None:
        return Inspection(entry, {}, self._known[key]) if key in self._known else None

    def keep(self, key: bytes, inspection: Inspection) -> None:
        if not (inspection.faults or self._read_only):
            with self._journal.open("ab") as journal:
                journal.write(np.array((key, inspection.tally), self._record).tobytes())

    def learn(self, path: Path, entry: Entry) -> None:
        """Inspect a file now, and record it if it passes. `check` finds and reports the others."""
        self.keep(self.key(path, entry), self._inspector.inspect((path, entry)))

    def forget_the_rest(self) -> None:
        """Delete every other journal. Call it after `keep` has recorded each file that still passes."""
        for journal in () if self._read_only else set(self._journal.parent.iterdir()) - {self._journal}:
            journal.unlink()

    @cached_property
    def _known(self) -> dict[bytes, np.ndarray]:
        known: dict[bytes, np.ndarray] = {}
        for journal in self._journal.parent.glob("*"):
            # Skip a journal that was just deleted or is unreadable. Its files are simply inspected again.
            with suppress(OSError):
                # A killed process can leave a partial last record.
                passes = np.fromfile(journal, self._record, journal.stat().st_size // self._record.itemsize)
                known.update(zip(passes["key"].tolist(), passes["tally"], strict=True))
        return known
