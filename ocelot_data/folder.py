"""A dataset's folder: its index, split lists and metadata."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, ValidationError

from ocelot_data.atomic import atomically, write_text
from ocelot_data.entry import Entry
from ocelot_data.errors import InputError
from ocelot_data.schema import SCHEMA_VERSION, SPLITS
from ocelot_data.source import Source
from ocelot_data.statistics import summarise

INDEX, METADATA = "index.parquet", "metadata.json"
_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), list[str]: pa.list_(pa.string())}
_COLUMNS = pa.schema({name: _TYPES[kind] for name, kind in Entry.__annotations__.items()})


class Metadata(BaseModel):
    schema_version: int
    created: str
    settings: dict[str, Any] | None
    """What `ocelot collect` must be given to extend the dataset; None once different runs are merged."""
    sources: list[Source]
    counts: dict[str, Any]
    statistics: dict[str, Any]

    @property
    def labels(self) -> list[str]:
        """Those that every source planned."""
        return [name for name in self.sources[0].labels if all(name in s.labels for s in self.sources)]


class Folder:
    def __init__(self, root: Path | str) -> None:
        self.root = Path(root)

    def exists(self) -> bool:
        return (self.root / INDEX).exists()

    def path(self, episode: str) -> Path:
        return self.root / "episodes" / f"{episode}.h5"

    def plain_files(self) -> list[Path]:
        """The episodes of an earlier collector: one file, or a folder of them with no index. Else nothing."""
        if self.exists() or (self.root / "shard.json").exists() or self._declares_schema():
            return []
        if self.root.is_file():
            return [self.root]
        found = (*self.root.glob("*"), *self.root.glob("episodes/*"))
        return sorted(
            path for path in found if path.suffix in (".h5", ".hdf5") and not path.name.startswith(".")
        )

    def _declares_schema(self) -> bool:
        """A dataset of ours that has lost its index is damaged, not plain."""
        path = self.root / METADATA
        return path.is_file() and b'"asset_digest"' in path.read_bytes()

    def beside(self, ending: str) -> Path:
        """Where a file about the dataset goes, as it is no part of it."""
        root = self.root.absolute()
        return root.with_name(f"{root.name}-{ending}")

    def metadata(self) -> Metadata:
        try:
            fields = json.loads((self.root / METADATA).read_bytes())
            if (version := fields["schema_version"]) != SCHEMA_VERSION:
                raise InputError(f"{self.root} has schema_version {version}; upgrade Ocelot to read it")
            return Metadata.model_validate(fields)
        except (OSError, KeyError, TypeError, json.JSONDecodeError, ValidationError) as error:
            raise self._unreadable(METADATA) from error

    def table(self, strict: bool = True) -> pa.Table:
        """The index. Being replaced last and at once, it alone says which episodes the dataset holds.

        With `strict`, an edited split list is refused, as whoever edited it expects it to be followed.
        """
        versions = {source.code_version for source in self.metadata().sources}
        # An older index lacks these columns, and then only a single version tells what made each episode.
        implied = {"driver": "", "code_version": versions.pop() if len(versions) == 1 else ""}
        try:
            with pq.ParquetFile(self.root / INDEX) as file:
                table = file.read(use_threads=False)
            for name in implied.keys() - table.column_names:
                table = table.append_column(name, pa.repeat(implied[name], len(table)))
            table = table.select(Entry._fields)
        except (OSError, KeyError, pa.ArrowException) as error:
            raise self._unreadable(INDEX) from error
        if strict:
            self._require_unedited_lists(table)
        return table

    def entries(self, strict: bool = True) -> list[Entry]:
        columns = (column.to_pylist() for column in self.table(strict).columns)
        return list(map(Entry._make, zip(*columns, strict=True)))

    def split_list(self, split: str) -> Path:
        return self.root / f"{split}.txt"

    def listed(self, split: str) -> list[str]:
        """The stems in a split's text file."""
        path = self.split_list(split)
        lines = path.read_text("utf-8-sig", "replace").splitlines() if path.exists() else []
        return list(filter(None, map(str.strip, lines)))

    def _require_unedited_lists(self, table: pa.Table) -> None:
        homes = dict(zip(table["episode"].to_pylist(), table["split"].to_pylist(), strict=True))
        for split in SPLITS:
            if not (path := self.split_list(split)).exists():
                continue
            # While a dataset is being extended, its lists already name episodes that the index lacks.
            listed = set(self.listed(split))
            if edited := [name for name, home in homes.items() if (home == split) != (name in listed)]:
                raise InputError(
                    f"{path} was edited: it {'gained' if edited[0] in listed else 'lacks'} {edited[0]}, but "
                    "the index decides the splits; restore the list, or move it out of the dataset"
                )

    def describe(self, entries: Sequence[Entry], sources: list[Source], extensible: bool) -> None:
        """Write everything but the episodes, which must already be in place."""
        for split in SPLITS:
            write_text(self.split_list(split), "".join(f"{e.episode}\n" for e in entries if e.split == split))
        figures = asdict(summarise(entries))
        metadata = Metadata(
            schema_version=SCHEMA_VERSION,
            created=datetime.now(UTC).isoformat(timespec="seconds"),
            settings={"episodes": len(entries)} | sources[0].settings if extensible else None,
            sources=sources,
            counts={name: figures.pop(name) for name in ("episodes", "frames", "bytes", "splits", "labels")},
            statistics=figures,
        )
        write_text(self.root / METADATA, metadata.model_dump_json(indent=2) + "\n")
        with atomically(self.root / INDEX) as draft:
            pq.write_table(pa.table(list(map(list, zip(*entries, strict=True))), schema=_COLUMNS), draft)

    def _unreadable(self, name: str) -> InputError:
        if (self.root / name).exists():
            return InputError(f"{self.root / name} is damaged; restore it with `dvc checkout --force`")
        return InputError(f"{self.root} is not a dataset: it has no {name}; make one with `ocelot collect`")
