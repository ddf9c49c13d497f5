"""The adapter for plain files from earlier collectors, which makes them look like a dataset.

They hold only `frames`, `cmd`, `pan_vel`, `tilt_vel` and `metadata`, and come with no index.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from ocelot_data.dataset import schema1
from ocelot_data.dataset.entry import Entry
from ocelot_data.dataset.folder import METADATA, Contents, Folder, Metadata
from ocelot_data.dataset.source import Source
from ocelot_data.episode.features import SPLITS, Features
from ocelot_data.episode.file import DAMAGE, EpisodeFile
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.features import features as pan_tilt_features


def open_folder(path: Path | str) -> Folder:
    """Open a dataset, a single plain file, or a folder of plain files that has no index."""
    folder = Folder(path)
    root, metadata = folder.root, folder.root / METADATA
    # An Ocelot dataset that has lost its index must be reported as damaged, not read as plain files.
    ours = metadata.is_file() and b'"asset_digest"' in metadata.read_bytes()
    if ours or folder.exists() or (root / "shard.json").exists():
        return folder
    found = (*root.glob("[!.]*"), *root.glob("episodes/[!.]*"))
    files = [root] if root.is_file() else sorted(each for each in found if each.suffix in (".h5", ".hdf5"))
    return PlainFolder(root, files) if files else folder


class PlainSignals(Signals):
    @property
    def facts(self) -> Mapping[str, Any]:
        """Empty, because another collector's `label` or `split` may mean something different."""
        return {}


class PlainFile(EpisodeFile):
    def signals(self) -> Signals:
        """Read the signals, converting velocities of any float type to float32."""
        arrays = {
            name: self._array(name, (len(self),), None, {}).astype(np.float32)
            for name in self.features.arrays
        }
        return PlainSignals(self.features, self._text("cmd"), self._metadata(), arrays)


class PlainFolder(Folder):
    file_type = PlainFile

    def __init__(self, root: Path, files: list[Path]) -> None:
        super().__init__(root)
        self._paths: dict[str, Path] = {}
        for path in files:
            if self._paths.setdefault(path.stem, path) != path:
                raise InputError(f"{path} and {self._paths[path.stem]} have one name; rename either")
        self.gates_that_apply = dict.fromkeys(("finite", "blank", "duplicates", "action_std"), "")
        self.gates_that_apply["files"] = "every file opens (plain files have no checksum)"
        if any(map(self.listed, SPLITS)):
            self.gates_that_apply["splits"] = "splits cover all episodes (leaks are unknown)"

    def filename(self, episode: str) -> str:
        return str(self._paths[episode])

    @cached_property
    def features(self) -> Features:
        """The subset of schema 1 that plain files hold. The frame size comes from the first readable file."""
        rig = schema1.RIG
        for path in self._paths.values():
            with suppress(*DAMAGE), path.open("rb") as opened, h5py.File(opened) as file:
                name = "intrinsics" if "frames_jpeg" in file else "frames"
                sides = 2 * file[name][:2, 2] + 1 if name == "intrinsics" else file[name].shape[2:0:-1]
                width, height = (max(1, round(side)) for side in sides)
                rig = rig | {"frame": [width, height]}
                break
        whole = pan_tilt_features(rig)
        arrays = {name: whole.arrays[name] for name in whole.action.arrays}
        lacking: dict[str, Any] = {"rig": schema1.RIG, "state": None, "extras": {}, "split_keys": {}}
        return whole.model_copy(update=lacking | {"arrays": arrays})

    def metadata(self) -> Metadata:
        raise InputError(f"{self.root} holds plain episode files, which lack the state that this needs")

    def sources(self) -> list[Source]:
        return []

    def episodes(self) -> dict[str, Entry | None]:
        return dict.fromkeys(self._paths)

    def files(self) -> set[str]:
        return set(self._paths)

    def listed(self, split: str) -> list[str]:
        """A list may give a file's name in place of its stem."""
        names = super().listed(split)
        return [
            name if name in self._paths else name.removesuffix(".h5").removesuffix(".hdf5") for name in names
        ]

    def contents(self, split: str | None, labels: Collection[str] | None = None) -> Contents:
        if labels is not None:
            raise InputError(f"{self.root} holds plain episode files, which have no labels to choose by")
        names = list(self._paths)
        if split:
            if not self.split_list(split).exists():
                raise InputError(f"{self.root} has no {split}.txt; open it without a split")
            listed = dict.fromkeys(self.listed(split))
            if missing := [name for name in listed if name not in self._paths]:
                raise InputError(f"{split}.txt lists {missing[0]}, which {self.root} lacks")
            names = [name for name in names if name in listed]
        lengths = np.array([self._length(name) for name in names], int)
        return Contents(np.array(names, str), lengths, np.zeros(len(names), "S1"))

    def _length(self, episode: str) -> int:
        with self.open(episode) as file:
            return len(file)
