"""Downloads a pinned set of public portraits."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import httpx

from ocelot_data.atomic import new_folder
from ocelot_data.errors import InputError

_MAX_FILE_BYTES = 1_000_000


@dataclass(frozen=True)
class Collection:
    url: str
    files: tuple[str, ...]
    checksum: str
    """SHA-256 of what `sha256sum` prints for the files, in this order."""

    def is_in(self, folder: Path) -> bool:
        if not all((folder / name).is_file() for name in self.files):
            return False
        lines = (
            f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in self.files
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest() == self.checksum


PORTRAITS = Collection(
    url="https://raw.githubusercontent.com/faker-js/assets-person-portrait/63aef57b5a839aebe3ad913ec7c76469aabbb6c5",
    files=tuple(f"{group}/256/{number}.jpg" for group in ("female", "male") for number in range(100)),
    checksum="13a595afab38d4b5c17b251ef80654b6923bea340143b72184eacd8c69fde662",
)


def _download(client: httpx.Client, name: str, folder: Path) -> None:
    data = bytearray()
    with client.stream("GET", name) as response:
        if not response.is_success:
            raise InputError(
                f"{response.url} answered {response.status_code}; try again, or name a mirror with --url"
            )
        for chunk in response.iter_bytes():
            data += chunk
            if len(data) > _MAX_FILE_BYTES:
                raise InputError(f"{response.url} is far larger than a portrait; check --url")
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(data)


def fetch(folder: Path, url: str | None = None, collection: Collection = PORTRAITS) -> bool:
    """Makes `folder`, whole and checked or not at all. Returns False if it already holds the collection."""
    url = url or collection.url
    try:
        if collection.is_in(folder):
            return False
        session = httpx.Client(base_url=url, timeout=30, follow_redirects=True)
        with new_folder(folder) as draft, session as client:
            with ThreadPoolExecutor(8) as pool:
                list(pool.map(lambda name: _download(client, name, draft), collection.files))
            if not collection.is_in(draft):
                raise InputError(
                    f"the files at {url} do not match the pinned checksum, so none was kept; check --url"
                )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(
            f"cannot download from {url} ({error}); try again, or name a mirror with --url"
        ) from error
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    return True
