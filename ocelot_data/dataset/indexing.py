"""Writing a dataset's index, split lists and metadata."""

from collections.abc import Sequence
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq

from ocelot_data.atomic import atomically, write_text
from ocelot_data.dataset.entry import Entry, columns
from ocelot_data.dataset.folder import INDEX, METADATA, Folder, Metadata
from ocelot_data.dataset.source import Source
from ocelot_data.dataset.statistics import summarise
from ocelot_data.episode.features import SCHEMA_VERSION, SPLITS, Features

_TYPES = {str: pa.string(), int: pa.int64(), float: pa.float64(), list: pa.list_(pa.string())}


def write_index(
    folder: Folder, features: Features, entries: Sequence[Entry], sources: list[Source], extensible: bool
) -> None:
    """Write the split lists, the metadata and then the index. The episodes must already be in place."""
    for split in SPLITS:
        write_text(folder.split_list(split), "".join(f"{e.episode}\n" for e in entries if e.split == split))
    figures = summarise(entries, features).as_json()
    metadata = Metadata(
        **dict(features),
        schema_version=SCHEMA_VERSION,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        settings={"episodes": len(entries)} | sources[0].settings if extensible else None,
        sources=sources,
        counts={name: figures.pop(name) for name in ("episodes", "frames", "bytes", "splits", "labels")},
        statistics=figures,
    )
    write_text(folder.root / METADATA, metadata.model_dump_json(indent=2) + "\n")
    schema = pa.schema({name: _TYPES[kind] for name, kind in columns(features).items()})
    values = zip(*(entry.flat() for entry in entries), strict=True)
    with atomically(folder.root / INDEX) as draft:
        pq.write_table(pa.table(list(map(list, values)), schema=schema), draft)
