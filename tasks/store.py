"""The DVC repository and remote that a dataset is versioned in."""

import logging
import os
import re
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

from dvc.exceptions import NotDvcRepoError
from dvc.repo import Repo

from ocelot_data.errors import InputError

DEFAULT_REMOTE = "~/.local/share/ocelot/store"
"""Outside every checkout, so that each clone on the machine finds it."""
_SECRET_NAME = re.compile("secret|token|password|credential|key|connection_string", re.IGNORECASE)


class Store:
    """Opens the repository that holds `dataset`. `notes` says what had to be set up."""

    def __init__(self, dataset: Path, remote: str = "") -> None:
        logging.getLogger("dvc").setLevel(logging.CRITICAL + 1)
        self.notes: list[str] = []
        self._secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
        with self.explained("DVC cannot open the repository", "mend it, or use --no-push"):
            try:
                self.repo = Repo(str(dataset.parent), _wait_for_lock=True)
            except NotDvcRepoError:
                self.repo = self._initialise(dataset.parent)
            self.remote = remote or self.repo.config["core"].get("remote") or self._add_default_remote()
        remotes = self.repo.config["remote"]
        if self.remote.lower() not in remotes:
            raise InputError(
                f"DVC has no remote `{self.remote}`; add it with `dvc remote add {self.remote} URL`"
            )
        options = remotes[self.remote.lower()]
        self._secrets += [str(value) for name, value in options.items() if _SECRET_NAME.search(name)]
        self.url = str(options["url"])
        self.root = Path(self.repo.root_dir)

    def _initialise(self, folder: Path) -> Repo:
        found = subprocess.run(
            ["git", "rev-parse", "--show-toplevel"], cwd=folder, capture_output=True, text=True
        )
        root = Path(found.stdout.strip()) if found.returncode == 0 else None
        # A folder elsewhere, such as a data disk, is not ours to turn into a Git repository.
        if root is None and folder.is_relative_to(Path.cwd()) and Path.cwd() not in (Path.home(), Path("/")):
            root = Path.cwd()
            subprocess.run(["git", "init", "--quiet"], check=True, capture_output=True)
            self.notes.append(f"Made a Git repository in {root}.")
        repo = Repo.init(str(root or folder), no_scm=root is None)
        with repo.config.edit() as config:
            config["core"] |= {"analytics": False, "check_update": False} | (
                {"autostage": True} if root else {}
            )
            config["cache"]["type"] = "hardlink,copy"
        self.notes.append(f"Set up DVC in {root or folder}.")
        return Repo(repo.root_dir, _wait_for_lock=True)

    def _add_default_remote(self) -> str:
        if self.repo.config["remote"]:
            raise InputError(
                "DVC has no default remote; name one with --remote, or run `dvc remote default NAME`"
            )
        with self.repo.config.edit() as config:
            config["remote"]["local"] = {"url": DEFAULT_REMOTE}
            config["core"]["remote"] = "local"
        self.repo.scm.add([self.repo.config.files["repo"]])
        self.notes.append(f"Added the DVC remote `local` at {DEFAULT_REMOTE}.")
        return "local"

    def redacted(self, text: str) -> str:
        for secret in sorted((s for s in self._secrets if len(s) >= 6), key=len, reverse=True):
            text = text.replace(secret, "***")
        return re.sub(r"(?<=://)[^/\s]*@|\?[^\s\"']*=[^\s\"']*", "", text)

    @contextmanager
    def explained(self, what: str, way_out: str) -> Iterator[None]:
        """Any failure becomes one line. Its cause is dropped, as a traceback could quote a credential."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Every kind of remote raises its own client's errors.
            cause = " ".join(f"{error}: {error.__cause__}".removesuffix(": None").split())
            raise InputError(self.redacted(f"{what} ({cause or type(error).__name__}); {way_out}")) from None

    def require_remote(self) -> None:
        """Write to the remote, since being able to read it proves little."""
        extra = {"s3": "s3", "gs": "gcs"}.get(urlsplit(self.url).scheme)
        install = f" and that Ocelot's `{extra}` extra is installed" if extra else ""
        with self.explained(
            f"cannot write to the DVC remote {self.url}", f"check it{install}, or use --no-push"
        ):
            remote = self.repo.cloud.get_remote(self.remote)
            probe = remote.fs.join(remote.path, f"probe-{uuid.uuid4().hex}")
            if remote.fs.protocol == "local":
                remote.fs.makedirs(remote.path, exist_ok=True)
            remote.fs.fs.pipe_file(probe, b"")
            remote.fs.fs.rm_file(probe)

    def copies(self, dataset: Path) -> list[Path]:
        """The local folders that will hold a copy of every new episode."""
        cache = Path(self.repo.cache.local_cache_dir)
        device = next(path for path in (cache, *cache.parents) if path.exists()).stat().st_dev
        linked = {"hardlink", "symlink"} & {
            *self.repo.cache.local.cache_types
        } and device == dataset.parent.stat().st_dev
        return [cache] * (not linked) + [Path(self.url)] * (not urlsplit(self.url).scheme)
