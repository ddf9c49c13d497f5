"""The DVC remote that a run pushes to."""

from contextlib import AbstractContextManager
from pathlib import Path
from urllib.parse import urlsplit

from ocelot.tasks.versioning.objects import CloudStore, Listing
from ocelot.tasks.versioning.repository import Repository
from ocelot.tasks.versioning.transfer import Verified, count
from ocelot_data.errors import InputError

_CLOUD_THREADS = 16


class Remote:
    def __init__(self, repository: Repository, name: str, workers: int) -> None:
        """An empty `name` selects the default remote."""
        self._repository = repository
        self.name = name or repository.config["core"].get("remote")
        if not self.name:
            raise InputError(
                "DVC has no default remote; name one with --remote, or run `dvc remote default NAME`"
            )
        if not (options := repository.config["remote"].get(self.name.lower())):
            raise InputError(f"DVC has no remote `{self.name}`; add it with `dvc remote add {self.name} URL`")
        self.url = repository.redacted(str(options["url"]))
        with self._explained("cannot open"):
            self.store = repository.remote(self.name)
        self.threads = options.get("jobs") or (
            _CLOUD_THREADS if isinstance(self.store, CloudStore) else workers
        )

    def _explained(self, fault: str) -> AbstractContextManager[None]:
        extra = {"s3": "s3", "gs": "gcs"}.get(urlsplit(self.url).scheme)
        install = f" and that Ocelot's `{extra}` extra is installed" if extra else ""
        return self._repository.explained(
            f"{fault} the DVC remote {self.url}", f"check it{install}, or use --no-push"
        )

    def require_writable(self) -> None:
        with self._explained("cannot write to"):
            self.store.probe()

    def push(self, folder: Path, listing: Listing, verified: Verified) -> int:
        """Send a recorded version from the cache. Returns how many objects were missing or damaged."""
        cache = self._repository.cache

        def send(md5: str) -> bool:
            return verified.ensure(self.store, md5, lambda md5: self.store.put(md5, cache.path(md5)))

        with self._repository.explained(
            f"the push to {self.url} failed", "the dataset is kept; run this again to push it"
        ):
            if self.store.keeps_names:
                return self._repository.push(folder, self.name)
            # Push the listing last, because DVC takes it as proof that all its files are present.
            return count(send, listing.files.values(), self.threads) + send(listing.md5)
