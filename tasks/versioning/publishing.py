"""Recording a dataset in DVC, and pushing it."""

from dataclasses import dataclass
from pathlib import Path

from ocelot.simulation.settings import Settings
from ocelot.tasks.versioning import stage as stages
from ocelot.tasks.versioning.caching import cache_dataset, cache_folder, dataset_files, left_out
from ocelot.tasks.versioning.committing import commit, require_committable
from ocelot.tasks.versioning.objects import FolderStore, Listing
from ocelot.tasks.versioning.project import Note, git, hide_from_git, open_project, stage_in_git
from ocelot.tasks.versioning.remote import Remote
from ocelot.tasks.versioning.transfer import Verified
from ocelot.tasks.workspace import Workspace
from ocelot_data.dataset.entry import Entry, stem
from ocelot_data.errors import InputError

_ELSEWHERE = "choose another --output, or use --no-push"


@dataclass(frozen=True)
class Version:
    md5: str
    pointer: Path
    """The `.dvc` or `dvc.lock` file that records this version."""
    in_git: bool
    remote: str
    """Empty under `dvc repro`, which records and does not push."""
    files_pushed: int
    notes: list[str]
    commit: str = ""
    """The Git commit that records it, if the `commit` setting was on."""


class Publisher:
    """Records and pushes a dataset. Create it before the run, so that its checks fail early."""

    def __init__(self, workspace: Workspace, settings: Settings, note: Note) -> None:
        self._workspace, self._settings = workspace, settings
        self._dataset = dataset = workspace.dataset
        self._repository = repository = open_project(dataset.root.parent, note)
        self._output = repository.output_at(dataset.root)
        self._pointer = dataset.root.with_name(f"{dataset.root.name}.dvc")
        if (output := self._output) and output.stage:
            self._pointer = stages.lock_file(output)
            if not stages.settings_file(output.stage):
                raise InputError(
                    f"{dataset.root} is the output of the stage `{output.stage.name}`, whose command is not "
                    f"this one; run `dvc repro`, {_ELSEWHERE}"
                )
        elif output:
            self._pointer = output.declared_in
        self._require_recordable()
        if settings.commit:
            require_committable(repository)
        self._remote = Remote(
            repository, settings.remote or (output.remote if output else ""), settings.local_workers
        )

    def _require_recordable(self) -> None:
        repository, root = self._repository, self._dataset.root
        for other in repository.tracked():
            if other.path in root.parents or root in other.path.parents:
                raise InputError(f"{root} overlaps {other.path}, which DVC tracks; {_ELSEWHERE}")
        if self._output and not self._output.pushable:
            raise InputError(f"{self._output.declared_in} tells DVC not to push {root}; {_ELSEWHERE}")
        if ignored := next(filter(repository.ignores, dataset_files(self._dataset, [stem(0)])), None):
            raise left_out(ignored)
        if repository.has_git and git(repository.root, "check-ignore", self._pointer):
            raise InputError(
                f"Git ignores {self._pointer}, which would name the version; mend .gitignore, {_ELSEWHERE}"
            )
        if repository.has_git and git(repository.root, "--literal-pathspecs", "ls-files", root):
            raise InputError(f"Git tracks files in {root}; run `git rm -r --cached` on it, {_ELSEWHERE}")

    def require_remote(self) -> None:
        self._remote.require_writable()

    def copies(self) -> list[Path]:
        """The local folders that will hold a copy of every new episode."""
        store = self._remote.store
        remote = [store.root] if isinstance(store, FolderStore) else []
        return [*self._repository.cache_copies(self._dataset.root), *remote]

    def publish(self, entries: list[Entry], all_new: bool) -> Version:
        """Record and push the dataset. `entries` are the rows that passed the gates. Cheap to repeat."""
        repository, threads = self._repository, self._settings.local_workers
        verified, listings = Verified(self._workspace.verified), {}
        notes: list[str] = []
        with repository.explained(
            "DVC could not record the dataset", "it is kept; mend that and run this again"
        ):
            for library in self._tracked_libraries(notes.append):
                files = self._settings.open_task().library_files(library)
                listings[library] = cache_folder(repository, library, files, {}, verified, threads)
                repository.add(library)
            listing = listings[self._dataset.root] = cache_dataset(
                repository, self._dataset, entries, verified, threads
            )
            self._record(listing, all_new, notes.append)
        pushed = sum(self._remote.push(folder, each, verified) for folder, each in listings.items())
        verified.save()
        made = self._commit(list(listings), len(entries)) if self._settings.commit else ""
        return Version(listing.md5, self._pointer, repository.has_git, self._remote.url, pushed, notes, made)

    def _commit(self, folders: list[Path], episodes: int) -> str:
        repository, dataset = self._repository, self._dataset
        outputs = filter(None, map(repository.output_at, folders))
        files = [self._pointer, *(output.declared_in for output in outputs if not output.stage)]
        name = dataset.root.relative_to(repository.root)
        return commit(repository, [*files, *self._figures()], f"Record {name} with {episodes:,} episodes")

    def _figures(self) -> list[Path]:
        """What `dvc metrics` and `dvc plots` compare between commits."""
        return [self._dataset.beside("metrics.json"), self._dataset.beside("histograms")]

    def _tracked_libraries(self, note: Note) -> list[Path]:
        """The libraries to push. They hold names and photos, so only those the user tracks in DVC qualify."""
        libraries = []
        for library in self._settings.libraries:
            output = self._repository.output_at(library)
            if output and output.pushable and not output.stage and output.remote in ("", self._remote.name):
                libraries.append(library)
                note(f"The library {library} is pushed too, as {output.declared_in.name} tracks it.")
            else:
                advice = "" if output else "; `dvc add` it to version it with the dataset"
                note(f"The library {library} is not pushed{advice}.")
        return libraries

    def _record(self, listing: Listing, all_new: bool, note: Note) -> None:
        repository, dataset, output = self._repository, self._dataset, self._output
        if not (output and output.stage):
            repository.add(dataset.root)
        elif (all_new or stages.can_vouch_for_earlier_episodes(self._settings)) and stages.is_result_of(
            dataset, output.stage
        ):
            repository.commit(output)
        else:
            stages.record_unvouched(output, listing, self._settings)
            hide_from_git(repository, dataset.root)
            note(
                "This dataset may not match the settings and code in dvc.yaml, so `dvc repro` will still run."
            )
        if output and output.stage:
            stage_in_git(repository, self._pointer)
            for path in self._figures():
                stage_in_git(repository, path)
        if not (recorded := repository.output_at(dataset.root)) or recorded.md5 != listing.md5:
            raise InputError(f"{dataset.root} changed while it was being recorded; run this again")
