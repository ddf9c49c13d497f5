"""Filling a store with a version's objects, and replacing damaged ones."""

import hashlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ocelot.tasks.versioning.objects import ObjectStore, has_md5
from ocelot_data.atomic import write_text


class Verified:
    """Remembers the stamps of verified objects, so that an object is read again only after it changes."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier = set(path.read_text("utf-8", "replace").split()) if path.exists() else set()
        self._now: set[str] = set()

    def ensure(self, store: ObjectStore, md5: str, put: Callable[[str], object]) -> bool:
        """Call `put` if the object is missing or damaged, and return whether it was."""
        stamp = store.stamp(md5)
        sound = stamp and (stamp == md5 or _key(stamp) in self._earlier or store.is_sound(md5))
        if not sound:
            put(md5)
            stamp = store.stamp(md5)
        self._now.add(_key(stamp))
        return not sound

    def save(self) -> None:
        write_text(self._path, "\n".join(self._now))


def _key(stamp: str | None) -> str:
    return hashlib.sha256(repr(stamp).encode()).hexdigest()[:32]


def count(work: Callable[[str], bool], md5s: Iterable[str], threads: int) -> int:
    """Run `work` on each distinct md5 in threads, and count the true results."""
    pool = ThreadPoolExecutor(threads)
    try:
        return sum(pool.map(work, dict.fromkeys(md5s)))
    finally:
        pool.shutdown(cancel_futures=True)


def file_has_md5(path: Path, md5: str) -> bool:
    with path.open("rb") as file:
        return has_md5(file, md5)
