"""A dataset in the layout of DROID's point-tracking data: 3D tracks, calibration, and RGB and depth PNGs."""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ocelot_data.dataset.entry import Entry, number
from ocelot_data.dataset.folder import Folder
from ocelot_data.episode.features import SPLITS, Size
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.exports.job import drafting, read_verified, select, write_json
from ocelot_data.exports.tracks import Geometry, Tracks, depth_mm
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched

LAB = "ocelot"
DEPTH_TOLERANCE_MM = 5
_EPOCH = datetime(2000, 1, 1)
"""The layout names episodes by time, and ours have none: episode n is filed n minutes after this."""


def export_droid(
    folder: Folder,
    gates: TaskGates,
    output: Path,
    geometry: Callable[[Signals], Geometry],
    episodes: Collection[str] = (),
    splits: Collection[str] = (),
    lab: str = LAB,
    frames: bool = True,
    tracks: bool = True,
    workers: int = 1,
    progress: Progress = unwatched,
) -> list[Path]:
    """Write the episodes, narrowed to those named if any are. Returns their folders within `output`.

    The dataset must have one camera, with its `intrinsics` and `extrinsics`.
    """
    if not re.fullmatch(r"[\w-]{1,64}", lab):
        raise InputError(f"--lab {lab!r} names a folder: use up to 64 letters, digits, - and _")
    entries = _pick(select(folder, splits), episodes, lab)
    with drafting(folder, output) as draft:
        writer = _Writer(folder, gates, draft, geometry, lab, frames, tracks)
        with closing(in_parallel(writer.write, entries, workers)) as written:  # type: ignore[type-var]
            homes: list[Path] = list(progress(written, len(entries)))
        for split in SPLITS:
            lines = (f"{home}\n" for home, entry in zip(homes, entries, strict=True) if entry.split == split)
            (draft / f"{split}.txt").write_text("".join(lines), encoding="utf-8")
    return homes


def _moment(entry: Entry) -> datetime:
    return _EPOCH + timedelta(minutes=number(entry.episode))


def _episode_id(entry: Entry, lab: str) -> str:
    return f"{lab}+{entry.fingerprint[:8]}+{_moment(entry):%Y-%m-%d-%Hh-%Mm-%Ss}"


def _pick(entries: list[Entry], wanted: Collection[str], lab: str) -> list[Entry]:
    """Episodes by file name, by number or by their id in this layout."""
    if not wanted:
        return entries
    known = {
        key: entry.episode for entry in entries for key in (number(entry.episode), _episode_id(entry, lab))
    }
    picked = set()
    for name in wanted:
        digits = re.fullmatch(r"(?:ep_)?(\d{1,12})(?:\.h5)?", Path(name).name)
        if not (episode := known.get(int(digits[1]) if digits else name)):
            raise InputError(
                f"there is no episode {name!r} among the {len(entries)} to export; "
                f"name one like {entries[-1].episode} or {number(entries[-1].episode)}"
            )
        picked.add(episode)
    return [entry for entry in entries if entry.episode in picked]


@dataclass(frozen=True)
class _Writer:
    folder: Folder
    gates: TaskGates
    root: Path
    geometry: Callable[[Signals], Geometry]
    lab: str
    frames: bool
    tracks: bool

    def write(self, entry: Entry) -> Path:
        episode = read_verified(self.folder, self.gates, entry, tolerated=self.gates.outcomes)
        ((serial, size),) = self.folder.features.cameras.items()
        signals, moment = episode.signals, _moment(entry)
        try:
            geometry = self.geometry(signals)
        except InputError as error:
            raise InputError(f"{entry.episode}: {error}") from error
        tracks = Tracks.follow(geometry, signals, size)
        if not tracks.depth_error_mm <= DEPTH_TOLERANCE_MM:
            raise InputError(
                f"{entry.episode} has an invalid calibration, so nothing was exported: its depth lands "
                f"{tracks.depth_error_mm:.0f} mm from its tracks; collect it again"
            )
        outcome = "failure" if episode.faults else "success"
        relative = Path(self.lab, outcome, moment.date().isoformat(), moment.ctime().replace(" ", "_"))
        home = self.root / relative
        camera = home / "recordings" / serial
        write_json(camera / "intrinsics.json", _intrinsics(signals, size))
        # The layout calls whichever camera moves the wrist camera.
        poses = {"wrist_extrinsics": signals.extrinsics, "wrist_serial": serial, "num_frames": len(signals)}
        _write_arrays(home / "extrinsics.npz", poses)
        if self.tracks:
            _write_arrays(home / "tracks.npz", _track_arrays(signals, geometry, tracks))
        if self.frames:
            _write_pngs(camera / "rgb", (cv2.cvtColor(f, cv2.COLOR_RGB2BGR) for f in episode.frames[serial]))
            _write_pngs(camera / "depth", (depth_mm(geometry, step, size) for step in range(len(signals))))
        episode_id = _episode_id(entry, self.lab)
        extraction = {
            "episode_id": episode_id,
            "source_path": relative.as_posix(),
            "cameras": [self._extracted(serial, size, len(signals))],
        }
        write_json(camera.parent / "extraction_metadata.json", extraction)
        quality = {
            "episode_id": episode_id,
            "source_episode": entry.episode,
            "source_sha256": entry.sha256,
            "split": entry.split,
            "instruction": signals.cmd,
            "outcome": outcome,
            "failure": next(iter(episode.faults.values()), None),
            "num_frames": len(signals),
            "num_track_points": len(geometry.point_objects),
            "depth_error_mm": tracks.depth_error_mm,
            "external_cameras": [],
            "wrist_camera": serial,
            "cameras_with_2d_tracks": [serial] if self.tracks else [],
            "metadata": signals.metadata,
        }
        write_json(home / "quality.json", quality)
        return relative

    def _extracted(self, serial: str, size: Size, length: int) -> dict[str, Any]:
        """The camera's entry in `extraction_metadata.json`, whose `status` is not the episode's outcome."""
        return {
            "serial": serial,
            "status": "success",
            "frames_saved": length if self.frames else 0,
            "total_frames": length,
            "width": size[0],
            "height": size[1],
        }


def _intrinsics(signals: Signals, size: Size) -> dict[str, float]:
    (fx, _, cx), (_, fy, cy), _ = signals.intrinsics.tolist()
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "width": size[0], "height": size[1]}


def _track_arrays(signals: Signals, geometry: Geometry, tracks: Tracks) -> dict[str, Any]:
    ((serial, size),) = signals.features.cameras.items()
    return {
        "tracks_3d": geometry.points.astype(np.float32),
        f"tracks_2d_{serial}": tracks.pixels.astype(np.float32),
        f"visibility_{serial}": tracks.visible,
        f"depth_valid_{serial}": tracks.depth_valid,
        f"intrinsics_{serial}": signals.intrinsics,
        f"image_size_{serial}": size,
        "cameras_with_2d_tracks": [serial],
        **geometry.extras,
        "action": signals.action,
        "num_frames": len(signals),
        "fps": float(signals.features.rate_hz),
    }


def _write_arrays(path: Path, arrays: dict[str, Any]) -> None:
    np.savez(path, **arrays)


def _write_pngs(folder: Path, pictures: Iterable[np.ndarray]) -> None:
    folder.mkdir()
    for step, picture in enumerate(pictures):
        (folder / f"{step:06d}.png").write_bytes(cv2.imencode(".png", picture)[1].data)
