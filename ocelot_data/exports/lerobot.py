"""A dataset as LeRobotDataset v3.0, one for each split.

LeRobot's loader ignores the `splits` of `info.json`: in one folder, it would train on `test` too.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.features import SPLITS, Column, Features
from ocelot_data.exports import feature_statistics, video
from ocelot_data.exports.job import drafting, read_verified, select, write_json
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched

VIDEO_MB = 200
_FILES_A_CHUNK = 1000
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _EPISODES = f"data/{_FILE}.parquet", f"meta/episodes/{_FILE}.parquet"
_VIDEO = f"videos/{{video_key}}/{_FILE}.mp4"
_OWN_COLUMNS = {"timestamp": "float32"} | dict.fromkeys(
    ("frame_index", "episode_index", "index", "task_index"), "int64"
)
"""Those that LeRobot itself needs, with their types."""


def _video_key(camera: str) -> str:
    return f"observation.images.{camera}"


def _task_columns(features: Features) -> dict[str, Column]:
    """By LeRobot's names. A policy takes whatever starts with `observation` or `action`; no extra does."""
    state = {"observation.state": features.state} if features.state else {}
    extras = {
        name: c for name, c in features.extras.items() if c != features.state and name not in _OWN_COLUMNS
    }
    return state | {"action": features.action} | extras


def _dtype(features: Features, column: Column) -> str:
    stored = np.result_type(bool, *(features.arrays[name].dtype for name in column.arrays))
    return {"b": "bool", "f": "float32"}.get(stored.kind, "int64")


class _Place(NamedTuple):
    """Where an episode goes in its split."""

    entry: Entry
    episode_index: int
    first_index: int
    task_index: int


@dataclass(frozen=True)
class _Converted:
    split: str
    clips: dict[str, bytes]
    """By video key, as the histograms are."""
    histograms: dict[str, np.ndarray]
    columns: dict[str, np.ndarray]
    row: dict[str, Any]
    """For the episodes table, less the files that hold the episode."""


def export_lerobot(
    folder: Folder,
    gates: TaskGates,
    output: Path,
    splits: Collection[str] = (),
    workers: int = 1,
    video_mb: float = VIDEO_MB,
    progress: Progress = unwatched,
) -> list[Entry]:
    """Write `output/train` and so on, for the named splits or all. Returns the episodes."""
    entries = select(folder, splits)
    tasks = {cmd: number for number, cmd in enumerate(sorted({entry.cmd for entry in entries}))}
    places = list(_places(entries, tasks))
    sources = folder.metadata().sources
    converted = in_parallel(partial(_convert, folder, gates), places, workers)
    with drafting(folder, output) as draft, closing(converted):  # type: ignore[type-var]
        for split, episodes in groupby(progress(converted, len(places)), lambda episode: episode.split):
            _write_split(draft / split, folder.features, episodes, list(tasks), video_mb)
            moved = [source.moved(folder.root, output / split).model_dump() for source in sources]
            write_json(draft / split / "meta/ocelot.json", {"sources": moved})
    return entries


def _places(entries: list[Entry], tasks: dict[str, int]) -> Iterator[_Place]:
    for split in SPLITS:
        first = 0
        for number, entry in enumerate(entry for entry in entries if entry.split == split):
            yield _Place(entry, number, first, tasks[entry.cmd])
            first += entry.frames


def _convert(folder: Folder, gates: TaskGates, place: _Place) -> _Converted:
    entry, episode, features = place.entry, read_verified(folder, gates, place.entry), folder.features
    signals, steps = episode.signals, np.arange(entry.frames)
    cameras = {_video_key(camera): frames for camera, frames in episode.frames.items()}
    histograms = {
        key: np.sum([feature_statistics.histogram(f) for f in cameras[key]], axis=0) for key in cameras
    }
    clips = {key: video.encode(frames, features.rate_hz) for key, frames in cameras.items()}
    own = {
        "timestamp": steps / features.rate_hz,
        "frame_index": steps,
        "episode_index": np.full_like(steps, place.episode_index),
        "index": place.first_index + steps,
        "task_index": np.full_like(steps, place.task_index),
    }
    columns = {
        name: signals.column(c).astype(_dtype(features, c)) for name, c in _task_columns(features).items()
    }
    columns |= {name: own[name].astype(dtype) for name, dtype in _OWN_COLUMNS.items()}
    statistics = {name: feature_statistics.of_values(column) for name, column in columns.items()}
    statistics |= {
        key: feature_statistics.of_pixels(counts, entry.frames) for key, counts in histograms.items()
    }
    row = {
        "episode_index": place.episode_index,
        "tasks": [entry.cmd],
        "length": entry.frames,
        "dataset_from_index": place.first_index,
        "dataset_to_index": place.first_index + entry.frames,
        "ocelot/episode": entry.episode,
        "ocelot/label": entry.label,
        "ocelot/scenario_id": entry.scenario_id,
        "ocelot/metadata": json.dumps(signals.metadata),
        **{f"stats/{name}/{kind}": value for name in statistics for kind, value in statistics[name].items()},
    }
    return _Converted(entry.split, clips, histograms, columns, row)


def _write_split(
    root: Path, features: Features, episodes: Iterable[_Converted], tasks: list[str], video_mb: float
) -> None:
    import pandas as pd  # Here, as the workers have no use for it.

    tables, histograms = [], {_video_key(camera): np.zeros((3, 256), np.int64) for camera in features.cameras}
    for number, batch in enumerate(_batches(episodes, video_mb * 2**20)):
        tables.append(_write_files(root, number, batch, features.rate_hz))
        for key, counts in histograms.items():
            counts += sum(episode.histograms[key] for episode in batch)
        last = batch[-1]
    frames, count = last.row["dataset_to_index"], last.row["episode_index"] + 1
    statistics = {name: feature_statistics.of_values(_column(tables, name)) for name in last.columns}
    statistics |= {key: feature_statistics.of_pixels(counts, frames) for key, counts in histograms.items()}
    write_json(root / "meta/stats.json", statistics)
    task_table = pd.DataFrame({"task_index": range(len(tasks))}, pd.Index(tasks, name="task"))
    task_table.to_parquet(root / "meta/tasks.parquet")
    info = {
        "codebase_version": "v3.0",
        "robot_type": features.robot or None,
        "fps": features.rate_hz,
        "total_episodes": count,
        "total_frames": frames,
        "total_tasks": len(tasks),
        "splits": {last.split: f"0:{count}"},
        "chunks_size": _FILES_A_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": max(1, round(video_mb)),
        "data_path": _DATA,
        "video_path": _VIDEO,
        "features": _described(features),
    }
    write_json(root / "meta/info.json", info)


def _batches(episodes: Iterable[_Converted], limit_bytes: float) -> Iterator[list[_Converted]]:
    batch: list[_Converted] = []
    size = 0
    for episode in episodes:
        longest = max(map(len, episode.clips.values()))
        if batch and size + longest > limit_bytes:
            yield batch
            batch, size = [], 0
        batch.append(episode)
        size += longest
    yield batch


def _write_files(root: Path, number: int, batch: list[_Converted], fps: int) -> Path:
    """A video for each camera, with their table of frames and table of episodes. Returns the former."""
    file = dict(zip(("chunk_index", "file_index"), divmod(number, _FILES_A_CHUNK), strict=True))
    data_path, episodes_path = (root / pattern.format(**file) for pattern in (_DATA, _EPISODES))
    videos = {key: root / _VIDEO.format(video_key=key, **file) for key in batch[0].clips}
    for path in (data_path, episodes_path, *videos.values()):
        path.parent.mkdir(parents=True, exist_ok=True)
    for key, path in videos.items():
        video.join((episode.clips[key] for episode in batch), fps, path)

    tables = [pa.table({name: _arrow(values) for name, values in e.columns.items()}) for e in batch]
    with pq.ParquetWriter(data_path, tables[0].schema) as writer:
        for table in tables:  # A row group for each episode, which LeRobot's streaming reader counts on.
            writer.write_table(table)

    first = batch[0].row["dataset_from_index"]
    shelves = ("data", *(f"videos/{key}" for key in videos), "meta/episodes")
    home = {f"{shelf}/{key}": value for shelf in shelves for key, value in file.items()}
    rows = [
        episode.row
        | home
        | {
            f"videos/{key}/{end}_timestamp": (episode.row[f"dataset_{end}_index"] - first) / fps
            for key in videos
            for end in ("from", "to")
        }
        for episode in batch
    ]
    pq.write_table(pa.Table.from_pylist(rows), episodes_path)
    return data_path


def _arrow(values: np.ndarray) -> pa.Array:
    flat = pa.array(values.ravel())
    return flat if len(flat) == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _column(tables: list[Path], name: str) -> np.ndarray:
    """Read back a column at a time, so that the whole split is never in memory."""

    def read(path: Path) -> np.ndarray:
        with pq.ParquetFile(path) as file:
            column = file.read([name], use_threads=False)[name].combine_chunks()
        flat = column.flatten() if pa.types.is_fixed_size_list(column.type) else column
        return flat.to_numpy(zero_copy_only=False).reshape(len(column), -1)

    return np.concatenate([read(path) for path in tables])


def _described(features: Features) -> dict[str, dict[str, Any]]:
    """The `features` of info.json."""

    def camera(width: int, height: int) -> dict[str, Any]:
        stream = {"height": height, "width": width, "channels": 3, "fps": features.rate_hz, "codec": "h264"}
        stream |= {"pix_fmt": video.pixel_format(width, height), "extra_options": video.EXTRA_OPTIONS}
        info = {f"video.{key}": value for key, value in (stream | video.SETTINGS).items()}
        info |= {"has_audio": False, "is_depth_map": False}
        return {
            "dtype": "video",
            "shape": (height, width, 3),
            "names": ["height", "width", "channels"],
            "info": info,
        }

    columns = {name: (_dtype(features, c), c.names) for name, c in _task_columns(features).items()}
    columns |= {name: (dtype, ()) for name, dtype in _OWN_COLUMNS.items()}
    return {_video_key(name): camera(*size) for name, size in features.cameras.items()} | {
        name: {"dtype": dtype, "shape": [len(parts) or 1], "names": parts or None}
        for name, (dtype, parts) in columns.items()
    }
