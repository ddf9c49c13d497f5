import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import h5py
import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot_data import Dataset
from ocelot_data.episode import codec
from ocelot_data.episode.offsets import Offsets
from ocelot_data.episode.writer import EpisodeWriter, encoder
from ocelot_data.errors import InputError
from tests.support.datasets import make_dataset
from tests.support.lerobot_env import ROOT, run_with_lerobot
from tests.support.stored import listed, make_uneven, stored


@pytest.fixture(scope="module")
def jpeg(tmp_path_factory):
    return make_uneven(tmp_path_factory.mktemp("reader") / "jpeg", {3: 16, 7: 2})


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    return make_uneven(tmp_path_factory.mktemp("reader") / "raw", {4: 2, 5: 2}, frames="raw")


@pytest.fixture(params=["jpeg", "raw"])
def path(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def copy(path, tmp_path):
    return shutil.copytree(path, tmp_path / "copy")


def expected(path, episode):
    file = stored(path, episode)
    length, target = len(file["frames"]), file["target"]
    return {
        key: file[key] for key in ("cmd", "action", "joint_pos", "executed_vel", "perturbed", "timestamp")
    } | {
        "frame": file["frames"],
        "target_visible": file["target_visible"],
        "state": file["joint_pos"],
        "label": file["metadata"]["label"],
        "episode": episode,
        "step": np.arange(length),
        "has_target": np.full(length, target >= 0),
        "target_px": file["face_px"][:, target] if target >= 0 else np.zeros((length, 2), np.float32),
        "target_box": file["face_box"][:, target] if target >= 0 else np.zeros((length, 4), np.float32),
    }


def cut(episode, steps):
    return {key: value if isinstance(value, str) else value[steps] for key, value in episode.items()}


def assert_same(samples, wanted):
    for sample, other in zip(samples, wanted, strict=True):
        assert sample.keys() == other.keys()
        for key, value in sample.items():
            assert np.array_equal(value, other[key]), key
            assert np.asarray(value).dtype == np.asarray(other[key]).dtype, key


def all_expected(path):
    return [expected(path, file.stem) for file in sorted(path.glob("episodes/*.h5"))]


def frames_of(episodes):
    return [cut(episode, step) for episode in episodes for step in range(len(episode["action"]))]


def test_every_frame_is_what_h5py_reads_on_the_first_pass_and_the_second(path):
    dataset, wanted = Dataset(path), frames_of(all_expected(path))
    assert_same(dataset, wanted)
    assert_same(reversed(dataset), wanted[::-1])


def test_episodes_with_nobody_and_with_several_faces_give_the_same_shapes(jpeg):
    dataset = Dataset(jpeg)
    assert {0, 1, 2} <= {dataset.signals(n).face_px.shape[1] for n in range(len(dataset.names))}
    assert len({tuple(map(np.shape, sample.values())) for sample in dataset}) == 1


def test_whole_episodes(path):
    episodes = Dataset(path).episodes
    assert_same([*episodes, *episodes], all_expected(path) * 2)


@pytest.mark.parametrize(("length", "stride"), [(1, 1), (3, 2), (4, 1), (2, 9), (8, 1)])
def test_windows_never_leave_their_episode(jpeg, length, stride):
    wanted = [
        cut(episode, slice(first, first + length))
        for episode in all_expected(jpeg)
        for first in range(0, len(episode["step"]) - length + 1, stride)
    ]
    assert_same(Dataset(jpeg).windows(length, stride), wanted)


def test_it_indexes_like_a_list(raw):
    dataset, wanted = Dataset(raw), frames_of(all_expected(raw))
    assert_same([dataset[-1], dataset[np.int64(5)], *dataset[2:9:3]], [wanted[-1], wanted[5], *wanted[2:9:3]])
    for outside in (len(wanted), -len(wanted) - 1):
        with pytest.raises(IndexError):
            dataset[outside]


def test_a_split_holds_the_episodes_of_its_list(jpeg):
    for split in ("train", "val", "test"):
        wanted = [expected(jpeg, name) for name in listed(jpeg, split)]
        assert_same(Dataset(str(jpeg), split), frames_of(wanted))


def test_bad_requests_name_their_cause(jpeg, tmp_path):
    with pytest.raises(InputError, match="train, val, test"):
        Dataset(jpeg, "validation")
    with pytest.raises(InputError, match="is not a dataset"):
        Dataset(tmp_path / "nothing")
    with pytest.raises(InputError, match="1 or more"):
        Dataset(jpeg).windows(0)


def test_changing_a_sample_changes_no_later_one(path):
    dataset = Dataset(path)
    for _ in range(2):
        for key in ("frame", "action", "target_box"):
            dataset[0][key][...] = 7
    assert_same([dataset[0]], [cut(expected(path, "ep_000000"), 0)])


def test_hdf5_opens_each_file_once_and_none_stays_open(path, monkeypatch):
    opened, original = [], h5py.File
    monkeypatch.setattr(h5py, "File", lambda *args, **named: opened.append(1) or original(*args, **named))
    dataset = Dataset(path)
    assert not opened
    assert len([*dataset, *dataset]) == 2 * len(dataset)
    assert len(opened) == len(dataset.names)
    assert not [file for file in psutil.Process().open_files() if file.path.startswith(str(path))]


def test_it_survives_pickling_threads_and_a_change_of_directory(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    dataset = Dataset(path.name)
    dataset[0]
    monkeypatch.chdir("/")
    clone = pickle.loads(pickle.dumps(dataset))
    with ThreadPoolExecutor(4) as pool:
        assert_same(pool.map(clone.__getitem__, range(len(clone))), frames_of(all_expected(path)))


@pytest.mark.parametrize("read_before", [False, True])
@pytest.mark.parametrize("put", [os.replace, shutil.copyfile])
def test_a_file_swapped_for_another_episode_is_refused(copy, put, read_before):
    dataset = Dataset(copy)
    if read_before:
        dataset[0]
    put(copy / "episodes/ep_000001.h5", copy / "episodes/ep_000000.h5")
    with pytest.raises(InputError, match=r"ep_000000.h5 is not the episode that was listed"):
        dataset[0]


def test_a_file_overwritten_in_the_middle_of_a_read_is_refused(copy, monkeypatch):
    dataset, labels = Dataset(copy), Offsets.read
    dataset[0]

    def overwrite_first(*arguments):
        shutil.copyfile(copy / "episodes/ep_000001.h5", copy / "episodes/ep_000000.h5")
        return labels(*arguments)

    os.utime(copy / "episodes/ep_000000.h5", (0, 0))
    dataset[0]
    monkeypatch.setattr(Offsets, "read", overwrite_first)
    with pytest.raises(InputError, match="overwritten"):
        dataset[0]


def test_an_open_reader_keeps_its_episodes_when_the_dataset_is_made_again_larger(tmp_path):
    path = make_dataset(tmp_path / "dataset", episodes=2, seconds=0.2)
    dataset = Dataset(path)
    before = list(dataset)
    shutil.rmtree(path)
    make_dataset(path, episodes=3, seconds=0.2)
    assert_same(dataset, before)
    assert len(Dataset(path)) == 9


def test_a_file_that_another_tool_repacked_reads_the_same(path, copy):
    with (
        h5py.File(path / "episodes/ep_000000.h5") as old,
        h5py.File(copy / "episodes/ep_000000.h5", "w") as new,
    ):
        for name, array in old.items():
            packing = {"compression": "lzf"} if array.shape and array.size else {}
            new.create_dataset(name, data=array[()], dtype=array.dtype, **packing)
    assert_same(Dataset(copy), frames_of(all_expected(path)))


@pytest.mark.parametrize("spoil", [os.unlink, lambda file: os.truncate(file, 5000)])
def test_a_missing_or_cut_file_is_named(copy, spoil):
    dataset = Dataset(copy)
    dataset[0]
    spoil(copy / "episodes/ep_000000.h5")
    with pytest.raises(InputError, match="ep_000000"):
        dataset[0]


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.lists(st.integers(0, 224), min_size=7, max_size=7), st.sampled_from(["jpeg", "raw"]))
def test_frames_of_any_size_are_found_where_hdf5_put_them(jpeg, tmp_path_factory, noisy_rows, encoding):
    """Small JPEGs share one of HDF5's heaps, and large ones have their own."""
    copy = shutil.copytree(jpeg, tmp_path_factory.mktemp("sizes") / "copy", copy_function=os.link)
    dataset, frames = Dataset(copy), np.zeros((7, 224, 224, 3), np.uint8)
    writer = EpisodeWriter(dataset.features, encoding)
    for step, rows in enumerate(noisy_rows):
        frames[step, :rows] = np.random.default_rng(step).integers(256, size=(rows, 224, 3))
        writer.add_frames(frames[step])
    content = writer.finish(dataset.signals(-1)).content
    (last := copy / f"episodes/{dataset.names[-1]}.h5").unlink()
    last.write_bytes(content)
    dataset[-1]
    wanted = [codec.decode(encoder(encoding, (224, 224))(frame), encoding, (224, 224)) for frame in frames]
    assert np.array_equal(dataset.episodes[-1]["frame"], wanted)


def write_plain(path, length, **packing):
    rng = np.random.default_rng(length)
    frames, action = rng.integers(4, size=(length, 224, 224, 3), dtype=np.uint8), rng.normal(size=(length, 2))
    with h5py.File(path, "w") as file:
        file.create_dataset("frames", data=frames, **packing)
        file["pan_vel"], file["tilt_vel"] = action.T
        file["cmd"], file["metadata"] = "suis le visage à gauche", "{}"
    labels = {"cmd": "suis le visage à gauche", "action": action.astype(np.float32)}
    return labels | {"frame": frames, "episode": path.stem, "step": np.arange(length)}


def test_plain_files_of_earlier_collectors(tmp_path):
    first = write_plain(tmp_path / "a.h5", 2, compression="gzip")
    second = write_plain(tmp_path / "b.hdf5", 3)
    assert_same(Dataset(tmp_path), frames_of([first, second]))
    assert_same(Dataset(tmp_path / "a.h5").episodes, [first])
    with pytest.raises(InputError, match=r"no val\.txt"):
        Dataset(tmp_path, "val")
    (tmp_path / "val.txt").write_text("\ufeffb.hdf5\r\n\r\n")
    assert_same(Dataset(tmp_path, "val"), frames_of([second]))
    (tmp_path / "val.txt").write_text("c\n")
    with pytest.raises(InputError, match="lists c"):
        Dataset(tmp_path, "val")


def test_a_plain_file_that_changed_its_length_is_refused(tmp_path):
    write_plain(tmp_path / "a.h5", 2)
    dataset = Dataset(tmp_path)
    write_plain(tmp_path / "a.h5", 3)
    with pytest.raises(InputError, match="not the episode that was listed"):
        dataset[0]


def test_importing_the_errors_imports_no_reader():
    subprocess.run(
        [sys.executable, "-c", "import sys, ocelot_data.errors; sys.exit('numpy' in sys.modules)"], check=True
    )


@pytest.mark.real
def test_a_dataloader_with_four_workers_started_after_a_read_returns_the_same_bytes(jpeg, raw):
    seen = run_with_lerobot(ROOT / "tests/support/dataloader_probe.py", jpeg, raw)
    for way, count in {"fork": 80, "spawn": 80, "windows": 36}.items():
        assert len(set(seen[way]["direct"])) == count
        assert seen[way]["loaded"] == seen[way]["direct"]
