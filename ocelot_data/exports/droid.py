"""A dataset in the layout of DROID's point-tracking data: 3D tracks, calibration, and RGB and depth PNGs."""

import re
from collections.abc import Collection, Iterable, Mapping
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
from ocelot_data.exports.job import export_folder, read_verified, select, write_json
from ocelot_data.exports.tracks import Geometry, GeometryOf, Tracks, calibration, depth_mm
from ocelot_data.gates.task_gates import TaskGates
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched

LAB = "ocelot"
DEPTH_TOLERANCE_MM = 5
_EPOCH = datetime(2000, 1, 1)
"""DROID names episodes by recording time. Episode n is given the time n minutes after this."""


def export_droid(
    folder: Folder,
    gates: TaskGates,
    output: Path,
    geometry: GeometryOf,
    episodes: Collection[str] = (),
    splits: Collection[str] = (),
    lab: str = LAB,
    frames: bool = True,
    tracks: bool = True,
    workers: int = 1,
    progress: Progress = unwatched,
) -> list[Path]:
    """Write the episodes, narrowed to those named if any are. Returns their folders within `output`.

    Each camera needs its `intrinsics` and `extrinsics`, named with its `Features.suffix`.
    """
    if not re.fullmatch(r"[\w-]{1,64}", lab):
        raise InputError(f"--lab {lab!r} names a folder: use up to 64 letters, digits, - and _")
    entries = _pick(select(folder, splits), episodes, lab)
    with export_folder(folder, output) as draft:
        writer = _Writer(folder, gates, draft, geometry, lab, frames, tracks)
        with closing(in_parallel(writer.write, entries, workers)) as written:  # type: ignore[type-var]
            homes: list[Path] = list(progress(written, len(entries)))
        for split in SPLITS:
            lines = (f"{home}\n" for home, entry in zip(homes, entries, strict=True) if entry.split == split)
            (draft / f"{split}.txt").write_text("".join(lines), encoding="utf-8")
    return homes


def _recording_time(entry: Entry) -> datetime:
    return _EPOCH + timedelta(minutes=number(entry.episode))


def _episode_id(entry: Entry, lab: str) -> str:
    return f"{lab}+{entry.fingerprint[:8]}+{_recording_time(entry):%Y-%m-%d-%Hh-%Mm-%Ss}"


def _pick(entries: list[Entry], wanted: Collection[str], lab: str) -> list[Entry]:
    """Select the `wanted` episodes, each given by file name, number or DROID id."""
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
    geometry: GeometryOf
    lab: str
    frames: bool
    tracks: bool

    def write(self, entry: Entry) -> Path:
        episode = read_verified(self.folder, self.gates, entry, tolerated=self.gates.outcomes)
        signals, moment, cameras = episode.signals, _recording_time(entry), self.folder.features.cameras
        try:
            found = self.geometry(signals)
        except InputError as error:
            raise InputError(f"{entry.episode}: {error}") from error
        views = found if isinstance(found, Mapping) else dict.fromkeys(cameras, found)
        geometry = next(iter(views.values()))
        tracks = {serial: Tracks.follow(views[serial], signals, serial) for serial in cameras}
        error_mm = float(np.max([each.depth_error_mm for each in tracks.values()]))
        if not error_mm <= DEPTH_TOLERANCE_MM:
            raise InputError(
                f"{entry.episode} has an invalid calibration, so nothing was exported: its depth lands "
                f"{error_mm:.0f} mm from its tracks; collect it again"
            )
        # A failed episode that the user chose to keep passes the gates. Its metadata has the cause.
        failure = signals.metadata.get("failure") or next(iter(episode.faults.values()), None)
        outcome = "failure" if failure else "success"
        relative = Path(self.lab, outcome, moment.date().isoformat(), moment.ctime().replace(" ", "_"))
        home = self.root / relative
        for serial, size in cameras.items():
            camera = home / "recordings" / serial
            write_json(camera / "intrinsics.json", _intrinsics(signals, serial))
            if self.frames:
                _write_pngs(
                    camera / "rgb", (cv2.cvtColor(f, cv2.COLOR_RGB2BGR) for f in episode.frames[serial])
                )
                _write_pngs(camera / "depth", (depth_mm(views[serial], n, size) for n in range(len(signals))))
        poses = _extrinsics(signals)
        _write_arrays(home / "extrinsics.npz", poses)
        if self.tracks:
            _write_arrays(home / "tracks.npz", _track_arrays(signals, geometry, tracks))
        episode_id = _episode_id(entry, self.lab)
        extraction = {
            "episode_id": episode_id,
            "source_path": relative.as_posix(),
            "cameras": [self._extracted(serial, size, len(signals)) for serial, size in cameras.items()],
        }
        write_json(home / "recordings/extraction_metadata.json", extraction)
        quality = {
            "episode_id": episode_id,
            "source_episode": entry.episode,
            "source_sha256": entry.sha256,
            "split": entry.split,
            "instruction": signals.cmd,
            "outcome": outcome,
            "failure": failure,
            "num_frames": len(signals),
            "num_track_points": len(geometry.point_objects),
            "depth_error_mm": error_mm,
            "external_cameras": [serial for serial in cameras if f"external_{serial}" in poses],
            "wrist_camera": poses.get("wrist_serial"),
            "cameras_with_2d_tracks": list(cameras) if self.tracks else [],
            "metadata": signals.metadata,
        }
        write_json(home / "quality.json", quality)
        return relative

    def _extracted(self, serial: str, size: Size, length: int) -> dict[str, Any]:
        """Return a camera's entry in `extraction_metadata.json`. `status` refers to the extraction."""
        return {
            "serial": serial,
            "status": "success",
            "frames_saved": length if self.frames else 0,
            "total_frames": length,
            "width": size[0],
            "height": size[1],
        }


def _intrinsics(signals: Signals, serial: str) -> dict[str, float]:
    (fx, _, cx), (_, fy, cy), _ = calibration(signals, serial)[0].tolist()
    width, height = signals.features.cameras[serial]
    return {"fx": fx, "fy": fy, "cx": cx, "cy": cy, "width": width, "height": height}


def _extrinsics(signals: Signals) -> dict[str, Any]:
    """Return the camera poses. In DROID a moving camera is the wrist camera, and fixed ones are external."""
    arrays: dict[str, Any] = {"num_frames": len(signals)}
    for serial in signals.features.cameras:
        if (pose := calibration(signals, serial)[1]).ndim == 2:
            arrays[f"external_{serial}"] = pose
        elif "wrist_serial" in arrays:
            raise InputError("DROID's layout holds only one moving camera; use `ocelot export lerobot`")
        else:
            arrays |= {"wrist_extrinsics": pose, "wrist_serial": serial}
    return arrays


def _track_arrays(signals: Signals, geometry: Geometry, tracks: Mapping[str, Tracks]) -> dict[str, Any]:
    arrays: dict[str, Any] = {"tracks_3d": geometry.points.astype(np.float32)}
    for serial, seen in tracks.items():
        arrays |= {
            f"tracks_2d_{serial}": seen.pixels.astype(np.float32),
            f"visibility_{serial}": seen.visible,
            f"depth_valid_{serial}": seen.depth_valid,
            f"intrinsics_{serial}": calibration(signals, serial)[0],
            f"image_size_{serial}": signals.features.cameras[serial],
        }
    return arrays | {
        "cameras_with_2d_tracks": list(tracks),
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
