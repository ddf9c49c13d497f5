"""A footage library: a folder of upright stills and clips, and the `footage.json` that describes them."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import av
import numpy as np
from PIL import Image
from pydantic import Field, ValidationError

from ocelot.robot.config.model import Model
from ocelot.simulation.following.assets.library import Split
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError

MANIFEST, MEDIA = "footage.json", "media"
VERSION = 2
Box = tuple[float, float, float, float]
"""x0, y0, x1, y1 in pixels, from the picture's top left corner."""


class _BaseItem(Model):
    id: str = Field(pattern="^[0-9a-f]{32}$")
    """A digest of the file that was imported."""
    name: str
    """That file's path, relative to the imported folder."""
    size: tuple[int, int]
    labelled_by: Literal["faces.json", "yunet"]
    split: Split = "train"
    """Assigned on import, so that it does not change as the library grows."""
    faceless_is_empty: bool = False
    """Whether the user confirmed that no face means nobody. A detector misses people who face away."""


class Still(_BaseItem):
    kind: Literal["still"] = "still"
    faces: tuple[Box, ...]
    minor_faces: tuple[Box, ...] = ()
    """Small faces in the background, which are never the target."""

    @property
    def files(self) -> tuple[str, ...]:
        return (f"{self.id}.png",)


class Clip(_BaseItem):
    kind: Literal["clip"] = "clip"
    rate_hz: int = Field(ge=1)
    frames: int = Field(ge=1)

    @property
    def files(self) -> tuple[str, ...]:
        return f"{self.id}.mp4", f"{self.id}.npz"


Item = Still | Clip


class FootageManifest(Model):
    version: int = VERSION
    labels: Literal["model-labelled"] = "model-labelled"
    items: tuple[Annotated[Item, Field(discriminator="kind")], ...]


@dataclass(frozen=True)
class Sightings:
    """The raw detections of a clip, including doubtful ones. The `tracks` module interprets them."""

    faces: np.ndarray
    """(N, 6): the frame's number, a box and the detector's score, in the order of the frames."""
    change: np.ndarray
    """For each frame, the share of the picture that has changed in the last half second."""
    change_at_rim: np.ndarray
    """The part of that share which is near the picture's edges."""


@dataclass(frozen=True)
class FootageLibrary:
    folder: Path
    items: tuple[Item, ...]

    @classmethod
    def open(cls, folder: Path) -> "FootageLibrary":
        path = folder / MANIFEST
        try:
            stored = json.loads(path.read_bytes())
            if isinstance(stored, dict) and stored.get("version", VERSION) != VERSION:
                raise InputError(
                    f"{folder} is a footage library of version {stored['version']}, and this Ocelot reads "
                    f"version {VERSION}; upgrade it, or import the pictures into a new library"
                )
            return cls(folder, FootageManifest.model_validate(stored).items)
        except OSError as error:
            raise InputError(
                f"{folder} is not a footage library ({MANIFEST}: {error.strerror}); "
                "make one with `ocelot footage add PICTURES LIBRARY`"
            ) from error
        except (json.JSONDecodeError, UnicodeError, ValidationError) as error:
            raise InputError(f"{path} is damaged; delete it and import the pictures again") from error

    def paths(self, item: Item) -> list[Path]:
        return [self.folder / MEDIA / file for file in item.files]

    def pictures(self, item: Item, numbers: Iterable[int]) -> Iterator[np.ndarray]:
        """Yield the RGB frames with these numbers, which must not decrease.

        A still repeats for every number.
        """
        path = self.paths(item)[0]
        try:
            if isinstance(item, Clip):
                yield from _clip_frames(path, item.rate_hz, numbers)
            else:
                with Image.open(path) as file:
                    picture = np.asarray(file)
                yield from (picture for _ in numbers)
        except Exception as error:  # Decoders can raise anything.
            raise _damaged(path, item) from error

    def sightings(self, clip: Clip) -> Sightings:
        path = self.paths(clip)[1]
        try:
            with np.load(path) as arrays:
                return Sightings(**arrays)
        except Exception as error:  # NumPy and zipfile raise many exception types.
            raise _damaged(path, clip) from error

    def digest(self) -> str:
        """A checksum of everything in the library that can affect an episode, so not of file names."""
        digest = hashlib.sha256()
        for item in sorted(self.items, key=lambda item: item.id):
            digest.update(item.model_dump_json(exclude={"name"}).encode())
            if isinstance(item, Clip):
                digest.update(self.sightings(item).faces.tobytes())
        return digest.hexdigest()[:32]

    def require_whole(self) -> None:
        for item in self.items:
            if not (path := self.paths(item)[0]).is_file():
                raise _damaged(path, item)

    def holdings(self) -> str:
        people = [len(item.faces) for item in self.items if isinstance(item, Still)]
        clips_s = [item.frames / item.rate_hz for item in self.items if isinstance(item, Clip)]
        one, nobody, splits = people.count(1), people.count(0), Counter(str(i.split) for i in self.items)
        return (
            f"stills: {one} with one person, {len(people) - one - nobody} with several, "
            f"{nobody} with nobody; clips: {len(clips_s)}, {sum(clips_s):.0f} s in all; model-labelled\n"
            + ", ".join(f"{splits[split]} in {split}" for split in SPLITS)
        )


def _damaged(path: Path, item: Item) -> InputError:
    return InputError(f"{path} is missing or damaged; delete it if it is there, and add {item.name} again")


def _clip_frames(path: Path, rate_hz: int, numbers: Iterable[int]) -> Iterator[np.ndarray]:
    with av.open(str(path)) as container:
        frames, reached = container.decode(video=0), -1
        for number in numbers:
            if reached < 0:
                container.seek(int(number * av.time_base // rate_hz))
            if reached < number:
                frame = next(frame for frame in frames if round((frame.time or 0) * rate_hz) >= number)
                picture, reached = frame.to_ndarray(format="rgb24"), number
            yield picture
