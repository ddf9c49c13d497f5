"""A run that `dvc repro` started. DVC will record that this code and these settings made the whole output."""

import shutil
from datetime import datetime
from pathlib import Path

from ocelot.simulation.settings import Settings
from ocelot.simulation.version import code_version
from ocelot.tasks.versioning import stage as stages
from ocelot.tasks.versioning.caching import cache_dataset, cache_folder
from ocelot.tasks.versioning.project import Note, find_root, open_project
from ocelot.tasks.versioning.publishing import Version
from ocelot.tasks.versioning.transfer import Verified
from ocelot.tasks.workspace import Workspace
from ocelot_data.atomic import occupied
from ocelot_data.dataset.entry import Entry, intact, number
from ocelot_data.errors import InputError


class Reproduction:
    def __init__(self, workspace: Workspace, settings: Settings, note: Note) -> None:
        self._workspace, self._settings = workspace, settings
        self._dataset = workspace.dataset
        if settings.grow or settings.commit:
            raise InputError(
                "`grow` and `commit` do not apply to `dvc repro`, which makes what the settings describe; "
                "raise `episodes` instead, or run `ocelot collect` yourself"
            )
        if Path(settings.output).is_symlink():
            raise InputError(
                f"{settings.output} is a symbolic link, which DVC cannot record; "
                "run `ocelot collect` yourself, or move the whole project to that disk"
            )
        self._repository = open_project(find_root(Path.cwd()) or Path.cwd(), note)
        self._output = self._repository.output_at(self._dataset.root)
        self._verified = Verified(workspace.verified)
        if self._output and self._output.stage:
            stages.require_running_code(self._output.stage)

    def copies(self) -> list[Path]:
        return self._repository.cache_copies(self._dataset.root)

    def can_keep(self, entry: Entry) -> bool:
        """Whether an existing episode with the same settings is identical to what this run would make."""
        return entry.code_version == code_version() and stages.can_vouch_for_earlier_episodes(self._settings)

    def make_room(self, note: Note) -> set[int]:
        """Clear the output unless this run only extends it. Returns the episodes in it that are damaged."""
        dataset, settings = self._dataset, self._settings
        if not (self._output and occupied(dataset.root)):
            return set()
        repository, threads = self._repository, settings.local_workers
        recorded = repository.listing(dataset.root, threads).md5 == self._output.md5
        if stages.made_by(dataset, settings) and all(map(self.can_keep, entries := dataset.entries())):
            if recorded:
                return set()
            note(f"The {len(entries):,} episodes that were in {dataset.root.name} stay in it.")
            paths = {entry.episode: dataset.path(entry.episode) for entry in entries}
            return {
                number(e.episode)
                for e in entries
                if paths[e.episode].exists() and not intact(paths[e.episode], e)
            }
        if recorded:
            cache_folder(repository, dataset.root, (), {}, self._verified, threads)
            replaced = self._workspace.folder / "replaced"
            shutil.rmtree(replaced, ignore_errors=True)
            shutil.rmtree(dataset.root.rename(replaced))
        else:
            aside = dataset.root.rename(dataset.beside(f"unrecorded-{datetime.now():%Y%m%d-%H%M%S}"))
            # Print this now, since the run may fail or be killed before its summary.
            print(
                f"DVC had no record of what was in {dataset.root.name}, so that is now in {aside}.",
                flush=True,
            )
        return set()

    def publish(self, entries: list[Entry], all_new: bool) -> Version | None:
        """Fill and verify the cache, as DVC would not check it.

        Raises if the stage changed during the run.
        """
        if not (self._output and (stage := self._output.stage)):
            return None
        with self._repository.explained("DVC could not record the dataset", "mend that and run this again"):
            listing = cache_dataset(
                self._repository, self._dataset, entries, self._verified, self._settings.local_workers
            )
        self._verified.save()
        stages.require_running_code(stage)
        if not all(entry.code_version == code_version() for entry in entries) or (
            stages.settings_file(stage) and not stages.is_result_of(self._dataset, stage)
        ):
            raise InputError(
                "the code, the settings or the assets changed during the run; run `dvc repro` again"
            )
        note = "`dvc repro` records this dataset; `dvc push` uploads it."
        return Version(listing.md5, stages.lock_file(self._output), self._repository.has_git, "", 0, [note])
