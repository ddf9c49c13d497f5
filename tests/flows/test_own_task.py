"""A task that Ocelot has never heard of, with two cameras and five actions."""

import json
import shutil

import h5py
import numpy as np
import pytest
from pydantic import ValidationError

from ocelot.simulation.settings import validated
from ocelot_data import Dataset
from ocelot_data.dataset.merge import merge
from ocelot_data.episode.features import Column, Features
from ocelot_data.errors import InputError
from tests.support import lerobot_sample, toy_task
from tests.support.checkout import pulled
from tests.support.datasets import make_dataset
from tests.support.lerobot_env import run_with_lerobot
from tests.support.terminal import digests

SPEC = "tests.support.toy_task:Reach"


@pytest.fixture
def project(served):
    shutil.copy(toy_task.__file__, served.folder / "toy.py")
    (served.folder / "params.yaml").write_text("task: toy:Reach\nepisodes: 10\nseconds: 1\nworkers: 1\n")
    served.env["PYTHONPATH"] = "."
    return served


def test_it_goes_through_the_flow_dvc_replay_and_the_export(project):
    dataset = project.folder / "dataset"
    assert "Gates    6 passed" in (summary := project.run("ocelot collect")) and "Pushed" in summary
    assert pulled(project) == digests(dataset, "**/*")
    metadata = json.loads((dataset / "metadata.json").read_text())
    assert (metadata["task"], metadata["rate_hz"]) == ("reach", 20)
    assert metadata["cameras"] == {"top": [96, 64], "side": [51, 37]}
    assert "byte for byte" in project.run("ocelot replay dataset 4 --task toy:Reach --video 4.mp4")
    assert "--task module:Class" in project.refused("ocelot export lerobot dataset out")
    assert "6 episodes, 114 frames" in project.run(
        "ocelot export lerobot dataset out --task toy:Reach --workers 1"
    )
    assert len(list(project.folder.glob("out/train/videos/*/*/*.mp4"))) == 2


def test_its_own_gate_stops_the_push(project):
    (project.folder / "slow.yaml").write_text(
        "task: toy:Reach\nepisodes: 3\nseconds: 1\ngain: 0.1\nworkers: 1"
    )
    summary = project.run("ocelot collect --config slow.yaml", status=1)
    assert "arrives: 3 at fault" in summary and "Pushed" not in summary


@pytest.mark.parametrize("encoding", ["raw", "jpeg"])
def test_the_reader_gives_each_camera_the_state_and_the_action(tmp_path, encoding):
    dataset = Dataset(make_dataset(tmp_path / "d", task=SPEC, episodes=5, frames=encoding), "train")
    assert dataset.lengths.tolist() == [18, 20, 19]
    with h5py.File(tmp_path / "d/episodes/ep_000003.h5") as file:
        position, velocity, glow = (file[name][7] for name in ("position", "velocity", "glow"))
    for sample in dataset[25], dataset[25]:  # through HDF5, then from the place that it noted
        assert sample.keys() == {"frame_top", "frame_side", "cmd", "label", "episode", "step"} | {
            "action",
            "state",
            "near",
        }
        assert (sample["action"].tolist(), sample["state"].tolist()) == ([*velocity, *glow], [*position])
        x, y, z = position
        assert sample["frame_top"][int(64 * y), int(96 * x), :2] == pytest.approx(255 * glow, abs=8)
        assert sample["frame_side"][int(37 * z), int(51 * x), :2] == pytest.approx(255 * glow, abs=8)


def test_it_neither_merges_with_another_task_nor_takes_its_settings(tmp_path, sound_dataset):
    with pytest.raises(InputError, match=r"task \(reach, not follow-face\)"):
        merge(tmp_path / "both", [sound_dataset, make_dataset(tmp_path / "d", task=SPEC, episodes=2)])
    with pytest.raises(InputError, match="unknown setting `faces`"):
        validated({"task": SPEC, "faces": {"count": 1}})
    with pytest.raises(InputError, match="unknown task `folow-face`"):
        validated({"task": "folow-face"})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"state": Column(arrays=("place",))}, "`place`, which is not among the arrays"),
        ({"state": Column(arrays=("position",), names=("x", "y"))}, "has 3 parts"),
        ({"state": Column(arrays=("goal",), names=("x", "y", "z"))}, "for each frame"),
        ({"extras": {"observation_goal": Column(arrays=("near",))}}, "needs a name that starts with none"),
    ],
)
def test_features_that_do_not_fit_together_are_refused(change, cause):
    with pytest.raises(ValidationError, match=cause):
        Features(**dict(toy_task.Reach.features) | change)


@pytest.mark.real
def test_lerobot_loads_both_cameras_of_what_docker_workers_made(project):
    project.run("ocelot collect --runner docker --no-push")
    project.run("ocelot export lerobot dataset out --task toy:Reach --workers 1")
    ours = Dataset(project.folder / "dataset", "train")[40]
    seen = run_with_lerobot(lerobot_sample.__file__, project.folder / "out/train", 40)
    assert (seen["fps"], seen["frames"], seen["sample"]["task"]) == (20, 114, "go to the goal")
    assert seen["sample"]["action"] == ours["action"].tolist()
    assert seen["sample"]["observation.state"] == ours["state"].tolist()
    for camera in "top", "side":
        theirs = np.array(seen["sample"][f"observation.images.{camera}"])
        assert np.abs(theirs - ours[f"frame_{camera}"]).mean() < 3
