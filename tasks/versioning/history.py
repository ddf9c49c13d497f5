"""Earlier versions of a dataset, read from DVC's cache or remote without a checkout."""

import io
import json
import re
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ocelot.tasks.versioning.objects import Listing, ObjectStore, has_md5
from ocelot.tasks.versioning.project import find_root, git
from ocelot.tasks.versioning.remote import Remote
from ocelot.tasks.versioning.repository import Repository
from ocelot_data.curation.diff import Snapshot
from ocelot_data.dataset.folder import INDEX, METADATA, Folder
from ocelot_data.dataset.schema1 import RIG_WITNESSES
from ocelot_data.errors import InputError

_MD5 = re.compile(r"[0-9a-f]{32}\.dir")


def read_version(folder: Path, revision: str, remote: str = "") -> Snapshot:
    """Read the index and metadata at `revision`, which is a Git revision or the md5 that a run printed.

    Episode files are fetched only for schema 1, which needs a few to infer the rig.
    """
    name, folder = f"{folder}@{revision}", folder.resolve()
    root = find_root(folder.parent)
    if not (root and (root / ".dvc").is_dir()):
        raise InputError(f"{name} names a version, but {folder} is in no DVC repository")
    repository = Repository(root)
    md5 = revision if _MD5.fullmatch(revision) else _md5_at(repository, folder, revision)

    def stores() -> Iterator[ObjectStore]:
        yield repository.cache
        output = repository.output_at(folder)
        yield Remote(repository, remote or (output.remote if output else ""), 1).store

    def content(md5: str) -> bytes:
        for store in stores():
            if store.stamp(md5):
                with store.open(md5) as file:
                    if has_md5(io.BytesIO(found := file.read()), md5):
                        return found
        raise InputError(f"neither DVC's cache nor the remote holds all of {name}; name another --remote")

    with (
        tempfile.TemporaryDirectory() as scratch,
        repository.explained(f"cannot read {name}", "mend that and run this again"),
    ):
        files = Listing(content(md5)).files
        if not {INDEX, METADATA} <= files.keys():
            raise InputError(f"{name} is not a dataset: it has no {INDEX} and {METADATA}")
        for file in (INDEX, METADATA):
            Path(scratch, file).write_bytes(content(files[file]))
        if json.loads(Path(scratch, METADATA).read_bytes())["schema_version"] == 1:
            episodes = (each for file, each in files.items() if file.endswith(".h5"))
            Path(scratch, "episodes").mkdir()
            for number, each in enumerate(islice(episodes, RIG_WITNESSES)):
                Path(scratch, f"episodes/{number}.h5").write_bytes(content(each))
        return Snapshot.of(Folder(scratch))


def _md5_at(repository: Repository, folder: Path, revision: str) -> str:
    lookup = "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    if not (commit := git(repository.root, *lookup)):
        raise InputError(f"Git knows no revision `{revision}`; `git log` lists them")
    if not (md5 := repository.md5_at(folder, commit)).endswith(".dir"):
        raise InputError(f"DVC has no version of {folder} at `{revision}`; name a commit that records one")
    return md5
