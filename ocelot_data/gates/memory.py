"""Which files have already passed, so that extending a dataset inspects only what is new."""

import hashlib
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ocelot_data.atomic import atomically
from ocelot_data.entry import Entry
from ocelot_data.gates.inspection import Inspection
from ocelot_data.statistics import TALLY_SIZE
from ocelot_data.version import source_digest


class Memory:
    """A pass is forgotten once the file's size, time or index row changes, or the gates' code does."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._code = source_digest("ocelot_data")
        self._known: dict[str, np.ndarray] = {}
        self._kept: dict[str, np.ndarray] = {}
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as stored:
            self._known = dict(zip(stored["keys"].tolist(), stored["tallies"], strict=True))

    def key(self, path: Path, entry: Entry | None) -> str:
        """Take it before the file is read."""
        stat = path.stat() if path.exists() else None
        state = (self._code, entry, stat and (stat.st_size, stat.st_mtime_ns))
        return hashlib.sha256(repr(state).encode()).hexdigest()[:32]

    def recall(self, key: str, entry: Entry | None) -> Inspection | None:
        return Inspection(entry, {}, self._known[key]) if key in self._known else None

    def keep(self, key: str, inspection: Inspection) -> None:
        if not inspection.faults:
            self._kept[key] = inspection.tally

    def save(self) -> None:
        tallies = np.array(list(self._kept.values())).reshape(-1, TALLY_SIZE)
        with atomically(self._path) as draft, draft.open("wb") as file:
            np.savez(file, keys=np.array(list(self._kept)), tallies=tallies)
