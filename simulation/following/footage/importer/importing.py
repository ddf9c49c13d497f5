"""Adds photos, videos and bags to a footage library. A file is listed only after it is fully stored."""

import hashlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from ocelot.robot.bags.tracking import TOPIC
from ocelot.simulation.following.assets.importer.folders import files_under, locked, printable
from ocelot.simulation.following.assets.importer.photos import Unusable, flatten, photo_digest, read_photo
from ocelot.simulation.following.assets.library import Split
from ocelot.simulation.following.footage.episodes.shots import SHORTEST_S, shots_of
from ocelot.simulation.following.footage.importer import given_faces
from ocelot.simulation.following.footage.importer.labelling import ClipWatcher, Labeller
from ocelot.simulation.following.footage.importer.videos import (
    BAG_SUFFIXES,
    SUFFIXES,
    BagVideo,
    PhoneVideo,
    Video,
)
from ocelot.simulation.following.footage.library import (
    MANIFEST,
    MEDIA,
    Box,
    Clip,
    FootageLibrary,
    FootageManifest,
    Item,
    Still,
)
from ocelot.simulation.following.footage.tracks import SURE_SCORE
from ocelot_data.atomic import DRAFT_SUFFIX, atomically, write_text
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched
from ocelot_data.report.movie import write_video

_SMALLEST_FACE_PX = 4
_SMALLEST_SIDE_PX = 32
_HELD_OUT: dict[int, Split] = {4: "val", 9: "test"}
"""Splits by position modulo 10, counted separately for stills and clips. All others are in train."""


@dataclass
class Imported:
    added: list[str] = field(default_factory=list)
    known: list[str] = field(default_factory=list)
    """Files that an earlier import added."""
    skipped: dict[str, str] = field(default_factory=dict)
    """The reason for each file that was left out."""
    remarks: list[str] = field(default_factory=list)


def _files(pictures: Path, library: Path) -> dict[str, Path]:
    if pictures.is_file():
        return {printable(Path(pictures.name)): pictures}
    if not pictures.is_dir():
        raise InputError(f"{pictures} does not exist; name a photo, a video or a folder of them")
    root, own = pictures.resolve(), library.resolve()
    if (root / MANIFEST).exists() or root == own:
        raise InputError(f"{pictures} cannot be both pictures and a library; the order is PICTURES LIBRARY")
    found = files_under(pictures, library)
    bags = {path.parent for path in found.values() if _is_bag(path)}
    return {name: p for name, p in found.items() if not (p.name == "metadata.yaml" and p.parent in bags)}


@contextmanager
def _editing(folder: Path) -> Iterator[dict[str, Item]]:
    """Lock the library and yield its items by id. They are saved even if the import fails."""
    strangers = {path.name for path in folder.glob("[!.]*")} - {MEDIA}
    if folder.is_file() or (strangers and MANIFEST not in strangers):
        raise InputError(f"{folder} holds other things; name a footage library, or a new folder for one")
    folder.mkdir(parents=True, exist_ok=True)
    with locked(folder):
        for remains in folder.glob(f"{MEDIA}/.*{DRAFT_SUFFIX}"):
            remains.unlink()
        old = FootageLibrary.open(folder).items if (folder / MANIFEST).exists() else ()
        items = {item.id: item for item in old}
        try:
            yield items
        finally:
            _save(folder, items)


def _save(folder: Path, items: dict[str, Item]) -> None:
    if items:
        manifest = FootageManifest(items=tuple(sorted(items.values(), key=lambda item: (item.name, item.id))))
        write_text(folder / MANIFEST, manifest.model_dump_json(indent=1))


def _is_bag(path: Path) -> bool:
    return path.suffix.lower() in BAG_SUFFIXES


def _is_video(path: Path) -> bool:
    return (path.suffix.lower() in SUFFIXES or _is_bag(path)) and path.is_file()


def _digest(path: Path) -> str:
    if not _is_video(path):
        return photo_digest(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError as error:
        raise Unusable(f"cannot be read ({error.strerror})") from error


def _rescaled(boxes: tuple[Box, ...], photo: Path, size: tuple[int, int]) -> tuple[Box, ...]:
    """From the photo's own pixels to those of its working copy, which may be smaller."""
    with Image.open(photo) as file:
        scaled = np.reshape(boxes, (-1, 4)) * max(size) / max(file.size)
    centres = (scaled[:, :2] + scaled[:, 2:]) / 2
    if (centres < 0).any() or (centres > size).any():
        raise Unusable("faces.json puts a face outside it; give boxes in pixels of the upright picture")
    if (scaled[:, 2:] - scaled[:, :2] < _SMALLEST_FACE_PX).any():
        raise Unusable("faces.json gives it a face too small to see; give boxes in pixels, not in shares")
    return tuple(map(tuple, scaled.round(2).tolist()))


def _add_still(
    path: Path, name: str, digest: str, boxes: tuple[Box, ...] | None, labeller: Labeller, media: Path
) -> Still:
    try:
        rgb = flatten(read_photo(path))
    except Unusable:
        raise
    except Exception as error:  # Decoders can raise anything, and one photo must not end the import.
        raise Unusable(f"cannot be read ({type(error).__name__})") from error
    size = rgb.shape[1], rgb.shape[0]
    if min(size) < _SMALLEST_SIDE_PX:
        raise Unusable(f"under {_SMALLEST_SIDE_PX} pixels on a side")
    faces, minor_faces = labeller.faces(rgb) if boxes is None else (_rescaled(boxes, path, size), ())
    still = Still(
        id=digest,
        name=name,
        size=size,
        labelled_by="yunet" if boxes is None else "faces.json",
        faces=faces,
        minor_faces=minor_faces,
        faceless_is_empty=boxes is not None,
    )
    with atomically(media / still.files[0]) as draft:
        Image.fromarray(rgb).save(draft, "PNG", compress_level=1)
    return still


def _add_clip(source: Video, name: str, digest: str, labeller: Labeller, media: Path) -> Clip:
    stored = media / f"{digest}.mp4"
    with closing(source):
        watcher = ClipWatcher(labeller, source.rate_hz)
        # Frequent key frames make seeking cheap, and episodes start anywhere in a clip.
        options = {"preset": "ultrafast", "g": str(2 * source.rate_hz)}
        write_video(stored, watcher.watch(source.pictures()), source.rate_hz, **options)
    sightings = watcher.sightings()
    with atomically(stored.with_suffix(".npz")) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **vars(sightings))
    frames = len(sightings.change)
    return Clip(
        id=digest, name=name, size=watcher.size, labelled_by="yunet", rate_hz=source.rate_hz, frames=frames
    )


def _with_split(item: Item, items: dict[str, Item], split: Split | None, nobody: bool | None) -> Item:
    """Set an item's split and `faceless_is_empty`. Earlier values are kept unless new ones are given."""
    earlier, place = items.get(item.id), sum(other.kind == item.kind for other in items.values())
    if nobody is None:
        nobody = any(each.faceless_is_empty for each in (item, earlier) if each)
    return item.model_copy(
        update={
            "split": split or (earlier.split if earlier else _HELD_OUT.get(place % 10, "train")),
            "faceless_is_empty": nobody,
        }
    )


def _remarks(library: FootageLibrary, item: Item, chosen: Split | None) -> Iterator[str]:
    """Yield warnings about a file that was added."""
    clip = isinstance(item, Clip)
    faces = (
        len(item.faces)
        if isinstance(item, Still)
        else (library.sightings(item).faces[:, 5] >= SURE_SCORE).sum()
    )
    if not (faces or item.faceless_is_empty):
        yield f"{item.name} shows no face, so it gives no episode; if nobody is in it, add it with --nobody"
    elif clip and not shots_of(library, item):
        yield f"{item.name} gives no episode, as the detector is never sure who is there for {SHORTEST_S:g} s"
    elif clip and item.split not in ("train", chosen):
        yield f"{item.name} is in {item.split}; to train on it, add it again with --split train"


def add_footage(
    pictures: Path,
    folder: Path,
    detector: Path | None = None,
    progress: Progress = unwatched,
    split: Split | None = None,
    nobody: bool | None = None,
    topic: str = TOPIC,
) -> Imported:
    """Import a photo, a video, a bag or a folder of them. docs/footage.md explains the options."""
    files, alone = _files(pictures, folder), pictures.is_file()
    nearby = pictures.parent.iterdir() if alone else files.values()
    lists = [path for path in nearby if path.name.lower() == given_faces.FILE_NAME]
    files = {name: path for name, path in files.items() if path not in lists}
    if not files:
        raise InputError(f"{pictures} holds no photos or videos")
    if detector and not detector.is_file():
        raise InputError(f"the detector {detector} is not a file; name a YuNet model, as FILE.onnx")
    given, imported = given_faces.read_given_faces(lists), Imported()
    photos = {given_faces.key(path) for path in files.values() if not _is_video(path)}
    for stray in [] if alone else sorted(given.keys() - photos):
        imported.remarks.append(f"faces.json names {Path(stray).name}, which is not among the photos")

    labeller, library, first_names = Labeller(detector), FootageLibrary(folder, ()), dict[str, str]()
    # Import files that need no detector first, so that they are kept if the model cannot be downloaded.
    queue = sorted(files.items(), key=lambda file: given_faces.key(file[1]) not in given)
    with _editing(folder) as items:
        for name, path in progress(queue, len(queue)):
            try:
                digest, boxes = _digest(path), given.get(given_faces.key(path))
                if digest in first_names:
                    raise Unusable(f"a copy of {first_names[digest]}")
                whole = digest in items and all(map(Path.exists, library.paths(items[digest])))
                if whole and (boxes is None or _is_video(path)):
                    item = items[digest]
                elif _is_video(path):
                    video = (
                        BagVideo(path, topic, imported.remarks.append) if _is_bag(path) else PhoneVideo(path)
                    )
                    item = _add_clip(video, name, digest, labeller, folder / MEDIA)
                else:
                    item = _add_still(path, name, digest, boxes, labeller, folder / MEDIA)
                items[digest] = item = _with_split(item, items, split, nobody)
                if isinstance(item, Clip):
                    _save(folder, items)  # Save now: a clip takes minutes, and the import may be killed.
            except Unusable as reason:
                imported.skipped[name] = str(reason)
            else:
                first_names[digest] = name
                (imported.known if whole else imported.added).append(name)
                imported.remarks += [] if whole else _remarks(library, item, split)
    return imported
