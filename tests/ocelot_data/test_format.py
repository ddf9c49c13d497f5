"""The files, through the libraries that a trainer would use on them."""

import hashlib
import json
from collections import defaultdict

import cv2
import h5py
import numpy as np
import pandas as pd
import pytest

from ocelot.simulation.replay import replay
from ocelot_data.dataset.folder import Folder
from ocelot_data.errors import InputError
from tests.support.datasets import make_dataset
from tests.support.tampering import read, rewrite


@pytest.fixture(scope="module")
def raw(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("raw") / "dataset", episodes=24, frames="raw")


def test_plain_h5py_reads_every_field_as_documented(raw):
    with h5py.File(raw / "episodes/ep_000000.h5") as file:
        metadata = json.loads(file["metadata"][()])
        faces = len(metadata["face_ids"])
        assert {name: (data.shape, data.dtype.name) for name, data in file.items()} == {
            "frames": ((15, 224, 224, 3), "uint8"),
            **dict.fromkeys(["cmd", "metadata"], ((), "object")),
            **dict.fromkeys(["pan_vel", "tilt_vel"], ((15,), "float32")),
            **dict.fromkeys(["joint_pos", "executed_vel", "feedforward"], ((15, 2), "float32")),
            "timestamp": ((15,), "float64"),
            **dict.fromkeys(["perturbed", "target_visible"], ((15,), "bool")),
            "target": ((), "int64"),
            "face_pos": ((15, faces, 3), "float32"),
            "face_px": ((15, faces, 2), "float32"),
            "face_box": ((15, faces, 4), "float32"),
            "intrinsics": ((3, 3), "float64"),
            "extrinsics": ((15, 4, 4), "float64"),
        }
        assert (file["frames"].chunks, file["frames"].compression) == ((1, 224, 224, 3), "gzip")
        assert np.array_equal(file["frames"][()], read(raw, "ep_000000")[1])
    assert {"schema_version", "scenario_id", "label", "seed", "engine", "background_ids", "scenario"} <= set(
        metadata
    )
    assert len(metadata["scenario_id"]) == 32


def test_every_jpeg_frame_is_within_34_db_of_the_raw_one(raw, sound_dataset):
    for path in (raw / "episodes").iterdir():
        with h5py.File(path) as exact, h5py.File(sound_dataset / "episodes" / path.name) as small:
            for frame, jpeg in zip(exact["frames"], small["frames_jpeg"], strict=True):
                assert cv2.PSNR(frame, cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB)) >= 34


def test_the_index_and_the_statistics_describe_the_files(raw):
    index, metadata = pd.read_parquet(raw / "index.parquet"), json.loads((raw / "metadata.json").read_text())
    paths = [raw / f"episodes/{name}.h5" for name in index.episode]
    assert index.sha256.tolist() == [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
    assert (raw / "val.txt").read_text().split() == index.episode[index.split == "val"].tolist()
    actions = np.concatenate([read(raw, name)[0].action for name in index.episode])
    assert metadata["statistics"]["action_std"] == pytest.approx(actions.std(axis=0), 1e-5)
    assert (metadata["schema_version"], metadata["counts"]["frames"], metadata["settings"]["episodes"]) == (
        2,
        360,
        24,
    )


def test_twins_have_the_same_first_frame(raw):
    firsts = defaultdict(list)
    for entry in Folder(raw).entries():
        firsts[entry.scenario_id].append(read(raw, entry.episode)[1][0])
    twins = [pair for pair in firsts.values() if len(pair) == 2]
    assert len(twins) >= 1 and all(np.array_equal(*pair) for pair in twins)


def test_a_newer_schema_is_refused(dataset_copy):
    (dataset_copy / "metadata.json").write_text('{"schema_version": 3}')
    with pytest.raises(InputError, match="upgrade Ocelot"):
        Folder(dataset_copy).entries()


def test_replay_makes_the_same_bytes_and_a_video(raw, sound_dataset, tmp_path):
    assert replay(raw, "ep_000007").identical
    assert replay(sound_dataset, "7", video=tmp_path / "v.mp4").identical
    assert cv2.VideoCapture(str(tmp_path / "v.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 15


@pytest.mark.parametrize("changed", ["frame", "action"])
def test_replay_notices_a_changed_episode(dataset_copy, changed):
    signals, frames = read(dataset_copy, "ep_000007")
    if changed == "frame":
        frames[3] = frames[3] // 2
    else:
        signals.tilt_vel[3] += 0.01
    rewrite(dataset_copy, "ep_000007", signals, frames)
    assert not replay(dataset_copy, "7").matches
