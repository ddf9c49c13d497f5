"""The result of a dataset's last check, saved so that the viewer can show it without reading frames."""

import hashlib
import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ocelot_data.atomic import write_text
from ocelot_data.dataset.folder import INDEX, Folder
from ocelot_data.gates.verdict import Verdict


class LastCheck(BaseModel):
    index_sha256: str
    checked: datetime
    failed: dict[str, dict[str, str]]
    """For each failed gate, the offending episodes and causes. A dataset-wide gate lists no episodes."""


class Findings:
    """Stores the last check in a cache, as the dataset's own folder may be read-only or versioned."""

    def __init__(self, cache: Path, dataset: Folder) -> None:
        self._index = dataset.root / INDEX
        name = hashlib.sha256(os.fsencode(dataset.root.resolve())).hexdigest()[:32]
        self._path = cache / "findings" / f"{name}.json"

    def save(self, verdict: Verdict) -> None:
        """Does nothing for plain files, which have no index, or if the cache cannot be written."""
        failed = {gate.name: gate.offenders for gate in verdict.failed}
        with suppress(OSError):
            last = LastCheck(index_sha256=self._digest(), checked=datetime.now(UTC), failed=failed)
            write_text(self._path, last.model_dump_json())

    def load(self) -> LastCheck | None:
        """None unless the gates have run since the index last changed."""
        with suppress(OSError, ValidationError):
            last = LastCheck.model_validate_json(self._path.read_bytes())
            return last if last.index_sha256 == self._digest() else None
        return None

    def _digest(self) -> str:
        return hashlib.sha256(self._index.read_bytes()).hexdigest()
