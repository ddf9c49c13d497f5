"""Adding a folder to DVC's cache, checking that its files are the ones that passed the gates."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from ocelot.tasks.versioning.objects import Listing
from ocelot.tasks.versioning.repository import Repository
from ocelot.tasks.versioning.transfer import Verified, count, file_has_md5
from ocelot_data.atomic import atomically
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import INDEX, METADATA, Folder
from ocelot_data.episode.features import SPLITS
from ocelot_data.errors import InputError


def dataset_files(dataset: Folder, episodes: Iterable[str]) -> list[Path]:
    """The files that a version of the dataset must contain."""
    lists = map(dataset.split_list, SPLITS)
    return [dataset.root / INDEX, dataset.root / METADATA, *lists, *map(dataset.path, episodes)]


def left_out(path: Path) -> InputError:
    return InputError(f"DVC would leave {path} out of the version; remove its pattern from .dvcignore")


def cache_dataset(
    repository: Repository, dataset: Folder, entries: list[Entry], verified: Verified, threads: int
) -> Listing:
    """Cache a dataset. `entries` are the index rows that passed the gates."""
    checksums = {dataset.path(entry.episode): entry.sha256 for entry in entries}
    required = dataset_files(dataset, (entry.episode for entry in entries))
    return cache_folder(repository, dataset.root, required, checksums, verified, threads)


def cache_folder(
    repository: Repository,
    folder: Path,
    required: Iterable[Path],
    checksums: Mapping[Path, str],
    verified: Verified,
    threads: int,
) -> Listing:
    """Cache a folder. `checksums` has the SHA-256 of each immutable file, and only those may be linked."""
    listing, cache = repository.listing(folder, threads), repository.cache
    md5s = {folder / name: md5 for name, md5 in listing.files.items()}
    if missing := next((path for path in required if path not in md5s), None):
        raise left_out(missing)
    paths, links = {md5: path for path, md5 in md5s.items()}, repository.links_cache

    def put(md5: str) -> None:
        path = paths[md5]
        if not (_sha256(path) == checksums[path] if path in checksums else file_has_md5(path, md5)):
            raise InputError(f"{path} changed after it was checked; restore or delete it, and run this again")
        cache.put(md5, path, linked=links and path in checksums)

    count(lambda md5: verified.ensure(cache, md5, put), paths, threads)
    verified.ensure(cache, listing.md5, lambda _: cache.put_listing(listing))
    for path, md5 in md5s.items():
        if not (links and path in checksums) and path.samefile(cache.path(md5)):
            with atomically(path) as draft:
                shutil.copyfile(path, draft)
    return listing


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
