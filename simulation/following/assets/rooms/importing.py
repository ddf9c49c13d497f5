"""Adds one room to a library."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ocelot.robot.bags.tracking import TOPIC
from ocelot.robot.config.rig_settings import load_rig
from ocelot.robot.errors import RobotError
from ocelot.simulation.following.assets.importer.folders import editing, files_under, held, publish
from ocelot.simulation.following.assets.importer.importing import face_finder
from ocelot.simulation.following.assets.importer.photos import Unusable, flatten, read_photo
from ocelot.simulation.following.assets.library import Asset, Split
from ocelot.simulation.following.assets.pictures import store
from ocelot.simulation.following.assets.rooms import screening, sweeps
from ocelot.simulation.following.assets.rooms.filling import filled, span_deg, with_grain
from ocelot.simulation.following.assets.rooms.panoramas import read_panorama
from ocelot.simulation.following.assets.rooms.sphere import Coverage
from ocelot.simulation.following.footage.importer import videos
from ocelot_data.errors import InputError
from ocelot_data.progress import Progress, unwatched

NARROWEST_DEG = 90
Say = Callable[[str], object]


@dataclass(frozen=True)
class RoomOptions:
    fov_deg: float | None = None
    """The width of a phone's panorama."""
    split: Split | None = None
    """Without one, the room is in every split."""
    erase_faces: bool = False
    detector: str | None = None
    topic: str = TOPIC
    config: Path | None = None
    """The settings file that holds a bag's rig."""


def _photos(files: dict[str, Path], say: Say) -> Iterator[np.ndarray]:
    for name, path in files.items():
        try:
            yield flatten(read_photo(path, videos.LONGEST_SIDE_PX))
        except Unusable as reason:
            say(f"skipped {name}: {reason}")


def _read(source: Path, library: Path, options: RoomOptions, say: Say) -> tuple[Coverage, str, np.ndarray]:
    """Return the source's coverage, a description of its type, and a picture to identify it by."""
    files = files_under(source, library) if source.is_dir() else {source.name: source}
    suffixes = {path.suffix.lower() for path in files.values()}
    if not files:
        raise Unusable("it is empty")
    if len(files) == 1 and suffixes.isdisjoint((*videos.BAG_SUFFIXES, *videos.SUFFIXES)):
        (photo,) = files.values()
        return *read_panorama(photo, options.fov_deg), read_photo(photo, 256)
    if options.fov_deg:
        raise Unusable("--fov is for a single panorama, and a sweep gives its own angles; leave it out")
    if not suffixes.isdisjoint(videos.BAG_SUFFIXES):
        shots, how = sweeps.bag_shots(source, options.topic, load_rig(options.config), say), "a bag"
    elif len(files) == 1:
        shots, how = sweeps.stitched_shots(sweeps.video_pictures(*files.values()), say), "a video"
    else:
        shots, how = sweeps.stitched_shots(_photos(files, say), say), "photos"
    return sweeps.joined(shots), f"{how}, joined from {len(shots)} views", shots[0].rgb


def _picture(coverage: Coverage, options: RoomOptions, say: Say, progress: Progress) -> np.ndarray:
    if (across := span_deg(coverage.known)[0]) < NARROWEST_DEG - 1:
        raise Unusable(f"it covers {across:.0f}°, and a room needs {NARROWEST_DEG}°; turn further")
    if coverage.rgb[coverage.known][::16].std(axis=0).max() < 5:
        raise Unusable("so plain that its frames would be blank")
    faces = screening.suspects(coverage, face_finder(options.detector), progress)
    if faces and faces[0].sure and not options.erase_faces:
        bearing = math.degrees(math.atan2(faces[0].direction[1], faces[0].direction[0]))
        raise Unusable(
            f"it shows a face, {abs(bearing):.0f}° {'left' if bearing > 0 else 'right'} of its middle; "
            "take it again with nobody there, or add --erase-faces if that is only a picture"
        )
    if faces:
        say(f"painted out what may be a face, in {len(faces)} {'place' if len(faces) == 1 else 'places'}")
    return with_grain(filled(screening.without(coverage, faces)))


def add_room(
    source: Path, library: Path, options: RoomOptions, say: Say = print, progress: Progress = unwatched
) -> list[Asset]:
    """Returns the whole library. A room that was made of the same source is replaced."""
    if not source.exists():
        raise InputError(f"{source} does not exist; give a panorama, a video, a bag or a folder of photos")
    try:
        coverage, how, sample = _read(source, library, options, say)
        say("read as {}: {:.0f}° across and {:.0f}° high".format(how, *span_deg(coverage.known)))
        picture = _picture(coverage, options, say, progress)
    except Unusable as reason:
        raise InputError(f"{source} cannot be a room: {reason}") from reason
    except RobotError as error:
        raise InputError(str(error)) from error
    digest = hashlib.sha256(sample.tobytes()).hexdigest()[:32]
    with editing(library) as drafts:
        facts = {"shared": options.split is None, "notes": {"digest": digest}}
        room, others = store(drafts, "room", options.split or "train", picture, **facts), []
        for asset in held(library):
            if asset.id != room.id and (asset.kind, asset.notes.get("digest")) != ("room", digest):
                others.append(asset)
            elif asset != room:
                say("replaced the room that was made of it before")
        publish(library, drafts, assets := [*others, room])
    return assets
