"""Adds a folder of photos to a library. The change is atomic: it happens when the manifest is replaced."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from ocelot.robot.policies.yunet_model import detector_file
from ocelot.simulation.following.assets.importer.attributes import Facts, Sheet, read_sheet
from ocelot.simulation.following.assets.importer.finding import WALL_SEARCH_PX, FaceFinder, HaarFinder
from ocelot.simulation.following.assets.importer.folders import editing, files_under, held, publish
from ocelot.simulation.following.assets.importer.matting import cut_out_person
from ocelot.simulation.following.assets.importer.photos import Unusable, flatten, photo_digest, read_photo
from ocelot.simulation.following.assets.importer.sheets import choose_sheet, is_sheet, plain_heading
from ocelot.simulation.following.assets.importer.splitting import identify, place
from ocelot.simulation.following.assets.importer.yunet_finding import YuNetFinder
from ocelot.simulation.following.assets.library import MANIFEST, Asset, names_of_people
from ocelot.simulation.following.assets.lookalikes import Lookalikes, likeness_notes
from ocelot.simulation.following.assets.phrases import check_names, meaning
from ocelot.simulation.following.assets.pictures import store
from ocelot_data.errors import InputError
from ocelot_data.parallel import cores
from ocelot_data.progress import Progress, unwatched

PhotoKind = Literal["face", "background"]

SMALLEST_FACE_PX = 40
WALL_PX = (1024, 384)


@dataclass(frozen=True)
class Outcome:
    added: list[Asset]
    known: list[str]
    """Photos that an earlier import added."""
    skipped: dict[str, str]
    """The reason for each file that was left out."""
    unmatched: list[str]
    """Names in the sheet that fit no photo."""
    assets: list[Asset]
    """The whole library."""
    guessed_western: bool
    """Whether the sheet's encoding was guessed to be Windows-1252."""
    moved: list[Asset]
    """Earlier assets to which the sheet has given another split."""


def face_finder(detector: str | None) -> FaceFinder:
    return HaarFinder() if detector is None else YuNetFinder(detector_file(detector))


def _face(
    rgba: np.ndarray, rgb: np.ndarray, hat: bool, finder: FaceFinder
) -> tuple[np.ndarray, tuple[float, ...]]:
    sure = finder.faces(rgb)
    boxes = list(sure)
    if not any(sure.values()):
        raise Unusable("no face that looks towards the camera")
    if len(boxes) > 1:
        raise Unusable(f"{len(boxes)} faces; crop it to one")
    x0, y0, x1, y1 = boxes[0]
    if y1 - y0 < SMALLEST_FACE_PX:
        raise Unusable(f"the face is under {SMALLEST_FACE_PX} pixels high")
    if max(-x0, -y0, x1 - rgb.shape[1], y1 - rgb.shape[0]) > 0.1 * (y1 - y0):
        raise Unusable("the photo's edge cuts the face")
    return cut_out_person(rgba, boxes[0], hat)


def _at_height(rgb: np.ndarray, height: int) -> np.ndarray:
    """The photo at this height, cut to its middle if it is wider than a wall."""
    width, widest = round(rgb.shape[1] * height / rgb.shape[0]), height * WALL_PX[0] // WALL_PX[1]
    method = cv2.INTER_AREA if rgb.shape[0] > height else cv2.INTER_CUBIC
    scaled = cv2.resize(rgb, (width, height), interpolation=method)
    return scaled[:, max(0, width - widest) // 2 :][:, :widest]


def _wall(rgb: np.ndarray, finder: FaceFinder) -> np.ndarray:
    if min(rgb.shape[:2]) < WALL_PX[1] / 3:
        raise Unusable(f"under {WALL_PX[1] // 3} pixels on a side")
    wall = _at_height(rgb, WALL_PX[1])
    if wall.std(axis=(0, 1)).max() < 5:
        raise Unusable("so plain that its frames would be blank")
    if any(finder.suspects(_at_height(rgb, WALL_SEARCH_PX))):
        raise Unusable("it seems to show a face, which no label would account for")
    return wall


def _prepare(
    photo: Path,
    name: str,
    kind: PhotoKind,
    hat: bool,
    known: dict[object, Asset],
    drafts: Path,
    finder: FaceFinder,
) -> Asset | str:
    """Return the photo's asset, reusing an earlier import if possible, or the reason for skipping it."""
    try:
        digest = photo_digest(photo)
        if digest in known and (not hat or known[digest].notes.get("cut") == "round a hat"):
            return known[digest]
        rgba = read_photo(photo)
        rgb = flatten(rgba)
        picture, box = _face(rgba, rgb, hat, finder) if kind == "face" else (_wall(rgb, finder), None)
    except Unusable as reason:
        return str(reason)
    except Exception as error:  # Decoders can raise anything, and one photo must not end the import.
        return f"cannot be used ({type(error).__name__}: {' '.join(str(error).split())[:200]})"
    notes = {"photo": name, "digest": digest, "pixels": rgb.size // 3, **likeness_notes(rgb, picture, box)}
    return store(
        drafts, kind, "train", picture, box=box, notes=notes | ({"cut": "round a hat"} if hat else {})
    )


def _files(photos: Path, library: Path) -> dict[str, Path]:
    if not photos.is_dir():
        raise InputError(f"{photos} is not a folder; name the folder that holds the photos")
    if (photos / MANIFEST).exists() or photos.resolve() == library.resolve():
        raise InputError(f"{photos} cannot be both photos and a library; the order is PHOTOS LIBRARY")
    return files_under(photos, library)


def _facts_of(photos: list[str], sheet: Sheet) -> Facts:
    """What the sheet says of one photo, under any of its names."""
    facts = Facts()
    for said in (sheet.facts[photo] for photo in photos if photo in sheet.facts):
        facts.learn(said.attributes.items(), said.person, " and ".join(photos))
        facts.note(said.details.items(), " and ".join(photos))
    return facts


def _with_attributes(asset: Asset, facts: Facts) -> Asset:
    """Apply the sheet's attributes to an asset. They override those of earlier imports."""
    # An older library may hold a heading as it was typed, such as "has_hat".
    earlier = {
        key: has
        for key, has in asset.attributes.items()
        if meaning(plain_heading(key))[0] not in facts.attributes
    }
    attributes = {key: has for key, has in sorted((earlier | facts.attributes).items()) if has is not None}
    notes = asset.notes | ({"person": facts.person} if facts.person else {})
    return asset.model_copy(update={"attributes": attributes, "notes": notes})


def _merge(
    library: Path, old: Sequence[Asset], made: dict[str, Asset | str], sheet: Sheet, strangers: bool
) -> Outcome:
    seen, assets = Lookalikes(), {asset.id: asset for asset in old}
    for asset in old:
        seen.add(asset, library)
    by_photo = {(asset.kind, asset.notes.get("digest")): asset.id for asset in old}
    skipped = {name: reason for name, reason in made.items() if isinstance(reason, str)}
    usable = {name: asset for name, asset in made.items() if isinstance(asset, Asset)}
    known = []
    names_of: dict[str, list[str]] = defaultdict(list)
    # Of several copies, one that the sheet describes is kept, or else the largest.
    for name in sorted(
        usable, key=lambda name: (name not in sheet.facts, -float(usable[name].notes["pixels"]))
    ):
        asset = usable[name]
        key = asset.id if asset.id in assets else by_photo.get((asset.kind, asset.notes["digest"]))
        key = key or seen.find(asset)
        if key is None:
            key, assets[asset.id] = asset.id, asset
            seen.add(asset)
        elif assets[key].notes.get("digest") != asset.notes["digest"]:
            # Do not copy a near-duplicate's attributes: it may be the next shot, with the hat taken off.
            skipped[name] = f"a copy of {assets[key].notes.get('photo', key)}"
            continue
        elif names_of[key]:
            skipped[name] = f"a copy of {names_of[key][0]}"
        else:
            known.append(name)
            earlier = assets[key]  # The photo may have been cut out again.
            carried = {
                "split": earlier.split,
                "name": earlier.name,
                "weight": earlier.weight,
                "attributes": earlier.attributes,
                "notes": earlier.notes | asset.notes,
            }
            assets[key] = asset.model_copy(update=carried)
        names_of[key].append(name)
    said = {assets[key].id: _facts_of(names, sheet) for key, names in names_of.items() if names}
    said = {key: facts for key, facts in said.items() if facts != Facts()}
    described = identify(
        [_with_attributes(each, said.get(each.id, Facts())) for each in assets.values()], said
    )
    if strangers:
        here = {assets[key].id for key in names_of}
        described = [a.model_copy(update={"name": a.name or ""}) if a.id in here else a for a in described]
    placed = place(described[: len(old)], described[len(old) :], said)
    check_names(names_of_people(placed).values(), "the sheet")
    moved = [now for was, now in zip(old, placed, strict=False) if was.split != now.split]
    left_out = dict(sorted(skipped.items()))
    return Outcome(placed[len(old) :], known, left_out, sheet.unmatched, placed, sheet.guessed_western, moved)


def add_photos(
    photos: Path,
    library: Path,
    kind: PhotoKind = "face",
    sheet_file: Path | None = None,
    progress: Progress = unwatched,
    detector: str | None = None,
    strangers: bool = False,
) -> Outcome:
    """Faces take their attributes from `sheet_file`, or else from the sheet among the photos.

    `detector` is `yunet` or YuNet's file. Without one, the Haar cascades find the faces.
    `strangers` says that a photo which the sheet does not name shows none of the named people.
    """
    files = _files(photos, library)
    sheets = [name for name, path in files.items() if is_sheet(path)]
    if kind == "face":
        sheet_file = sheet_file or choose_sheet(photos, sheets)
    elif sheet_file or strangers:
        flag = "--attributes" if sheet_file else "--strangers"
        raise InputError(f"backgrounds have no attributes; leave out {flag}")
    read = sheet_file.resolve() if sheet_file else None
    why_unread = f"a sheet, not read as --attributes names {sheet_file}" if read else "a sheet, not a photo"
    unread = {name: why_unread for name in sheets if files[name].resolve() != read}
    files = {name: path for name, path in files.items() if name not in sheets and path != read}
    if not files:
        raise InputError(f"{photos} holds no photos")
    sheet = read_sheet(sheet_file, photos, files) if sheet_file else Sheet({}, [])
    hats = {name for name, facts in sheet.facts.items() if facts.hat}
    finder = face_finder(detector)
    with editing(library) as drafts:
        old = held(library)
        # A picture that has gone from the library is made again.
        whole = [asset for asset in old if asset.kind == kind and (library / asset.file).exists()]
        known: dict[object, Asset] = {asset.notes.get("digest"): asset for asset in whole}
        pool = ThreadPoolExecutor(min(8, cores()))
        try:
            results = pool.map(
                lambda name: _prepare(files[name], name, kind, name in hats, known, drafts, finder), files
            )
            made = dict(zip(files, progress(results, len(files)), strict=True))
        finally:
            pool.shutdown(cancel_futures=True)
        outcome = _merge(library, old, made | unread, sheet, strangers)
        publish(library, drafts, outcome.assets)
    return outcome
