"""Recording a dataset in DVC and pushing it."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dvc.output import Output
from dvc.stage import PipelineStage

from ocelot_data.atomic import new_folder
from ocelot_data.folder import METADATA, Metadata
from ocelot_data.merge import link
from ocelot_data.source import Source
from simulation.settings import Recipe, Settings
from simulation.settings_file import load_settings
from tasks.preflight import absolute_assets
from tasks.store import Store


@dataclass(frozen=True)
class Version:
    md5: str
    pointer: Path
    """The file to commit to Git."""
    remote: str
    files_pushed: int


def _output(store: Store, path: Path) -> Output | None:
    return next((out for out in store.repo.index.outs if Path(out.fs_path) == path), None)


def publish(store: Store, dataset: Path, settings: Settings) -> Version:
    """Track the dataset and the libraries in its repository, then push them. Repeating it costs little."""
    libraries = [path for path in map(Path, absolute_assets(settings)) if _ours_to_track(store, path)]
    # DVC would hash on half of the cores, and at most four.
    store.repo.fs.hash_jobs = store.repo.config["core"].get("checksum_jobs") or settings.local_workers
    with store.explained("DVC could not record the dataset", "it is kept; mend that and run this again"):
        assets = [store.repo.add(str(library))[0].outs[0] for library in libraries]
        out = _output(store, dataset)
        if out and isinstance(out.stage, PipelineStage):
            _commit_stage(store, out.stage, settings)
            pointer = Path(out.stage.dvcfile.path).with_suffix(".lock")
        else:
            (stage,) = store.repo.add(str(dataset))
            out, pointer = stage.outs[0], Path(stage.path)
    with store.explained(f"the push to {store.url} failed", "the dataset is kept; run this again to push it"):
        pushed = sum(_copy_ahead(store, each, settings.local_workers) for each in (out, *assets))
        pushed += store.repo.push([str(path) for path in (dataset, *libraries)], remote=store.remote)
    return Version(out.hash_info.value, pointer, store.redacted(store.url), pushed)


def _listing(store: Store, out: Output) -> dict[str, str]:
    """The md5 of each file in a tracked folder."""
    listing = Path(store.repo.cache.local.oid_to_path(out.hash_info.value)).read_bytes()
    return {item["relpath"]: item["md5"] for item in json.loads(listing)}


def _copy_ahead(store: Store, out: Output, threads: int) -> int:
    """Fill a remote that is a folder, to which `push` would copy one file at a time. Returns how many."""
    remote, cache = store.repo.cloud.get_remote(store.remote), store.repo.cache.local
    if remote.fs.protocol != "local" or remote.worktree:
        return 0
    objects = remote.odb

    def drop_if_short(md5: str) -> None:
        """A kill can leave an empty object, as DVC first tries a reflink under the final name."""
        there, here = Path(objects.oid_to_path(md5)), Path(cache.oid_to_path(md5))
        with suppress(FileNotFoundError):
            if there.stat().st_size < here.stat().st_size:
                there.unlink()

    def copy(md5: str) -> int:
        drop_if_short(md5)
        # `add` alone would keep a damaged object, and mark it as sound.
        return 0 if objects.oids_exist([md5]) else objects.add(cache.oid_to_path(md5), cache.fs, md5)

    drop_if_short(out.hash_info.value)  # The folder's listing, which `push` sends last.
    with ThreadPoolExecutor(min(threads, remote.fs.jobs)) as pool:
        return sum(pool.map(copy, dict.fromkeys(_listing(store, out).values())))


def _ours_to_track(store: Store, library: Path) -> bool:
    if not library.is_relative_to(store.root) or store.repo.scm.is_tracked(str(library)):
        return False
    return not any(Path(out.fs_path) in library.parents for out in store.repo.index.outs)


def _commit_stage(store: Store, stage: PipelineStage, settings: Settings) -> None:
    """As `dvc commit`, but the lock gets the values that were really used where flags overrode the file.

    Otherwise it would vouch for data that its parameters do not make. For that reason too, the run stays
    out of DVC's run cache.
    """
    with store.repo.lock, store.repo.scm_context(quiet=True):
        stage.save(run_cache=False)
        used = settings.model_dump(mode="json", include={*Recipe.model_fields, "episodes", "assets"})
        for params in stage.params:
            filed = load_settings(Path(params.fs_path)).model_dump(mode="json")
            params.hash_info.value = params.hash_info.value | {k: v for k, v in used.items() if v != filed[k]}
        stage.commit()
        stage.dump(update_pipeline=False)
        store.repo.scm_context.track_file([out.fs_path for out in stage.outs if not out.use_cache])


def restore(store: Store, dataset: Path, source: Source, episodes: int) -> None:
    """`dvc repro` deletes a stage's output first. If the run only extends it, link it back from the cache."""
    out = _output(store, dataset)
    cache = store.repo.cache.local
    if dataset.exists() or not (out and out.hash_info and cache.exists(out.hash_info.value)):
        return
    files = {name: Path(cache.oid_to_path(md5)) for name, md5 in _listing(store, out).items()}
    if METADATA not in files or not all(map(Path.exists, files.values())):
        return
    old = Metadata.model_validate_json(files[METADATA].read_bytes())
    if old.settings and old.sources == [source] and old.counts["episodes"] <= episodes:
        place = link if "hardlink" in cache.cache_types else shutil.copyfile
        with new_folder(dataset) as draft:
            (draft / "episodes").mkdir()
            for name, cached in files.items():
                place(cached, draft / name)
