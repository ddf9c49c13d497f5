"""Action chunks, from the reader and in the LeRobot export, against the simulation run again."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.chunks import misses_deg
from ocelot_data import Dataset
from ocelot_data.episode.plans import chunk
from ocelot_data.errors import InputError
from tests.support.datasets import export_lerobot, make_dataset
from tests.support.replaying import oracle_from

SCHEMA1 = Path(__file__).parents[1] / "fixtures/schema1/dataset"
SMALL = {"frame": [96, 96]}
RUNS = {
    "kicked": {"episodes": 40, "rig": SMALL},
    "servos": {"episodes": 20, "rig": SMALL | {"servo": "sg90"}},
    "driven": {"episodes": 8, "rig": SMALL, "driver": "tests.support.policies:Fussy"},
}


@pytest.fixture(scope="module", params=[*RUNS, "schema 1"])
def dataset(request, tmp_path_factory):
    if request.param not in RUNS:
        return SCHEMA1
    return make_dataset(tmp_path_factory.mktemp("chunks") / "dataset", seconds=2, **RUNS[request.param])


def test_a_chunk_is_what_the_oracle_goes_on_to_do_from_that_frame(dataset):
    data, replanned = pickle.loads(pickle.dumps(Dataset(dataset, chunk=12))), 0
    signals = {name: data.signals(number) for number, name in enumerate(data.names)}
    for sample in data[:: 1 + len(data) // 250]:
        episode, step = signals[sample["episode"]], sample["step"]
        wanted = [each.label for each in oracle_from(episode, step, 12)[0]]
        assert sample["actions"].shape == (12, 2) and sample["actions"].dtype == np.float32
        assert sample["action_is_pad"].tolist() == [n >= len(wanted) for n in range(12)]
        assert np.array_equal(sample["actions"][0], sample["action"])
        np.testing.assert_allclose(sample["actions"][: len(wanted)], wanted, atol=5e-3)
        replanned += np.abs(episode.action[step : step + 12] - wanted).max() > 0.05
    assert replanned


def test_windows_have_a_chunk_for_each_frame(sound_dataset):
    data = Dataset(sound_dataset, chunk=4)
    assert np.array_equal(data.windows(3)[5]["actions"], [sample["actions"] for sample in data[5:8]])
    assert "actions" not in Dataset(sound_dataset)[0]


@pytest.mark.parametrize("size", [0, -1, 2.5, "8", 10**9])
def test_a_chunk_size_that_makes_no_sense_is_refused(sound_dataset, size):
    with pytest.raises(InputError, match="whole number of steps"):
        Dataset(sound_dataset, chunk=size)


@pytest.mark.parametrize(
    ("step", "actions", "real"), [(0, [0, 1, 1], 2), (2, [2, 2, 2], 0), (3, [3, 4, 5], 3), (4, [4, 5, 5], 2)]
)
def test_without_an_oracle_a_chunk_stops_before_a_perturbed_frame(step, actions, real):
    found, padding = chunk(np.arange(6.0)[:, None], np.arange(6) == 2, None, None, step, 3)
    assert (found[:, 0].tolist(), (~padding).sum()) == (actions, real)


def test_the_reader_chooses_by_label(sound_dataset):
    assert {sample["label"] for sample in Dataset(sound_dataset, labels=["stop", "slow"])} == {"stop", "slow"}
    with pytest.raises(InputError, match="no episode of 'stpo'"):
        Dataset(sound_dataset, labels=["stpo"])


def test_exported_actions_lead_from_each_row_to_the_next(dataset, tmp_path):
    export_lerobot(dataset, tmp_path / "out")
    source, exported = Dataset(dataset), 0
    for split in (tmp_path / "out").iterdir():
        for _, rows in pd.read_parquet(split / "data").groupby("episode_index"):
            state, action = np.stack(rows["observation.state"]), np.stack(rows["action"])
            np.testing.assert_allclose(np.diff(state, axis=0) * 15, action[:-1], atol=1e-4)
            exported += len(rows)
    driven = np.array([source.signals(n).metadata["driver"] != "oracle" for n in range(len(source.names))])
    kept = [
        episode["perturbed"].size if d else (~episode["perturbed"]).sum()
        for episode, d in zip(source.episodes, driven, strict=True)
    ]
    assert exported == sum(kept) > 0


@pytest.mark.real
def test_lerobots_own_chunks_end_where_the_oracle_would(tmp_path):
    dataset = make_dataset(tmp_path / "dataset", episodes=20, seconds=6, rig=SMALL)
    export_lerobot(dataset, tmp_path / "out", splits=["train"])
    _, misses = misses_deg(dataset, tmp_path / "out", every=7)
    assert misses.keys() == {8, 16, 50} and max(map(max, misses.values())) < 0.01
