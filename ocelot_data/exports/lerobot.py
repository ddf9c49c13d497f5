"""A dataset as LeRobotDataset v3.0, one for each split.

LeRobot's loader ignores the `splits` of `info.json`: in one folder, it would train on `test` too.
"""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.features import SPLITS, Column, Features
from ocelot_data.episode.plans import carried_out
from ocelot_data.errors import InputError
from ocelot_data.exports import feature_statistics, video
from ocelot_data.exports.card import SourceEpisode, render_card
from ocelot_data.exports.job import export_folder, read_verified, select, write_json
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched

VIDEO_MB = 200
_FILES_PER_CHUNK = 1000
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _EPISODES = f"data/{_FILE}.parquet", f"meta/episodes/{_FILE}.parquet"
_VIDEO = f"videos/{{video_key}}/{_FILE}.mp4"
_LEROBOT_COLUMNS = {"timestamp": "float32"} | dict.fromkeys(
    ("frame_index", "episode_index", "index", "task_index"), "int64"
)
"""The columns that LeRobot requires, with their dtypes."""


def _video_key(camera: str) -> str:
    return f"observation.images.{camera}"


def _task_columns(features: Features) -> dict[str, Column]:
    """Return the task's columns by LeRobot name.

    Policies use every column that starts with `observation` or `action`, so the extras get neither prefix.
    """
    state = {"observation.state": features.state} if features.state else {}
    extras = {
        name: c for name, c in features.extras.items() if c != features.state and name not in _LEROBOT_COLUMNS
    }
    return state | {"action": features.action} | extras


def _dtype(features: Features, column: Column) -> str:
    stored = np.result_type(bool, *(features.arrays[name].dtype for name in column.arrays))
    return {"b": "bool", "f": "float32"}.get(stored.kind, "int64")


@dataclass(frozen=True)
class _EpisodePiece:
    """One LeRobot episode: a range of consecutive frames from a source episode."""

    columns: dict[str, np.ndarray]
    row: dict[str, Any]
    """Its row in the episodes table. `_write_files` adds the file locations."""

    def add_columns(self, columns: dict[str, np.ndarray]) -> None:
        self.columns.update(columns)
        for name, values in columns.items():
            self.add_statistics(name, feature_statistics.of_values(values))

    def add_statistics(self, name: str, figures: feature_statistics.Figures) -> None:
        self.row.update({f"stats/{name}/{kind}": value for kind, value in figures.items()})


@dataclass(frozen=True)
class _ConvertedEpisode:
    split: str
    shown: SourceEpisode
    clips: dict[str, bytes]
    """The encoded frames of all pieces, concatenated. Keyed by video key, like `histograms`."""
    histograms: dict[str, np.ndarray]
    pieces: list[_EpisodePiece]


class Exported(NamedTuple):
    """The counts of one split."""

    episodes: int
    frames: int
    source_episodes: int
    source_frames: int


def export_lerobot(
    folder: Folder,
    gates: TaskGates,
    output: Path,
    splits: Collection[str] = (),
    workers: int = 1,
    video_mb: float = VIDEO_MB,
    progress: Progress = unwatched,
    whole_episodes: bool = False,
) -> dict[str, Exported]:
    """Write `output/train` and so on, for the named splits or all.

    LeRobot builds action chunks from consecutive rows, which is wrong across a perturbation. So unless
    `whole_episodes` is set, each unperturbed run of frames becomes an episode of its own.
    """
    entries = sorted(select(folder, splits), key=lambda entry: SPLITS.index(entry.split))
    tasks = {cmd: number for number, cmd in enumerate(sorted({entry.cmd for entry in entries}))}
    sources, counts = folder.metadata().sources, {}
    jobs = [(entry, tasks[entry.cmd]) for entry in entries]
    converted = in_parallel(partial(_convert, folder, gates, whole_episodes), jobs, workers)
    with export_folder(folder, output) as draft, closing(converted):  # type: ignore[type-var]
        for split, episodes in groupby(filter(None, progress(converted, len(jobs))), attrgetter("split")):
            root, features = draft / split, folder.features
            written, shown = _write_split(root, features, _numbered(episodes), list(tasks), video_mb)
            (root / "README.md").write_text(render_card(split, features, sources, shown, written), "utf-8")
            lengths = [entry.frames for entry in entries if entry.split == split]
            counts[split] = Exported(*written, len(lengths), sum(lengths))
            moved = [source.moved(folder.root, output / split).model_dump() for source in sources]
            write_json(root / "meta/ocelot.json", {"sources": moved})
        if not counts:
            raise InputError(f"every frame of {folder.root} is perturbed; add --whole-episodes")
    return counts


def _convert(
    folder: Folder, gates: TaskGates, whole: bool, job: tuple[Entry, int]
) -> _ConvertedEpisode | None:
    (entry, task_index), features = job, folder.features
    episode = read_verified(folder, gates, entry)
    signals = episode.signals
    if not (runs := [range(entry.frames)] if whole else carried_out(signals)):
        return None
    cameras = {_video_key(camera): frames for camera, frames in episode.frames.items()}
    columns = {
        name: signals.column(c).astype(_dtype(features, c)) for name, c in _task_columns(features).items()
    }
    row = {
        "tasks": [entry.cmd],
        "ocelot/episode": entry.episode,
        "ocelot/label": entry.label,
        "ocelot/scenario_id": entry.scenario_id,
        "ocelot/metadata": json.dumps(signals.metadata),
    }
    pieces, histograms = [], {key: np.zeros((3, 256), np.int64) for key in cameras}
    for run in runs:
        piece, steps = (
            _EpisodePiece({}, row | {"length": len(run), "ocelot/first_step": run.start}),
            np.arange(len(run)),
        )
        piece.add_columns({name: values[run.start : run.stop] for name, values in columns.items()})
        piece.add_columns(
            _lerobot_columns(
                timestamp=steps / features.rate_hz, frame_index=steps, task_index=steps * 0 + task_index
            )
        )
        for key, frames in cameras.items():
            counts = np.sum([feature_statistics.histogram(frames[step]) for step in run], axis=0)
            piece.add_statistics(key, feature_statistics.of_pixels(counts, len(run)))
            histograms[key] += counts
        pieces.append(piece)
    clips = {
        key: video.encode([frames[step] for run in runs for step in run], features.rate_hz)
        for key, frames in cameras.items()
    }
    shown = SourceEpisode(entry.label, signals.metadata.get("engine", ""))
    return _ConvertedEpisode(entry.split, shown, clips, histograms, pieces)


def _lerobot_columns(**columns: np.ndarray) -> dict[str, np.ndarray]:
    return {name: values.astype(_LEROBOT_COLUMNS[name]) for name, values in columns.items()}


def _numbered(episodes: Iterable[_ConvertedEpisode]) -> Iterator[_ConvertedEpisode]:
    """Assign episode and frame indices. This runs in order, because they depend on all earlier pieces."""
    number = first = 0
    for episode in episodes:
        for piece in episode.pieces:
            end = first + piece.row["length"]
            piece.row.update(episode_index=number, dataset_from_index=first, dataset_to_index=end)
            piece.add_columns(
                _lerobot_columns(episode_index=np.full(end - first, number), index=np.arange(first, end))
            )
            number, first = number + 1, end
        yield episode


def _write_split(
    root: Path, features: Features, episodes: Iterable[_ConvertedEpisode], tasks: list[str], video_mb: float
) -> tuple[tuple[int, int], list[SourceEpisode]]:
    """Write one split. Returns its (episodes, frames) counts, and a summary of each source episode."""
    import pandas as pd  # Imported late, because the worker processes do not need it.

    tables, histograms = [], {_video_key(camera): np.zeros((3, 256), np.int64) for camera in features.cameras}
    shown: list[SourceEpisode] = []
    for number, batch in enumerate(_batches(episodes, video_mb * 2**20)):
        tables.append(_write_files(root, number, batch, features.rate_hz))
        for key, counts in histograms.items():
            counts += sum(episode.histograms[key] for episode in batch)
        shown += (episode.shown for episode in batch)
        last = batch[-1].pieces[-1]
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
        "splits": {root.name: f"0:{count}"},
        "chunks_size": _FILES_PER_CHUNK,
        "data_files_size_in_mb": 100,
        "video_files_size_in_mb": max(1, round(video_mb)),
        "data_path": _DATA,
        "video_path": _VIDEO,
        "features": _info_features(features),
    }
    write_json(root / "meta/info.json", info)
    return (count, frames), shown


def _batches(episodes: Iterable[_ConvertedEpisode], limit_bytes: float) -> Iterator[list[_ConvertedEpisode]]:
    batch: list[_ConvertedEpisode] = []
    size = 0
    for episode in episodes:
        longest = max(map(len, episode.clips.values()))
        if batch and size + longest > limit_bytes:
            yield batch
            batch, size = [], 0
        batch.append(episode)
        size += longest
    yield batch


def _write_files(root: Path, number: int, batch: list[_ConvertedEpisode], fps: int) -> Path:
    """Write a batch's videos, frame table and episode table. Returns the frame table's path."""
    file = dict(zip(("chunk_index", "file_index"), divmod(number, _FILES_PER_CHUNK), strict=True))
    data_path, episodes_path = (root / pattern.format(**file) for pattern in (_DATA, _EPISODES))
    videos = {key: root / _VIDEO.format(video_key=key, **file) for key in batch[0].clips}
    for path in (data_path, episodes_path, *videos.values()):
        path.parent.mkdir(parents=True, exist_ok=True)
    for key, path in videos.items():
        video.join((episode.clips[key] for episode in batch), fps, path)

    pieces = [piece for episode in batch for piece in episode.pieces]
    tables = [pa.table({name: _arrow(values) for name, values in p.columns.items()}) for p in pieces]
    with pq.ParquetWriter(data_path, tables[0].schema) as writer:
        for table in tables:  # LeRobot's streaming reader expects one row group per episode.
            writer.write_table(table)

    first = pieces[0].row["dataset_from_index"]
    prefixes = ("data", *(f"videos/{key}" for key in videos), "meta/episodes")
    home = {f"{prefix}/{key}": value for prefix in prefixes for key, value in file.items()}
    rows = [
        piece.row
        | home
        | {
            f"videos/{key}/{end}_timestamp": (piece.row[f"dataset_{end}_index"] - first) / fps
            for key in videos
            for end in ("from", "to")
        }
        for piece in pieces
    ]
    pq.write_table(pa.Table.from_pylist(rows), episodes_path)
    return data_path


def _arrow(values: np.ndarray) -> pa.Array:
    flat = pa.array(values.ravel())
    return flat if len(flat) == len(values) else pa.FixedSizeListArray.from_arrays(flat, values.shape[1])


def _column(tables: list[Path], name: str) -> np.ndarray:
    """Read one column from the written tables. This avoids holding a whole split in memory."""

    def read(path: Path) -> np.ndarray:
        with pq.ParquetFile(path) as file:
            column = file.read([name], use_threads=False)[name].combine_chunks()
        flat = column.flatten() if pa.types.is_fixed_size_list(column.type) else column
        return flat.to_numpy(zero_copy_only=False).reshape(len(column), -1)

    return np.concatenate([read(path) for path in tables])


def _info_features(features: Features) -> dict[str, dict[str, Any]]:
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
    columns |= {name: (dtype, ()) for name, dtype in _LEROBOT_COLUMNS.items()}
    return {_video_key(name): camera(*size) for name, size in features.cameras.items()} | {
        name: {"dtype": dtype, "shape": [len(parts) or 1], "names": parts or None}
        for name, (dtype, parts) in columns.items()
    }
