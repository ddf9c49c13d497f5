"""A dataset's folder: its index, split lists and metadata."""

import json
from collections.abc import Collection
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import ValidationError

from ocelot_data.dataset import schema1
from ocelot_data.dataset.entry import EPISODE_FILES, Entry, columns
from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import SCHEMA_VERSION, SPLITS, Features
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.errors import InputError

INDEX, METADATA = "index.parquet", "metadata.json"


class Metadata(Features):
    schema_version: int
    created: str
    settings: dict[str, Any] | None
    """What `ocelot collect` must be given to extend the dataset; None for a subset, or a merge of runs."""
    sources: list[Source]
    counts: dict[str, Any]
    statistics: dict[str, Any]


class Contents(NamedTuple):
    """One row per episode. Forked workers share numpy arrays, whereas they would copy Python objects."""

    names: np.ndarray
    lengths: np.ndarray
    fingerprints: np.ndarray


class Folder:
    file_type = EpisodeFile
    gates_that_apply: dict[str, str] | None = None
    """The gates to run, each with a replacement rule text or "" to keep the default. None runs all."""

    def __init__(self, root: Path | str) -> None:
        self.root = Path(root)
        self._episodes_dir = str(self.root / "episodes")

    def exists(self) -> bool:
        return (self.root / INDEX).exists()

    def filename(self, episode: str) -> str:
        """Like `path`, but a string: building a `Path` would add 5% to the time to read a frame."""
        return f"{self._episodes_dir}/{episode}.h5"

    def path(self, episode: str) -> Path:
        return Path(self.filename(episode))

    def open(self, episode: str) -> EpisodeFile:
        return self.file_type(self.path(episode), self.features)

    def beside(self, ending: str) -> Path:
        """The path `<dataset>-<ending>` next to the dataset, for files that are not part of it."""
        root = self.root.absolute()
        return root.with_name(f"{root.name}-{ending}")

    def metadata(self) -> Metadata:
        try:
            fields = json.loads((self.root / METADATA).read_bytes())
            if (version := fields["schema_version"]) not in range(1, SCHEMA_VERSION + 1):
                raise InputError(f"{self.root} has schema_version {version}; upgrade Ocelot to read it")
            return Metadata.model_validate(
                schema1.upgrade_metadata(fields, self.root) if version == 1 else fields
            )
        except (OSError, KeyError, TypeError, json.JSONDecodeError, ValidationError) as error:
            raise self._unreadable(METADATA) from error

    @cached_property
    def features(self) -> Features:
        metadata = self.metadata()
        return Features(**{name: getattr(metadata, name) for name in Features.model_fields})

    def sources(self) -> list[Source]:
        return self.metadata().sources

    def libraries(self) -> list[str]:
        """The asset libraries of all its runs, as `builtin` or absolute paths."""
        return sorted({name for source in self.sources() for name in source.libraries(self.root)})

    def planned_labels(self) -> dict[str, float]:
        """The labels that every source planned, each with its smallest planned share (1 if none is set)."""
        sources = self.sources()
        common = [name for s in sources[:1] for name in s.labels if all(name in s.labels for s in sources)]
        return {name: min(s.label_shares.get(name, 1) for s in sources) for name in common}

    def table(self, strict: bool = True) -> pa.Table:
        """Read the index. It is written last and atomically, so it defines which episodes the dataset holds.

        With `strict`, an edited split list is an error, since the edit would otherwise be silently ignored.
        """
        versions = {source.code_version for source in self.sources()}
        # An older index lacks these columns. The code version can be inferred only if there is just one.
        implied = {"driver": "", "code_version": versions.pop() if len(versions) == 1 else ""}
        try:
            with pq.ParquetFile(self.root / INDEX) as file:
                table = file.read(use_threads=False)
            for name in implied.keys() - table.column_names:
                table = table.append_column(name, pa.repeat(implied[name], len(table)))
            table = table.select(list(columns(self.features)))
        except (OSError, KeyError, pa.ArrowException) as error:
            raise self._unreadable(INDEX) from error
        if strict:
            self._require_unedited_lists(table)
        return table

    def entries(self, strict: bool = True) -> list[Entry]:
        values = (column.to_pylist() for column in self.table(strict).columns)
        return [Entry.from_flat(self.features, row) for row in zip(*values, strict=True)]

    def episodes(self) -> dict[str, Entry | None]:
        """Index rows by episode name, without checking the split lists."""
        return {entry.episode: entry for entry in self.entries(strict=False)}

    def files(self) -> set[str]:
        """The stems of the episode files that are there, in the index or not."""
        return {path.stem for path in self.root.glob(EPISODE_FILES)}

    def contents(self, split: str | None, labels: Collection[str] | None = None) -> Contents:
        table = self.table().select(["episode", "frames", "fingerprint", "split", "label"])
        names, lengths, fingerprints, splits, held = (column.to_pylist() for column in table.columns)
        chosen = np.array([split in (None, each) for each in splits], bool)
        if labels is not None:
            if unknown := set(labels) - set(held):
                choices = ", ".join(sorted(set(held)))
                raise InputError(f"{self.root} has no episode of {min(unknown)!r}; choose among {choices}")
            chosen &= np.isin(held, list(labels))
        return Contents(
            np.array(names)[chosen], np.array(lengths)[chosen], np.array(fingerprints, "S")[chosen]
        )

    def split_list(self, split: str) -> Path:
        return self.root / f"{split}.txt"

    def listed(self, split: str) -> list[str]:
        """The stems in a split's text file."""
        path = self.split_list(split)
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
        return list(filter(None, map(str.strip, lines)))

    def _require_unedited_lists(self, table: pa.Table) -> None:
        split_of = dict(zip(table["episode"].to_pylist(), table["split"].to_pylist(), strict=True))
        for split in SPLITS:
            if not (path := self.split_list(split)).exists():
                continue
            # While a dataset is being extended, its lists already name episodes that the index lacks.
            listed = set(self.listed(split))
            if edited := [name for name, home in split_of.items() if (home == split) != (name in listed)]:
                raise InputError(
                    f"{path} was edited: it {'gained' if edited[0] in listed else 'lacks'} {edited[0]}, but "
                    "the index decides the splits; restore the list, or move it out of the dataset"
                )

    def _unreadable(self, name: str) -> InputError:
        if (self.root / name).exists():
            return InputError(f"{self.root / name} is damaged; restore it with `dvc checkout --force`")
        return InputError(f"{self.root} is not a dataset: it has no {name}; make one with `ocelot collect`")
