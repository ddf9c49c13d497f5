"""A DVC repository.

`Repo.init`, `add`, `commit`, `push` and `config` are DVC's commands as Python calls. Four calls are
private, and are why pyproject.toml holds DVC to one minor version: `index.outs`, `dvcignore`,
`cloud.get_remote` and `build`.
"""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from dvc.exceptions import DvcException
from dvc.repo import Repo
from dvc_data.hashfile.build import build

from ocelot.tasks.preflight import nearest_existing
from ocelot.tasks.versioning.objects import CloudStore, FolderStore, Listing, ObjectStore
from ocelot_data.errors import InputError

_SECRET_NAME = re.compile("secret|token|password|credential|key|connection_string", re.IGNORECASE)
logging.getLogger("dvc").setLevel(logging.CRITICAL + 1)


@dataclass(frozen=True)
class Stage:
    name: str
    command: str
    folder: Path
    """Where the command runs."""
    deps: tuple[Path, ...]
    params: tuple[Path, ...]


@dataclass(frozen=True)
class Tracked:
    """A file or folder that DVC versions."""

    path: Path
    md5: str
    """The md5 of the recorded version, or empty if there is none yet."""
    declared_in: Path
    """A `.dvc` file, or a stage's `dvc.yaml`."""
    stage: Stage | None
    remote: str
    """The only remote that DVC pulls it from, if its declaration names one."""
    pushable: bool


def initialise(root: Path) -> None:
    with_git = (root / ".git").exists()
    try:
        with Repo.init(str(root), no_scm=not with_git).config.edit() as config:
            config["core"] |= {"analytics": False, "check_update": False, "autostage": with_git}
    except DvcException as error:
        cause = " ".join(str(error).split())
        raise InputError(f"cannot set up DVC in {root} ({cause}); mend that, or use --no-push") from error


class Repository:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._secrets = [value for name, value in os.environ.items() if _SECRET_NAME.search(name)]
        with self.explained("DVC cannot open the repository", "mend it, or use --no-push"):
            self._repo = self._open()
        self.config: dict[str, Any] = self._repo.config
        for options in self.config["remote"].values():
            self._secrets += [str(value) for name, value in options.items() if _SECRET_NAME.search(name)]

    def _open(self) -> Repo:
        return Repo(str(self.root), _wait_for_lock=True)

    @property
    def has_git(self) -> bool:
        return not self.config["core"].get("no_scm")

    @property
    def cache(self) -> FolderStore:
        options = self.config["cache"]
        return FolderStore(Path(options.get("dir") or self.root / ".dvc/cache"), bool(options.get("shared")))

    @property
    def links_cache(self) -> bool:
        """Whether the user has asked for links between the cache and the working files."""
        return "hardlink" in (kinds := str(self.config["cache"].get("type"))) or "symlink" in kinds

    def editing_config(self) -> AbstractContextManager[dict[str, Any]]:
        return self._repo.config.edit()

    def tracked(self) -> list[Tracked]:
        def stage_of(stage: Any) -> Stage:
            deps, params = (tuple(Path(dep.fs_path) for dep in some) for some in (stage.deps, stage.params))
            return Stage(stage.name, str(stage.cmd), Path(stage.wdir), deps, params)

        with self.explained("DVC cannot read its files", "mend them, or use --no-push"):
            return [
                Tracked(
                    Path(out.fs_path),
                    out.hash_info.value or "",
                    Path(out.stage.path),
                    stage_of(out.stage) if out.stage.cmd else None,
                    out.remote or "",
                    out.use_cache and out.can_push,
                )
                for out in self._open().index.outs  # Reopen, since a `Repo` caches its DVC files.
            ]

    def output_at(self, path: Path) -> Tracked | None:
        return next((output for output in self.tracked() if output.path == path), None)

    def md5_at(self, path: Path, commit: str) -> str:
        """The md5 that a Git commit records for `path`, or empty if it records none."""
        parts = path.relative_to(self.root).parts
        with self.explained(f"DVC cannot read the commit {commit[:8]}", "name another"):
            repo = Repo(str(self.root), rev=commit)
            found = (out for out in repo.index.outs if repo.fs.relparts(out.fs_path, repo.root_dir) == parts)
            return next((out.hash_info.value or "" for out in found), "")

    def cache_copies(self, folder: Path) -> list[Path]:
        """The cache's folder, unless this folder's episodes will be linked into it."""
        cache = self.cache.root
        return (
            []
            if self.links_cache and nearest_existing(cache).stat().st_dev == folder.parent.stat().st_dev
            else [cache]
        )

    def ignores(self, path: Path) -> bool:
        return self._repo.dvcignore.is_ignored_file(str(path))

    def listing(self, folder: Path, threads: int) -> Listing:
        """The folder as DVC would record it. DVC remembers each file's md5, and so hashes it once."""
        repo = self._repo
        *_, tree = build(
            repo.cache.local,
            str(folder),
            repo.fs,
            "md5",
            dry_run=True,
            ignore=repo.dvcignore,
            checksum_jobs=threads,
        )
        return Listing(cast(Any, tree).as_bytes())

    def remote(self, name: str) -> ObjectStore:
        remote = self._repo.cloud.get_remote(name)
        return (
            FolderStore(Path(remote.path))
            if remote.fs.protocol == "local"
            else CloudStore(remote.fs, remote.path)
        )

    def add(self, folder: Path) -> None:
        self._open().add(str(folder), relink=False)

    def commit(self, output: Tracked) -> None:
        assert output.stage
        self._open().commit(f"{output.declared_in}:{output.stage.name}", force=True, relink=False)

    def push(self, folder: Path, remote: str) -> int:
        return self._open().push([str(folder)], remote=remote)

    def redacted(self, text: str) -> str:
        for secret in sorted((s for s in self._secrets if len(s) >= 6), key=len, reverse=True):
            text = text.replace(secret, "***")
        return re.sub(r"(?<=://)[^/\s]*@|\?[^\s\"']*=[^\s\"']*", "", text)

    @contextmanager
    def explained(self, what: str, way_out: str) -> Iterator[None]:
        """Turn any failure into a one-line `InputError`.

        The traceback is dropped: it could show credentials.
        """
        try:
            yield
        except InputError:
            raise
        except Exception as error:  # Every kind of remote raises its own client's errors.
            cause = " ".join(f"{error}: {error.__cause__}".removesuffix(": None").split())
            raise InputError(self.redacted(f"{what} ({cause or type(error).__name__}); {way_out}")) from None
