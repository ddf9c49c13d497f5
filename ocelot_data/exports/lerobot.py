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

from ocelot_data.codec import FRAME_SHAPE
from ocelot_data.entry import Entry
from ocelot_data.exports import feature_statistics, video
from ocelot_data.exports.job import CAMERA, drafting, exportable, read_sound, select, write_json
from ocelot_data.folder import Folder
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched
from ocelot_data.reader import training_signals
from ocelot_data.schema import SPLITS

VIDEO_KEY = f"observation.images.{CAMERA}"
VIDEO_MB = 200
_FILES_A_CHUNK = 1000
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _EPISODES = f"data/{_FILE}.parquet", f"meta/episodes/{_FILE}.parquet"
_VIDEO = f"videos/{{video_key}}/{_FILE}.mp4"
_FEATURES: dict[str, tuple[str, list[str] | None]] = {
    "observation.state": ("float32", ["pan", "tilt"]),
    "action": ("float32", ["pan_vel", "tilt_vel"]),
    # A policy takes whatever starts with `observation` or `action`, so the ground truth must not.
    "executed_vel": ("float32", ["pan_vel", "tilt_vel"]),
    "perturbed": ("bool", None),
    "has_target": ("bool", None),
    "target_px": ("float32", ["x", "y"]),
    "target_box": ("float32", ["x0", "y0", "x1", "y1"]),
    "timestamp": ("float32", None),
    **dict.fromkeys(("frame_index", "episode_index", "index", "task_index"), ("int64", None)),
}
"""The type of each column, and the names of its parts if it has several."""


class _Place(NamedTuple):
    """Where an episode goes in its split."""

    entry: Entry
    episode_index: int
    first_index: int
    task_index: int


@dataclass(frozen=True)
class _Converted:
    split: str
    fps: int
    clip: bytes
    columns: dict[str, np.ndarray]
    histogram: np.ndarray
    row: dict[str, Any]
    """For the episodes table, less the files that hold the episode."""


def export_lerobot(
    dataset: Path,
    output: Path,
    splits: Collection[str] = (),
    workers: int = 1,
    video_mb: float = VIDEO_MB,
    progress: Progress = unwatched,
) -> list[Entry]:
    """Write `output/train` and so on, for the named splits or all. Returns the episodes."""
    folder = exportable(dataset)
    entries = select(folder, splits)
    tasks = {cmd: number for number, cmd in enumerate(sorted({entry.cmd for entry in entries}))}
    places = list(_places(entries, tasks))
    sources = folder.metadata().sources
    converted = in_parallel(partial(_convert, folder), places, workers)
    with drafting(folder, output) as draft, closing(converted):  # type: ignore[type-var]
        for split, episodes in groupby(progress(converted, len(places)), lambda episode: episode.split):
            _write_split(draft / split, split, episodes, list(tasks), video_mb)
            moved = [source.moved(dataset, output / split).model_dump() for source in sources]
            write_json(draft / split / "meta/ocelot.json", {"sources": moved})
    return entries


def _places(entries: list[Entry], tasks: dict[str, int]) -> Iterator[_Place]:
    for split in SPLITS:
        first = 0
        for number, entry in enumerate(entry for entry in entries if entry.split == split):
            yield _Place(entry, number, first, tasks[entry.cmd])
            first += entry.frames


def _convert(folder: Folder, place: _Place) -> _Converted:
    entry, episode = place.entry, read_sound(folder, place.entry)
    signals, steps = episode.signals, np.arange(entry.frames)
    histogram = sum(map(feature_statistics.histogram, episode.frames), np.zeros((3, 256), np.int64))
    clip = video.encode(episode.frames, episode.fps)
    values = training_signals(partial(getattr, signals), signals.target) | {
        "observation.state": signals.joint_pos,
        "frame_index": steps,
        "episode_index": np.full_like(steps, place.episode_index),
        "index": place.first_index + steps,
        "task_index": np.full_like(steps, place.task_index),
    }
    columns = {name: values[name].astype(dtype) for name, (dtype, _) in _FEATURES.items()}
    statistics = {name: feature_statistics.of_values(column) for name, column in columns.items()}
    statistics[VIDEO_KEY] = feature_statistics.of_pixels(histogram, entry.frames)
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
    return _Converted(entry.split, episode.fps, clip, columns, histogram, row)


def _write_split(
    root: Path, split: str, episodes: Iterable[_Converted], tasks: list[str], video_mb: float
) -> None:
    import pandas as pd  # Here, as the workers have no use for it.

    tables, histogram = [], np.zeros((3, 256), np.int64)
    for number, batch in enumerate(_batches(episodes, video_mb * 2**20)):
        tables.append(_write_files(root, number, batch))
        histogram += sum(episode.histogram for episode in batch)
        last = batch[-1]
    frames, count = last.row["dataset_to_index"], last.row["episode_index"] + 1
    statistics = {name: feature_statistics.of_values(_column(tables, name)) for name in _FEATURES}
    statistics[VIDEO_KEY] = feature_statistics.of_pixels(histogram, frames)
    write_json(root / "meta/stats.json", statistics)
    task_table = pd.DataFrame({"task_index": range(len(tasks))}, pd.Index(tasks, name="task"))
    task_table.to_parquet(root / "meta/tasks.parquet")
    info = {
        "codebase_version": "v3.0",
        "robot_type": "ocelot_pan_tilt",
        "fps": last.fps,
        "total_episodes": count,
        "total_frames": frames,
        "total_tasks": len(tasks),
        "splits": {split: f"0:{count}"},
        "chunks_size": _FILES_A_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": max(1, round(video_mb)),
        "data_path": _DATA,
        "video_path": _VIDEO,
        "features": _features(last.fps),
    }
    write_json(root / "meta/info.json", info)


def _batches(episodes: Iterable[_Converted], limit_bytes: float) -> Iterator[list[_Converted]]:
    batch: list[_Converted] = []
    size = 0
    for episode in episodes:
        if batch and size + len(episode.clip) > limit_bytes:
            yield batch
            batch, size = [], 0
        batch.append(episode)
        size += len(episode.clip)
    yield batch


def _write_files(root: Path, number: int, batch: list[_Converted]) -> Path:
    """One video, with its table of frames and its table of episodes. Returns the table of frames."""
    file = dict(zip(("chunk_index", "file_index"), divmod(number, _FILES_A_CHUNK), strict=True))
    paths = [root / pattern.format(video_key=VIDEO_KEY, **file) for pattern in (_VIDEO, _DATA, _EPISODES)]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
    video_path, data_path, episodes_path = paths
    fps, first = batch[0].fps, batch[0].row["dataset_from_index"]
    video.join((episode.clip for episode in batch), fps, video_path)

    tables = [pa.table({name: _arrow(values) for name, values in e.columns.items()}) for e in batch]
    with pq.ParquetWriter(data_path, tables[0].schema) as writer:
        for table in tables:  # A row group for each episode, which LeRobot's streaming reader counts on.
            writer.write_table(table)

    shelves = ("data", f"videos/{VIDEO_KEY}", "meta/episodes")
    home = {f"{shelf}/{key}": value for shelf in shelves for key, value in file.items()}
    rows = [
        episode.row
        | home
        | {
            f"videos/{VIDEO_KEY}/{end}_timestamp": (episode.row[f"dataset_{end}_index"] - first) / fps
            for end in ("from", "to")
        }
        for episode in batch
    ]
    pq.write_table(pa.Table.from_pylist(rows), episodes_path)
    return data_path


def _arrow(values: np.ndarray) -> pa.Array:
    flat = pa.array(values.ravel())
    return flat if values.ndim == 1 else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _column(tables: list[Path], name: str) -> np.ndarray:
    """Read back a column at a time, so that the whole split is never in memory."""

    def read(path: Path) -> np.ndarray:
        with pq.ParquetFile(path) as file:
            column = file.read([name], use_threads=False)[name].combine_chunks()
        flat = column.flatten() if _FEATURES[name][1] else column
        return flat.to_numpy(zero_copy_only=False).reshape(len(column), -1)

    return np.concatenate([read(path) for path in tables])


def _features(fps: int) -> dict[str, dict[str, Any]]:
    height, width, channels = FRAME_SHAPE
    stream = {"height": height, "width": width, "channels": channels, "fps": fps, "codec": "h264"}
    stream |= {"pix_fmt": video.PIXEL_FORMAT, "extra_options": video.EXTRA_OPTIONS, **video.SETTINGS}
    info = {f"video.{key}": value for key, value in stream.items()} | {
        "has_audio": False,
        "is_depth_map": False,
    }
    camera = {"dtype": "video", "shape": FRAME_SHAPE, "names": ["height", "width", "channels"], "info": info}
    return {VIDEO_KEY: camera} | {
        name: {"dtype": dtype, "shape": [len(parts) if parts else 1], "names": parts}
        for name, (dtype, parts) in _FEATURES.items()
    }
