"""A dataset as sequences of frames, windows and whole episodes, for training."""

import operator
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocelot_data.entry import describe
from ocelot_data.episode import DAMAGE, EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.folder import Folder
from ocelot_data.offsets import Offsets
from ocelot_data.schema import SPLITS, PlainSignals, Signals

Sample = dict[str, Any]
_AS_STORED = ("timestamp", "joint_pos", "executed_vel", "perturbed")


class _Known(NamedTuple):
    """What is remembered of a file, for as long as it is the same file."""

    identity: tuple[int, int, int]
    cmd: str
    label: str
    target: int
    offsets: Offsets | None

    def sample(self, rows: Callable[[str], np.ndarray]) -> Sample:
        return {"cmd": self.cmd, "label": self.label} | training_signals(rows, self.target)


class _Samples(Sequence[Sample]):
    def __len__(self) -> int:
        raise NotImplementedError

    def _sample(self, index: int) -> Sample:
        raise NotImplementedError

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._sample(number) for number in range(len(self))[index]]
        if not -len(self) <= (index := operator.index(index)) < len(self):
            raise IndexError(f"there is no sample {index} among {len(self)}")
        return self._sample(index % len(self))


class Dataset(_Samples):
    """The frames of a dataset or of one split, each a dict; docs/reader.md lists the keys.

    No file stays open between reads, so it can be forked, pickled and shared among threads at any time.
    """

    names: np.ndarray
    """The episodes' file stems."""
    lengths: np.ndarray
    """The number of frames in each."""

    def __init__(self, path: Path | str, split: str | None = None) -> None:
        if split not in (None, *SPLITS):
            raise InputError(f"there is no split {split!r}; choose among {', '.join(SPLITS)}")
        self.split = split
        self._folder = Folder(Path(path).expanduser().absolute())
        self._plain = self._folder.plain_files()
        self._shelf = str(self._folder.path("").parent)  # Joining a `Path` would add 5% to every read.
        self._known: dict[int, _Known] = {}
        if self._plain:
            self._list_plain_files()
        else:
            self._list_index()
        self._starts = np.concatenate([[0], np.cumsum(self.lengths)])

    def __len__(self) -> int:
        return self._starts.item(-1)

    @property
    def episodes(self) -> Sequence[Sample]:
        """Whole episodes: a frame's keys, each array with time as its first axis."""
        return _Clips(self, None, 1)

    def windows(self, length: int, stride: int = 1) -> Sequence[Sample]:
        """Runs of `length` frames that start every `stride` frames and never leave their episode."""
        if min(length, stride) < 1:
            raise InputError(f"a window's length and stride must be 1 or more, not {length} and {stride}")
        return _Clips(self, length, stride)

    def signals(self, episode: int) -> PlainSignals:
        """All that an episode holds besides its frames: a `Signals`, unless the file is a plain one."""
        with self._open(episode) as file, EpisodeFile(Path(file.name), file) as opened:
            return self._verified(episode, opened)

    def _list_index(self) -> None:
        """Into numpy arrays, which forked workers share; they would each copy Python objects."""
        table = self._folder.table().select(["episode", "frames", "fingerprint", "split"])
        names, lengths, fingerprints, splits = (column.to_pylist() for column in table.columns)
        chosen = np.array([self.split in (None, split) for split in splits], bool)
        self.names, self.lengths = np.array(names)[chosen], np.array(lengths)[chosen]
        self._fingerprints = np.array(fingerprints, "S")[chosen]

    def _list_plain_files(self) -> None:
        if self.split:
            if not self._folder.split_list(self.split).exists():
                raise InputError(f"{self._folder.root} has no {self.split}.txt; open it without a split")
            paths = {name: path for path in self._plain for name in (path.stem, path.name)}
            listed = self._folder.listed(self.split)
            if missing := [name for name in listed if name not in paths]:
                raise InputError(f"{self.split}.txt lists {missing[0]}, which {self._folder.root} lacks")
            self._plain = sorted({paths[name] for name in listed})
        self.names = np.array([path.stem for path in self._plain], str)
        self.lengths = np.array([_length(path) for path in self._plain], int)

    def _sample(self, index: int) -> Sample:
        episode = int(self._starts.searchsorted(index, "right")) - 1
        step = index - self._starts.item(episode)
        clip = self._clip(episode, range(step, step + 1))
        return {key: value if isinstance(value, str) else value[0] for key, value in clip.items()}

    @contextmanager
    def _open(self, episode: int) -> Iterator[FileIO]:
        """Frames and labels come through this one handle, so replacing the file cannot mix them."""
        path = self._plain[episode] if self._plain else f"{self._shelf}/{self.names.item(episode)}.h5"
        try:
            with FileIO(path) as file:
                identity = _identity(file)
                yield file
                if _identity(file) != identity:
                    raise InputError(f"{path} was overwritten while it was read; open the dataset again")
        except InputError:
            raise
        except DAMAGE as error:
            raise InputError(f"{path} cannot be read ({error}); run `ocelot check`") from error

    def _verified(self, episode: int, file: EpisodeFile) -> PlainSignals:
        if self._plain:
            signals, same = file.plain_signals(), len(file) == self.lengths[episode]
        else:
            signals = file.signals()
            entry = describe("", signals, b"")
            same = entry.fingerprint.encode() == self._fingerprints[episode]
            same &= self.split in (None, entry.split)
        if not same:
            raise InputError(
                f"{file.path} is not the episode that was listed when the dataset was opened; "
                "open it again, or run `ocelot check`"
            )
        return signals

    def _clip(self, episode: int, steps: range) -> Sample:
        with self._open(episode) as file:
            known = self._known.get(episode)
            if known and known.offsets and known.identity == _identity(file):
                frames = [known.offsets.frame(file, step) for step in steps]
                sample = known.sample(partial(known.offsets.rows, file, steps=steps))
            else:
                frames, sample = self._through_hdf5(episode, file, steps)
        stacked = np.stack(frames) if len(frames) > 1 else frames[0][None]
        return {
            "frame": stacked,
            **sample,
            "episode": self.names.item(episode),
            "step": np.arange(steps.start, steps.stop),
        }

    def _through_hdf5(self, episode: int, file: FileIO, steps: range) -> tuple[list[np.ndarray], Sample]:
        span = slice(steps.start, steps.stop)
        with EpisodeFile(Path(file.name), file) as opened:
            signals, frames = self._verified(episode, opened), list(opened.frames(span))
            if not isinstance(signals, Signals):
                return frames, {"cmd": signals.cmd, "action": signals.action[span]}
            offsets = Offsets.find(opened, signals.face_px.shape[1])
        known = _Known(_identity(file), signals.cmd, signals.metadata["label"], signals.target, offsets)
        self._known[episode] = known
        return frames, known.sample(lambda name: getattr(signals, name)[span])


class _Clips(_Samples):
    def __init__(self, dataset: Dataset, length: int | None, stride: int) -> None:
        self._dataset, self._stride = dataset, stride
        self._lengths = dataset.lengths if length is None else np.full_like(dataset.lengths, length)
        counts = np.maximum((dataset.lengths - self._lengths) // stride + 1, 0)
        self._starts = np.concatenate([[0], np.cumsum(counts)])

    def __len__(self) -> int:
        return self._starts.item(-1)

    def _sample(self, index: int) -> Sample:
        episode = int(self._starts.searchsorted(index, "right")) - 1
        first = (index - self._starts.item(episode)) * self._stride
        return self._dataset._clip(episode, range(first, first + self._lengths.item(episode)))


def training_signals(rows: Callable[[str], np.ndarray], target: int) -> dict[str, np.ndarray]:
    """Arrays whose shapes do not depend on the number of faces, from the rows of the stored ones."""
    action = np.array([rows("pan_vel"), rows("tilt_vel")]).T.copy()
    arrays = {"action": action} | {name: rows(name) for name in _AS_STORED}
    arrays["has_target"] = np.full(len(action), target >= 0)
    for key, name, width in (("target_px", "face_px", 2), ("target_box", "face_box", 4)):
        arrays[key] = rows(name)[:, target] if target >= 0 else np.zeros((len(action), width), np.float32)
    return arrays


def _identity(file: FileIO) -> tuple[int, int, int]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns


def _length(path: Path) -> int:
    with EpisodeFile(path) as file:
        return len(file)
