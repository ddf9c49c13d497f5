"""Committing a version to Git in unattended runs, so that the next run does not overwrite its record."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from ocelot.tasks.versioning.project import git
from ocelot.tasks.versioning.repository import Repository
from ocelot_data.errors import InputError


def require_committable(repository: Repository) -> None:
    if not repository.has_git:
        raise InputError(f"`commit` needs a Git repository, and {repository.root} has only DVC's; drop it")
    if not git(repository.root, "var", "GIT_AUTHOR_IDENT"):
        raise InputError("`commit` needs to know you; set Git's user.name and user.email with `git config`")


def commit(repository: Repository, files: Sequence[Path], message: str) -> str:
    """Commit only these files and the DVC files that a clone needs to pull. Returns the commit's hash."""
    root = repository.root
    needed = [root / ".dvc/config", root / ".dvc/.gitignore", root / ".dvcignore"]
    needed += [file.parent / ".gitignore" for file in files]
    paths = [path for path in (*files, *needed) if path.exists() and not git(root, "check-ignore", path)]
    if git(root, "--literal-pathspecs", "status", "--porcelain", "--untracked-files=all", *paths):
        _change(root, "add", "--", *paths)
        _change(root, "commit", "--only", "--message", message, "--", *paths)
    return git(root, "rev-parse", "--short", "HEAD")


def _change(root: Path, *arguments: str | Path) -> None:
    command = ["git", "--literal-pathspecs", *map(str, arguments)]
    done = subprocess.run(command, cwd=root, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        cause = " ".join((done.stderr or done.stdout).split())[:300] or f"status {done.returncode}"
        raise InputError(
            f"the dataset is pushed, but Git did not commit it ({cause}); mend that and run this again"
        )
