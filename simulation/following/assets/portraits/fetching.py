"""Downloads a pinned set of public portraits."""

import gzip
import hashlib
import io
import tarfile
import time
import zlib
from dataclasses import dataclass
from pathlib import Path

import httpx

from ocelot_data.atomic import new_folder
from ocelot_data.errors import InputError

_MAX_ARCHIVE_BYTES = 200_000_000
"""Applies to both the compressed and the unpacked size."""
_MAX_FILE_BYTES = 1_000_000
_BUSY = (429, 502, 503, 504)
_TRIES = 3
_USUAL_WAIT_S, _LONGEST_WAIT_S = 5, 60
_MIRROR = "name a copy of the .tar.gz archive with --url"


@dataclass(frozen=True)
class Collection:
    url: str
    """The URL of a tar archive with the files. It may have a top-level folder and other files."""
    files: tuple[str, ...]
    checksum: str
    """SHA-256 of the output of `sha256sum` for the files, in this order.

    The archive's own checksum is not used, because GitHub may compress the same files differently.
    """

    def is_in(self, folder: Path) -> bool:
        if not all((folder / name).is_file() for name in self.files):
            return False
        lines = (
            f"{hashlib.sha256((folder / name).read_bytes()).hexdigest()}  {name}\n" for name in self.files
        )
        return hashlib.sha256("".join(lines).encode()).hexdigest() == self.checksum


PORTRAITS = Collection(
    url="https://github.com/faker-js/assets-person-portrait/archive/63aef57b5a839aebe3ad913ec7c76469aabbb6c5.tar.gz",
    files=tuple(f"{group}/256/{number}.jpg" for group in ("female", "male") for number in range(100)),
    checksum="13a595afab38d4b5c17b251ef80654b6923bea340143b72184eacd8c69fde662",
)


def _body(response: httpx.Response, url: str) -> io.BytesIO:
    body = io.BytesIO()
    for chunk in response.iter_bytes():
        body.write(chunk)
        if body.tell() > _MAX_ARCHIVE_BYTES:
            raise InputError(f"{url} is far larger than the portraits; check --url")
    body.seek(0)
    return body


def _download(url: str) -> io.BytesIO:
    """Download `url`. If the server is busy, retry after its Retry-After delay, unless that is long."""
    for tries in range(1, _TRIES + 1):
        with httpx.stream("GET", url, timeout=60, follow_redirects=True) as response:
            if response.is_success:
                return _body(response, url)
        if response.status_code not in _BUSY:
            raise InputError(f"{url} answered {response.status_code}; try again, or {_MIRROR}")
        asked = response.headers.get("Retry-After", "")
        wait_s = int(asked) if asked.isdecimal() else _USUAL_WAIT_S * tries
        if wait_s > _LONGEST_WAIT_S or tries == _TRIES:
            break
        time.sleep(wait_s)
    raise InputError(
        f"{url} answered {response.status_code}, as it is busy; "
        f"try again in {wait_s // 60 + 1} min, or {_MIRROR}"
    )


def _unpack(body: io.BytesIO, url: str, files: tuple[str, ...], folder: Path) -> None:
    """Extract only regular files that are listed in `files`, so the archive cannot choose a path."""
    with tarfile.open(fileobj=body) as archive:
        for member in archive:
            if member.offset_data + member.size > _MAX_ARCHIVE_BYTES:
                raise InputError(f"{url} is far larger than the portraits; check --url")
            name = member.name if member.name in files else member.name.partition("/")[2]
            wanted = name in files and member.isfile() and member.size <= _MAX_FILE_BYTES
            if wanted and (content := archive.extractfile(member)):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(content.read())


def fetch(folder: Path, url: str | None = None, collection: Collection = PORTRAITS) -> bool:
    """Download and verify the collection, then create `folder` atomically. False if it is already there."""
    url = url or collection.url
    try:
        if collection.is_in(folder):
            return False
        with new_folder(folder) as draft:
            _unpack(_download(url), url, collection.files, draft)
            if not collection.is_in(draft):
                raise InputError(
                    f"the files in {url} do not match the pinned checksum, so none was kept; check --url"
                )
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise InputError(f"cannot download {url} ({error}); try again, or {_MIRROR}") from error
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{url} is not a whole tar archive; try again, or {_MIRROR}") from error
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}") from error
    return True
