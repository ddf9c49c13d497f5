"""Which files have already passed the episode gates, so that none is inspected twice.

Any number of processes add to it, each in a journal of its own.
"""

import hashlib
import uuid
from functools import cached_property
from pathlib import Path

import numpy as np

from ocelot_data.dataset.entry import Entry
from ocelot_data.gates.inspection import Inspection, Inspector


class PassedFiles:
    """A pass is forgotten once the file's size, time or index row changes, or the code does."""

    def __init__(self, folder: Path, inspector: Inspector, code_version: str) -> None:
        folder.mkdir(exist_ok=True)
        self._journal = folder / uuid.uuid4().hex
        self._inspector, self._code = inspector, code_version
        self._record = np.dtype([("key", "S32"), ("tally", "<i4", (inspector.tally_size,))])

    def key(self, path: Path, entry: Entry | None) -> bytes:
        """Take it before the file is read. A link to the file has the same one."""
        stat = path.stat() if path.exists() else None
        state = (self._code, entry, stat and (stat.st_size, stat.st_mtime_ns))
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32].encode()

    def recall(self, key: bytes, entry: Entry | None) -> Inspection | None:
        return Inspection(entry, {}, self._known[key]) if key in self._known else None

    def keep(self, key: bytes, inspection: Inspection) -> None:
        if not inspection.faults:
            with self._journal.open("ab") as journal:
                journal.write(np.array((key, inspection.tally), self._record).tobytes())

    def learn(self, path: Path, entry: Entry) -> None:
        """Inspect a file now. If it is at fault, that is left for `check` to find and tell."""
        self.keep(self.key(path, entry), self._inspector.inspect((path, entry)))

    def forget_the_rest(self) -> None:
        """Delete every other journal. Call it once `keep` has been told of each file that still passes."""
        for journal in set(self._journal.parent.iterdir()) - {self._journal}:
            journal.unlink()

    @cached_property
    def _known(self) -> dict[bytes, np.ndarray]:
        known: dict[bytes, np.ndarray] = {}
        for journal in self._journal.parent.iterdir():
            # A kill can cut the last record short.
            passes = np.fromfile(journal, self._record, journal.stat().st_size // self._record.itemsize)
            known.update(zip(passes["key"].tolist(), passes["tally"], strict=True))
        return known
