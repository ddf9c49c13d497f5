"""What release 0.1.0 wrote still reads, checks, merges and exports."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest

from ocelot.simulation.following.assets.library import Library, Manifest, read_manifest
from ocelot.simulation.following.assets.sources import builtin_folder, open_alone
from ocelot.simulation.replay import replay
from ocelot_data import Dataset
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from tests.support.datasets import check, export_lerobot, make_dataset
from tests.support.rigs import RIG
from tests.support.stored import stored
from tests.support.terminal import digests

FIXTURES = Path(__file__).parents[1] / "fixtures/schema1"


@pytest.fixture
def old(served):
    return shutil.copytree(FIXTURES, served.folder, dirs_exist_ok=True)


@pytest.fixture
def builtin(tmp_path):
    """The built-in library, with the ids that its pictures had on the processor that made the fixtures.

    Another processor rounds a few pixels differently, and an id is a digest of the bytes.
    """

    def held(folder):
        return [a.model_copy(update={"file": str(folder / a.file)}) for a in read_manifest(folder).assets]

    assets = held(builtin_folder())
    places = json.loads(FIXTURES.with_name("schema1-builtin.json").read_text())
    assets += [
        assets[place].model_copy(update={"id": old})
        for old, place in places.items()
        if assets[place].id != old
    ]
    assets += held(FIXTURES / "library")
    (tmp_path / "builtin").mkdir()
    (tmp_path / "builtin/library.json").write_text(Manifest(assets=assets).model_dump_json())
    return tmp_path / "builtin"


@pytest.mark.parametrize(("name", "episodes"), [("dataset", 8), ("from-library", 3)])
def test_it_reads_whole_and_passes_the_gates(name, episodes):
    dataset = Dataset(FIXTURES / name)
    assert len(dataset) == 3 * episodes and dataset.features.rig == RIG.model_dump(mode="json")
    for sample in dataset:
        file, step = stored(FIXTURES / name, sample["episode"]), sample["step"]
        assert np.abs(sample["frame"] - file["frames"][step].astype(int)).max() <= 1
        assert (sample["cmd"], sample["action"].tolist()) == (file["cmd"], file["action"][step].tolist())
        box = file["face_box"][step, file["target"]] if file["target"] >= 0 else np.zeros(4)
        assert sample["target_box"].tolist() == box.tolist()
        assert sample["target_visible"] == (file["target"] >= 0)
    assert check(FIXTURES / name).headline.startswith("13 passed")


def test_the_library_opens_and_its_episodes_replay(builtin, monkeypatch):
    library = open_alone(str(FIXTURES / "library"))
    library.require_unchanged()
    assert len(library.assets) == 10
    monkeypatch.setattr(Library, "require_unchanged", lambda _: None)
    for name, episodes in ("from-library", 3), ("dataset", 8):
        assert all(replay(FIXTURES / name, str(n), [str(builtin)]).matches for n in range(episodes))


def test_it_merges_with_an_old_shard_and_new_episodes_and_exports(old, served, builtin):
    before = digests(old / "dataset", "**/*")
    inputs = [
        old / "dataset",
        old / "from-library",
        old / "shard",
        make_dataset(old / "new", episodes=4, seed=3),
    ]
    assert merge(old / "all", inputs).episodes == 17
    assert check(old / "all").passed and before == digests(old / "dataset", "**/*")
    assert json.loads((old / "all/metadata.json").read_text())["schema_version"] == 2
    export_lerobot(old / "all", old / "lerobot", whole_episodes=True)
    exported = pd.concat(map(pd.read_parquet, old.glob("lerobot/*/data/*/*.parquet")))
    wanted = [stored(old / "all", f"ep_{n:06d}")["action"] for n in range(17)]
    assert sorted(map(tuple, exported["action"])) == sorted(map(tuple, np.concatenate(wanted)))
    assert "17 episodes" in served.run(f"ocelot export droid all droid --workers 1 --assets {builtin}")
    assert len(list(old.glob("droid/**/depth/*.png"))) == 13 * 3 + 4 * 15


def test_extending_it_with_another_world_is_refused_and_changes_nothing(old, served):
    said = served.run("ocelot collect --episodes 10 --seconds 0.2 --frames jpeg --no-push --workers 1", 2)
    assert "faces.bodies" in said and "choose another --output" in said
    assert digests(FIXTURES / "dataset") == digests(old / "dataset")


def test_one_that_was_made_with_an_edited_urdf_keeps_its_own_rate(old):
    for path in old.glob("dataset/episodes/*.h5"):
        with h5py.File(path, "r+") as file:
            file["timestamp"][:] = np.arange(3) / 30
    assert Dataset(old / "dataset").features.rate_hz == 30
    with pytest.raises(InputError, match=r"rig\.camera\.rate_hz \(15, not 30\)"):
        merge(old / "all", [old / "dataset", old / "from-library"])
