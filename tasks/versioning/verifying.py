"""Verifying a pushed version by reading it back, and repairing it."""

from dataclasses import dataclass
from pathlib import Path

from ocelot.tasks.versioning.objects import FolderStore, Listing, ObjectStore
from ocelot.tasks.versioning.project import find_root
from ocelot.tasks.versioning.remote import Remote
from ocelot.tasks.versioning.repository import Repository
from ocelot.tasks.versioning.transfer import count, file_has_md5
from ocelot_data.errors import InputError
from ocelot_data.parallel import cores


@dataclass(frozen=True)
class Audit:
    remote: str
    files: int
    mended: int
    lost: list[str]
    """Files that are missing or damaged on the remote, and have no intact local copy."""


def verify(folder: Path, remote_name: str = "") -> Audit:
    """Read every object of the folder's recorded version, in the cache and on the remote."""
    folder = folder.resolve()
    root = find_root(folder.parent)
    repository = Repository(root) if root and (root / ".dvc").is_dir() else None
    output = repository.output_at(folder) if repository else None
    if not (repository and output and output.md5.endswith(".dir")):
        raise InputError(f"DVC has no version of {folder}; name a folder that was collected or added")
    remote, cache = Remote(repository, remote_name or output.remote, cores()), repository.cache
    if remote.store.keeps_names:
        raise InputError(f"{remote.url} uses cloud versioning; check it with `dvc status --cloud`")
    with repository.explained(f"cannot verify {remote.url}", "mend that and run this again"):
        listing = cache.listing(output.md5) or remote.store.listing(output.md5)
        if not listing and folder.is_dir():
            listing = repository.listing(folder, cores())
        if not listing or listing.md5 != output.md5:
            return Audit(remote.url, 0, 0, ["the list of the version's files"])
        mended, lost = _mend(folder, listing, cache, remote.store, remote.threads)
    return Audit(remote.url, len(listing.files), mended, lost)


def _mend(
    folder: Path, listing: Listing, cache: FolderStore, remote: ObjectStore, threads: int
) -> tuple[int, list[str]]:
    """A damaged object is replaced from the cache, or else from the working file."""
    names, lost = {md5: name for name, md5 in listing.files.items()}, []

    def mend(md5: str) -> bool:
        cached, pushed = cache.is_sound(md5), remote.is_sound(md5)
        damaged_in_cache = not cached and cache.stamp(md5) is not None
        if pushed and not damaged_in_cache:
            return False
        source = cache.path(md5) if cached else folder / names[md5]
        if cached or (source.is_file() and file_has_md5(source, md5)):
            if damaged_in_cache:
                cache.put(md5, source)
            if not pushed:
                remote.put(md5, source)
        elif pushed:
            cache.path(md5).unlink()  # `dvc pull` fetches it again.
        else:
            lost.append(names[md5])
            return False
        return True

    mended = count(mend, names, threads)
    if not cache.is_sound(listing.md5):
        cache.put_listing(listing)
    if not lost and not remote.is_sound(listing.md5):
        remote.put(listing.md5, cache.path(listing.md5))
        mended += 1
    return mended, sorted(lost)
