import shutil
import subprocess
import sys

import cv2
import numpy as np
import pytest

from ocelot.simulation.replay import replay
from ocelot.simulation.settings import validated
from ocelot.simulation.version import code_version
from ocelot.simulation.worker.collection import fill_shard
from ocelot_data import Dataset
from ocelot_data.atomic import new_folder
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from tests.support.datasets import check, export_lerobot, make_dataset
from tests.support.tampering import read, rewrite
from tests.support.terminal import ROOT, digests

SMALL = validated({"episodes": 24, "seconds": 1, "frames": "jpeg"})


def shards(folder, count):
    for index in range(count):
        list(fill_shard(SMALL, folder / f"s{index}", index, count))
    return [folder / f"s{index}" for index in range(count)]


def test_shards_in_any_order_give_the_same_bytes_without_a_copy(sound_dataset, tmp_path):
    parts = shards(tmp_path, 5)
    merge(tmp_path / "all", parts[::-1])
    assert digests(tmp_path / "all") == digests(sound_dataset)
    assert (tmp_path / "all/episodes/ep_000000.h5").samefile(parts[0] / "episodes/ep_000000.h5")
    with pytest.raises(InputError, match=r"5 of the 24 episodes.*missing, ep_000019 first"):
        merge(tmp_path / "some", parts[:4])


def test_a_shard_resumes_after_a_torn_journal_and_a_torn_file(sound_dataset, tmp_path):
    (shard,) = shards(tmp_path, 1)
    (journal,) = (shard / "journals").iterdir()
    journal.write_bytes(journal.read_bytes()[:-40])
    (shard / "episodes/ep_000004.h5").write_bytes(b"")
    assert [entry.episode for entry in fill_shard(SMALL, shard)] == ["ep_000004", "ep_000023"]
    assert digests(shard) == digests(sound_dataset)
    with pytest.raises(InputError, match=r"seed \(0, not 1\)"):
        fill_shard(validated(SMALL.flat() | {"seed": 1}), shard)


def test_runs_are_renumbered_without_duplicates_and_left_untouched(dataset_copy, tmp_path):
    prefix, other = (
        make_dataset(tmp_path / "prefix", episodes=5),
        make_dataset(tmp_path / "other", seed=9, seconds=2),
    )
    before = [digests(path, "**/*") for path in (dataset_copy, prefix, other)]
    merged = merge(tmp_path / "deep/all", [dataset_copy, prefix, other])
    assert (merged.episodes, merged.duplicates) == (36, 5)
    assert before == [digests(path, "**/*") for path in (dataset_copy, prefix, other)]
    assert digests(tmp_path / "deep/all")["ep_000024.h5"] == digests(other)["ep_000000.h5"]
    metadata = Folder(tmp_path / "deep/all").metadata()
    assert metadata.counts["frames"] == 24 * 15 + 12 * 30
    assert [source.settings["seed"] for source in metadata.sources] == [0, 9]
    assert check(tmp_path / "deep/all").passed and replay(tmp_path / "deep/all", "30").identical


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"frames": "raw"}, r"frames \(raw, not jpeg\)"),
        ({"oracle": {"normal": {"kp": 6, "cap": 2}}}, "oracle.normal.kp"),
    ],
)
def test_incompatible_datasets_are_refused(sound_dataset, tmp_path, settings, named):
    with pytest.raises(InputError, match=named):
        merge(tmp_path / "all", [sound_dataset, make_dataset(tmp_path / "other", episodes=1, **settings)])
    assert not (tmp_path / "all").exists()


def test_a_merge_that_would_leak_is_refused(sound_dataset, tmp_path):
    other = make_dataset(tmp_path / "other", episodes=1, seed=9)
    signals, frames = read(other, "ep_000000")
    elsewhere = next(e for e in Folder(sound_dataset).entries() if e.split != signals.metadata["split"])
    signals.metadata["background_ids"] = elsewhere.split_keys[1]
    rewrite(other, "ep_000000", signals, frames)
    with pytest.raises(InputError, match="would leak: background"):
        merge(tmp_path / "all", [sound_dataset, other])


def test_a_merge_overwrites_nothing_and_needs_every_file(dataset_copy, sound_dataset, tmp_path):
    with pytest.raises(InputError, match="already exists"):
        merge(dataset_copy, [sound_dataset])
    shutil.rmtree(dataset_copy / "episodes")
    with pytest.raises(InputError, match="24 of the 24"):
        merge(tmp_path / "all", [dataset_copy])


def test_a_merge_leaves_alone_a_folder_that_another_is_still_making(sound_dataset, tmp_path):
    with new_folder(tmp_path / "all") as draft:
        (draft / "first").touch()
        with pytest.raises(InputError, match="another command is writing"):
            merge(tmp_path / "all", [sound_dataset])
    assert [path.name for path in (tmp_path / "all").iterdir()] == ["first"]


def test_a_merge_clears_its_own_leftovers_and_not_a_neighbour_s(sound_dataset, tmp_path):
    own, neighbours = tmp_path / ".all[1].0123abcd.partial", tmp_path / ".all[1].v2.0123abcd.partial"
    own.mkdir()
    neighbours.mkdir()
    merge(tmp_path / "all[1]", [sound_dataset])
    assert (own.exists(), neighbours.exists()) == (False, True)


def test_each_episode_keeps_the_version_of_the_code_that_made_it(tmp_path):
    """The shard is begun by a copy of the code with one comment more, and finished by this one."""
    shutil.copytree(ROOT / "src", tmp_path / "code")
    with (tmp_path / "code/ocelot/simulation/following/world/sensor.py").open("a") as file:
        file.write("# changed\n")
    script = """
from ocelot.simulation.settings import validated
from ocelot.simulation.worker.collection import *
next(iter(fill_shard(validated(dict(episodes=3, seconds=1, frames="jpeg")), Path("../s"))))
print(code_version())
"""
    earlier = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path / "code", text=True
    ).strip()
    list(fill_shard(SMALL.model_copy(update={"episodes": 3}), tmp_path / "s"))
    merge(tmp_path / "d", [tmp_path / "s"])
    folder = Folder(tmp_path / "d")
    assert [source.code_version for source in folder.metadata().sources] == [earlier, code_version()]
    assert [entry.code_version for entry in folder.entries()] == [earlier, code_version(), code_version()]


@pytest.mark.parametrize("use", ["read", "read a split", "export", "merge"])
def test_an_edited_split_list_is_refused_and_not_passed_over(dataset_copy, tmp_path, use):
    dropped, *rest = (dataset_copy / "train.txt").read_text().split()
    (dataset_copy / "train.txt").write_text("\n".join(rest))
    with pytest.raises(InputError, match=f"train.txt was edited: it lacks {dropped}"):
        {
            "read": lambda: Dataset(dataset_copy),
            "read a split": lambda: Dataset(dataset_copy, "train"),
            "export": lambda: export_lerobot(dataset_copy, tmp_path / "out"),
            "merge": lambda: merge(tmp_path / "out", [dataset_copy]),
        }[use]()


def test_a_replay_s_video_shows_the_stored_frames(dataset_copy, tmp_path):
    signals, frames = read(dataset_copy, "ep_000000")
    rewrite(dataset_copy, "ep_000000", signals, [np.full_like(frame, (250, 0, 0)) for frame in frames])
    assert not replay(dataset_copy, "0", video=tmp_path / "v.mp4").matches
    shown = cv2.VideoCapture(str(tmp_path / "v.mp4")).read()[1]
    assert np.median(shown, axis=(0, 1)) == pytest.approx((0, 0, 250), abs=10)
