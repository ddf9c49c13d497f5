"""Finds the repository that a dataset belongs to, and sets up whatever it lacks."""

import re
import subprocess
import uuid
from collections.abc import Callable
from pathlib import Path

from ocelot.tasks.versioning.objects import FolderStore
from ocelot.tasks.versioning.repository import Repository, initialise
from ocelot_data.errors import InputError

STORES = "~/.local/share/ocelot/stores"
"""Holds each project's default remote. It is outside the checkout, so all local clones can find it."""
SHARED_STORE = "~/.local/share/ocelot/store"
"""The old remote shared by all projects, where one's `dvc gc --cloud` deletes the others' data."""

Note = Callable[[str], object]


def git(folder: Path, *arguments: str | Path) -> str:
    """Run Git in `folder` and return its output. Errors are ignored."""
    return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True).stdout.strip()


def find_root(folder: Path) -> Path | None:
    """The nearest Git or DVC repository. One in the home folder is skipped, as it is usually for dotfiles.

    It is used only if `folder` or the working folder is the home folder itself.
    """
    home = Path.home().resolve()
    for candidate in (folder, *folder.parents):
        if candidate == home and home not in (folder, Path.cwd()):
            return None
        if (candidate / ".dvc").is_dir() or (candidate / ".git").exists():
            return candidate
    return None


def open_project(folder: Path, note: Note) -> Repository:
    """The repository for a dataset in this folder, with a default remote unless it has other remotes."""
    root, home = find_root(folder), Path.home().resolve()
    if root == home and not (home / ".dvc").is_dir():
        raise InputError(
            "your home folder is a Git repository, which Ocelot will not add to; "
            "run this in a folder of its own, or use --no-push"
        )
    # Only create a Git repository in the working folder, never elsewhere, such as on a data disk.
    if root is None and folder.is_relative_to(Path.cwd()) and not home.is_relative_to(Path.cwd()):
        root = Path.cwd()
        git(root, "init")
        note(f"Made a Git repository in {root}.")
    root = root or folder
    if not (root / ".dvc").is_dir():
        initialise(root)
        note(f"Set up DVC in {root}.")
    repository = Repository(root)
    remotes = repository.config["remote"]
    shared = remotes.get("local", {}).get("url") == str(Path(SHARED_STORE).expanduser())
    if shared or not remotes:
        with repository.explained("cannot set up the project's store", "mend that, or use --no-push"):
            _give_own_store(repository, FolderStore(Path(SHARED_STORE).expanduser()), shared, note)
    return repository


def stage_in_git(repository: Repository, *paths: Path) -> None:
    if repository.config["core"].get("autostage"):
        git(repository.root, "add", *paths)


def hide_from_git(repository: Repository, folder: Path) -> None:
    if repository.has_git and not git(repository.root, "check-ignore", folder):
        with (folder.parent / ".gitignore").open("a", encoding="utf-8") as patterns:
            patterns.write(f"\n/{folder.name}\n")


def _give_own_store(repository: Repository, old: FolderStore, shared: bool, note: Note) -> None:
    """Give the project its own remote. The shared store is kept, as earlier commits still refer to it."""
    url = f"{STORES}/{re.sub(r'[^A-Za-z0-9]+', '-', repository.root.name)}-{uuid.uuid4().hex[:8]}"
    own = FolderStore(Path(url).expanduser())
    for output in repository.tracked() if shared else ():
        listing = old.listing(output.md5) if output.md5.endswith(".dir") else None
        for md5 in filter(None, (*(listing.files.values() if listing else ()), output.md5)):
            if old.stamp(md5):
                own.put(md5, old.path(md5), linked=True)
    with repository.editing_config() as config:
        # With `verify`, `dvc pull` checks each file's md5 as it arrives.
        config["remote"]["local"] = {**config["remote"].get("local", {}), "url": url, "verify": True}
        config["core"].setdefault("remote", "local")
    if repository.has_git:
        git(repository.root, "add", ".dvc/config")
    note(f"This project's DVC remote `local` is at {url}, as .dvc/config now says.")
