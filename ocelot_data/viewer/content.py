"""The data behind the viewer. The episode list comes from the index, and frames are decoded on demand."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import simplejpeg

from ocelot_data.curation.marks import EpisodeList
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.file import DAMAGE, EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.gates.findings import Findings
from ocelot_data.report.illustration import Illustrator

_JPEG_QUALITY = 92


class Viewer:
    def __init__(self, folder: Folder, illustrator: Illustrator, findings: Findings, marks: Path) -> None:
        self.folder, self._illustrator, self._findings = folder, illustrator, findings
        folder.metadata()  # Raises for a folder of plain files, which has no index.
        if marks.resolve().is_relative_to(folder.root.resolve()):
            raise InputError(f"{marks} lies inside the dataset; give --marks a file beside it")
        self._index = (
            folder.table(strict=False).select(["episode", "label", "split", "cmd", "sha256"]).to_pydict()
        )
        self._checksums = dict(zip(self._index["episode"], self._index.pop("sha256"), strict=True))
        self.marks = EpisodeList(marks, self._checksums)
        self._marked()  # Raises if the list belongs to another dataset.

    def overview(self) -> dict[str, Any]:
        last, features = self._findings.load(), self.folder.features
        return {
            "name": self.folder.root.resolve().name,
            "task": features.task,
            "rate_hz": features.rate_hz,
            "legend": self._illustrator.legend,
            "index": self._index,
            "checked": last.checked.isoformat() if last else None,
            "failed": last.failed if last else {},
            "marks_file": self.marks.path.name,
            "marked": self._marked(),
        }

    def episode(self, name: str) -> dict[str, Any]:
        with self._open(name) as file:
            signals = file.signals()
        return {"cmd": signals.cmd, "frames": len(signals), "charts": list(_charts(signals))}

    def frame(self, name: str, step: int, annotated: bool) -> bytes:
        """Return one frame as a JPEG."""
        with self._open(name) as file:
            if not 0 <= step < len(file):
                raise InputError(f"{name} has no frame {step}")
            signals = file.signals()
            # A faulty episode must still play, so skip the annotations if any value is not finite.
            drawable = all(np.isfinite(values).all() for values in signals.arrays.values())
            illustrator = self._illustrator if annotated and drawable else Illustrator()
            picture = illustrator.draw(file.frames_at(step), signals, step)
        return simplejpeg.encode_jpeg(picture, _JPEG_QUALITY)

    def mark(self, episodes: Collection[str], marked: bool) -> list[str]:
        """Mark or unmark episodes, save the list, and return all marked episodes."""
        for name in episodes:
            self._require_listed(name)
        try:
            return sorted(self.marks.change(set(episodes), marked))
        except OSError as error:
            raise InputError(
                f"cannot write {self.marks.path}: {error.strerror}; start the viewer with another --marks"
            ) from error

    def _marked(self) -> list[str]:
        return sorted(self.marks.read()) if self.marks.path.exists() else []

    def _require_listed(self, name: str) -> None:
        if name not in self._checksums:
            raise InputError(f"the dataset has no episode {name!r}")

    @contextmanager
    def _open(self, name: str) -> Iterator[EpisodeFile]:
        self._require_listed(name)
        try:
            with self.folder.open(name) as file:
                yield file
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"{name} cannot be read ({error}); run `ocelot check`") from error


def _charts(signals: Signals) -> Iterator[dict[str, Any]]:
    """Yield a chart for each unit of each column. Duplicate columns are skipped."""
    columns = list(signals.features.columns.items())
    for place, (name, column) in enumerate(columns):
        if name == "timestamp" or any(column == earlier for _, earlier in columns[:place]):
            continue
        values = signals.column(column).reshape(len(signals), -1)
        parts = column.names or (name,)
        lines: dict[str, dict[str, list[float | None]]] = defaultdict(dict)
        for part, unit, series in zip(parts, column.units or [""] * len(parts), values.T, strict=True):
            lines[unit][part] = [float(f"{v:.5g}") if np.isfinite(v) else None for v in series.tolist()]
        for unit, some in lines.items():
            yield {"title": name, "unit": unit, "flag": values.dtype == bool, "lines": some}
