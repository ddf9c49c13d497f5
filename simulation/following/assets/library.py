"""An asset library: a folder of pictures and the `library.json` that describes them.

A card is an RGBA cut-out, such as a face or a prop, that the engines show on a flat rectangle.
"""

import hashlib
from collections.abc import Collection, Iterable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from ocelot.robot.commands import normalised
from ocelot.robot.config.model import Model
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError

MANIFEST, BUILTIN = "library.json", "builtin"
FURNITURE_PX_PER_M = 160
Kind = Literal["face", "background", "floor", "ceiling", "distractor", "furniture", "body", "room"]
Split = Literal["train", "val", "test"]


def plural(kind: Kind) -> str:
    return {"body": "bodies", "furniture": "furniture"}.get(kind, f"{kind}s")


def unwritten(default: Any, **limits: Any) -> Any:
    """A field omitted from JSON at its default, so that adding it changes no existing digest or file."""
    return Field(default=default, exclude_if=lambda value: value == default, **limits)


class Asset(Model):
    id: str
    """A digest of the picture's content: the same picture has the same id in every library."""
    kind: Kind
    file: str
    """Relative to the library's folder. RGB JPEG for a room or its surfaces, and otherwise RGBA PNG."""
    size: tuple[int, int]
    """Width and height in pixels."""
    split: Split
    """Assigned on import, so that it does not change with the seed or as the library grows."""
    box: tuple[float, float, float, float] | None = None
    """A face's box (x0, y0, x1, y1) in pixels: cheek to cheek, hairline to chin."""
    attributes: dict[str, bool] = Field(default_factory=dict)
    """A face's attributes, which commands can mention. A missing key means unknown, not false."""
    notes: dict[str, str | float] = Field(default_factory=dict)
    """Facts that no command uses, such as pose, skin tone or the source photo."""
    name: str | None = unwritten(None)
    """The person's name in commands. An empty string means nobody who is named; None means unknown."""
    weight: float = unwritten(1.0, gt=0)
    """How often this person is sampled, relative to the others in the same library."""
    shared: bool = unwritten(False)
    """Whether a room is used in every split, because it is the room where the robot will run."""

    @property
    def person(self) -> str:
        """A key that all photos with the same name share. An unnamed face has its own."""
        return f"named {normalised(self.name)}" if self.name else self.id

    @property
    def imported_face(self) -> bool:
        """Whether it may show a real person. Only the built-in faces have a `pose` note."""
        return self.kind == "face" and "pose" not in self.notes


class Manifest(Model):
    version: Literal[1] = 1
    assets: tuple[Asset, ...]


Holding = tuple[Asset, Path]
"""An asset, and its library's folder."""


def names_of_people(assets: Iterable[Asset]) -> dict[str, str]:
    """Map each named `Asset.person` to one spelling of the name, preferring a capitalised one."""
    spellings = {(asset.person, asset.name) for asset in assets if asset.name}
    return dict(sorted(dict(sorted(spellings, reverse=True)).items()))


@lru_cache(maxsize=20_000)
def _digest(path: Path, *stamp: int) -> str:
    """Return a file's SHA-256, cached because libraries are reopened. `stamp` invalidates the cache."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


class Library:
    """The assets of one or more folders. Their order follows their ids, not that of the folders."""

    def __init__(
        self, entries: Iterable[Holding], spare: Iterable[Holding] = (), builtin: Path | None = None
    ) -> None:
        """`spare` faces are unused until `borrowing` adds them.

        `builtin` is the built-in library's folder.
        """
        self._spare, self._builtin = list(spare), builtin
        ordered = sorted(entries, key=lambda entry: entry[0].id)
        self.assets = {asset.id: asset for asset, _ in ordered}
        self.folders = {asset.id: folder for asset, folder in ordered}
        self._pools: dict[tuple[str, str], list[Asset]] = {}
        for asset in self.assets.values():
            for split in SPLITS if asset.shared else [asset.split]:
                self._pools.setdefault((asset.kind, split), []).append(asset)

    def pool(self, kind: Kind, split: str) -> list[Asset]:
        return self._pools.get((kind, split), [])

    @property
    def holds_imported_faces(self) -> bool:
        return any(asset.imported_face for asset in self.assets.values())

    @cached_property
    def names(self) -> dict[str, str]:
        return names_of_people(self.assets.values())

    def name_of(self, face: Asset) -> str | None:
        """Return a face's name, with the meanings of `Asset.name`. A built-in face has the empty name."""
        return self.names.get(face.person, face.name) if face.name or face.imported_face else ""

    @cached_property
    def sources(self) -> dict[Path, str]:
        """Each folder's key in the `weights` setting."""
        folders = set(self.folders.values())
        return {folder: BUILTIN if folder == self._builtin else folder.resolve().name for folder in folders}

    def holdings(self) -> list[Holding]:
        return [(asset, self.folders[asset.id]) for asset in self.assets.values()]

    def borrowing(self, splits: Collection[str]) -> "Library":
        """Return this library plus the spare faces of the given splits."""
        lent = [entry for entry in self._spare if entry[0].split in splits and entry[0].id not in self.assets]
        return Library(self.holdings() + lent, builtin=self._builtin) if lent else self

    @cached_property
    def whole(self) -> "Library":
        """This library plus all spare faces, any of which a stored episode may use."""
        return self.borrowing(SPLITS)

    def path(self, asset_id: str) -> Path:
        return self.folders[asset_id] / self.assets[asset_id].file

    def require_unchanged(self) -> None:
        """Raise unless every file still matches its id, which is all that datasets record of it."""
        for asset_id in self.assets:
            path = self.path(asset_id)
            try:
                status = path.stat()
                if _digest(path, status.st_ino, status.st_size, status.st_ctime_ns).startswith(asset_id):
                    continue
                fault = "has changed since it was imported"
            except FileNotFoundError:
                fault = "is missing"
            except OSError as error:
                fault = f"cannot be read ({error.strerror})"
            raise InputError(f"the asset {path} {fault}; restore it, or delete it and import its photo again")

    @cached_property
    def digest(self) -> str:
        """A checksum of everything in the library that can affect an episode."""
        described = (asset.model_dump_json(exclude={"file", "notes"}) for asset in self.assets.values())
        return hashlib.sha256("".join(described).encode()).hexdigest()[:32]


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        return Manifest.model_validate_json(path.read_bytes())
    except OSError as error:
        raise InputError(
            f"{folder} is not an asset library ({MANIFEST}: {error.strerror}); "
            "make one with `ocelot assets add PHOTOS LIBRARY`"
        ) from error
    except ValidationError as error:
        raise InputError(
            f"{path} is damaged ({error.errors()[0]['msg']}); import the photos again"
        ) from error
