"""A dataset as sequences of frames, windows and whole episodes, for training."""

import operator
import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from io import FileIO
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ocelot_data.dataset.entry import fingerprint
from ocelot_data.dataset.plain import open_folder
from ocelot_data.episode import plans
from ocelot_data.episode.features import SPLITS, Features
from ocelot_data.episode.file import DAMAGE, EpisodeFile
from ocelot_data.episode.offsets import Offsets
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.features import TASK as FOLLOW_FACE
from ocelot_data.pan_tilt.replanning import Replanner

Sample = dict[str, Any]
LONGEST_CHUNK = 10_000
_Reader = Callable[[range, str], np.ndarray]
"""Reads a range of rows from a named array of an open episode."""


class _FileCache(NamedTuple):
    """Cached details of an episode's file. Valid until the file's inode, size or mtime changes."""

    identity: tuple[int, int, int]
    texts: dict[str, str]
    """The command, and the label if there is one."""
    indices: dict[str, np.ndarray]
    """The scalars, such as `target`, by which a column selects one object from an array."""
    offsets: Offsets | None
    stand_ins: dict[str, np.ndarray]
    """Substitutes for arrays that an older file format lacks."""
    replan: plans.Replan | None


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
    features: Features
    """The dataset's task, rig, frame rate, cameras, state and action."""

    def __init__(
        self,
        path: Path | str,
        split: str | None = None,
        labels: Collection[str] | None = None,
        chunk: int | None = None,
    ) -> None:
        """With `chunk=n`, each frame also has `actions`: the oracle's next n actions from that state."""
        if chunk is not None and not (isinstance(chunk, int | np.integer) and 1 <= chunk <= LONGEST_CHUNK):
            raise InputError(f"chunk is {chunk!r}; give a whole number of steps from 1 to {LONGEST_CHUNK:,}")
        if split not in (None, *SPLITS):
            raise InputError(f"there is no split {split!r}; choose among {', '.join(SPLITS)}")
        self.split, self.chunk = split, chunk
        self._folder = open_folder(Path(path).expanduser().absolute())
        chosen = [labels] if isinstance(labels, str) else labels
        self.names, self.lengths, self._fingerprints = self._folder.contents(split, chosen)
        self.features = features = self._folder.features
        self._cameras = [(f"frame{features.suffix(name)}", size) for name, size in features.cameras.items()]
        self._columns = features.columns
        self._replans = bool(chunk) and features.task == FOLLOW_FACE and "face_pos" in features.arrays
        needed = [name for column in self._columns.values() for name in column.arrays]
        needed += [name for name in (plans.PERTURBED, "face_pos") if chunk and name in features.arrays]
        self._arrays = list(dict.fromkeys(needed))
        self._caches: dict[int, _FileCache] = {}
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

    def signals(self, episode: int) -> Signals:
        """Return everything in an episode except its frames."""
        with self._open(episode) as file, self._hdf5(file) as opened:
            return self._verified(episode, opened)

    def _sample(self, index: int) -> Sample:
        episode = int(self._starts.searchsorted(index, "right")) - 1
        step = index - self._starts.item(episode)
        clip = self._clip(episode, range(step, step + 1))
        return {key: value if isinstance(value, str) else value[0] for key, value in clip.items()}

    @contextmanager
    def _open(self, episode: int) -> Iterator[FileIO]:
        """Open an episode's file. One handle serves frames and labels, so both are from the same version."""
        path = self._folder.filename(self.names.item(episode))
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

    def _hdf5(self, file: FileIO) -> EpisodeFile:
        return self._folder.file_type(Path(file.name), self.features, file)

    def _verified(self, episode: int, file: EpisodeFile) -> Signals:
        signals = file.signals()
        listed = self._fingerprints[episode].decode(), self.lengths[episode]
        split = signals.facts.get("split", self.split)
        if (fingerprint(signals), len(file)) != listed or self.split not in (None, split):
            raise InputError(
                f"{file.path} is not the episode that was listed when the dataset was opened; "
                "open it again, or run `ocelot check`"
            )
        return signals

    def _clip(self, episode: int, steps: range) -> Sample:
        with self._open(episode) as file:
            cached = self._caches.get(episode)
            if cached and (offsets := cached.offsets) and cached.identity == _identity(file):
                frames = [
                    [offsets.frame(file, camera, size, step) for step in steps]
                    for camera, (_, size) in enumerate(self._cameras)
                ]
                read: _Reader = partial(_read_directly, offsets, cached.stand_ins, file)
            else:
                cached, frames, read = self._through_hdf5(episode, file, steps)
            rows = partial(read, steps)
            sample: Sample = {
                name: column.values(rows, len(steps), cached.indices)
                for name, column in self._columns.items()
            }
            if self.chunk:
                sample |= self._chunks(cached, read, self.lengths.item(episode), steps, self.chunk)
        for (key, _), some in zip(self._cameras, frames, strict=True):
            sample[key] = np.stack(some) if len(some) > 1 else some[0][None]
        sample.update(cached.texts, episode=self.names.item(episode), step=np.arange(steps.start, steps.stop))
        return sample

    def _chunks(self, cached: _FileCache, read: _Reader, length: int, steps: range, size: int) -> Sample:
        whole = cache(partial(read, range(length)))
        action = self.features.action.values(whole, length, cached.indices)
        perturbed = whole(plans.PERTURBED) if plans.PERTURBED in self.features.arrays else None
        chunks = [plans.chunk(action, perturbed, whole, cached.replan, step, size) for step in steps]
        actions, padding = map(np.array, zip(*chunks, strict=True))
        return {"actions": actions, "action_is_pad": padding}

    def _through_hdf5(
        self, episode: int, file: FileIO, steps: range
    ) -> tuple[_FileCache, list[list[np.ndarray]], _Reader]:
        with self._hdf5(file) as opened:
            signals = self._verified(episode, opened)
            frames = [
                list(camera.frames(slice(steps.start, steps.stop))) for camera in opened.cameras.values()
            ]
            stand_ins = {name: signals.arrays[name] for name in opened.stand_ins()}
            offsets = Offsets.find(opened, signals, [name for name in self._arrays if name not in stand_ins])
        texts = {"cmd": signals.cmd} | ({"label": signals.facts["label"]} if signals.facts else {})
        indices = {c.index: signals.arrays[c.index] for c in self._columns.values() if c.index}
        replan = Replanner.of(signals) if self._replans else None
        cached = self._caches[episode] = _FileCache(
            _identity(file), texts, indices, offsets, stand_ins, replan
        )
        return cached, frames, lambda some, name: signals.arrays[name][some.start : some.stop].copy()


def _read_directly(
    offsets: Offsets, stand_ins: dict[str, np.ndarray], file: FileIO, steps: range, name: str
) -> np.ndarray:
    if name in stand_ins:
        return stand_ins[name][steps.start : steps.stop].copy()
    return offsets.read(file, steps, name)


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


def _identity(file: FileIO) -> tuple[int, int, int]:
    status = os.fstat(file.fileno())
    return status.st_ino, status.st_size, status.st_mtime_ns
