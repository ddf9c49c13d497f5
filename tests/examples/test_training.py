"""The examples, trained for a few steps, and their ONNX files in each command that takes one."""

import json
import os
import subprocess

import numpy as np
import pytest

from ocelot.robot.policies.policy import load_policy
from ocelot_data import Dataset
from tests.support.datasets import make_dataset
from tests.support.lerobot_env import run_with_lerobot
from tests.support.terminal import ROOT

pytestmark = pytest.mark.real


def train(*arguments, example="train_policy.py"):
    command = [ROOT / ".envs/lerobot/bin/python", ROOT / "examples" / example, *arguments]
    env = os.environ | {"PYTHONPATH": str(ROOT / "src"), "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=env, capture_output=True, text=True)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    """Mostly of one face, from which a few steps can learn, and with each kind of case that has no target."""
    labels = {"track": 8, "face_left": 3, "face_right": 3, "attribute": 2} | dict.fromkeys(
        ("absent", "missing", "hidden", "search"), 1
    )
    return make_dataset(
        tmp_path_factory.mktemp("training") / "dataset", episodes=72, seconds=0.6, labels=labels
    )


@pytest.fixture(scope="module")
def weights(dataset):
    done = train(dataset, path := dataset.with_name("policy.onnx"), "--steps", "350")
    assert done.returncode == 0, done.stderr
    return path


def test_a_few_steps_teach_the_policy_to_turn_to_faces_that_it_never_saw(weights, terminal):
    """A camera that stays where these episodes start is over 20 degrees off."""
    score = json.loads(
        terminal.run(f"ocelot evaluate --policy {weights} --episodes 12 --seconds 3 --labels track --json")
    )
    assert score["episodes"] == 12
    assert score["mean_error_deg"] < 15


def test_a_round_of_relabelling_passes_the_gates(dataset, weights, served):
    flags = "--episodes 8 --seconds 1 --seed 1 --frames jpeg --no-push --labels track,closest,absent"
    served.run(f"ocelot collect --driver {weights} {flags} --output driven")
    served.run(f"ocelot merge both {dataset} driven")
    served.run("ocelot check driven")
    served.run("ocelot check both")
    assert len(Dataset(served.folder / "both").names) == 72 + 8

    policy, steered = load_policy(str(weights)), []
    for episode in Dataset(served.folder / "driven").episodes:
        if episode["has_target"][0]:
            policy.reset(episode["cmd"])
            # The oracle turns towards the target, whatever the driver does: left of centre is positive pan.
            assert np.sign(episode["action"][0, 0]) == np.sign(111.5 - episode["target_px"][0, 0])
            own = np.allclose(episode["executed_vel"][0], policy.act(episode["frame"][0]), atol=0.05)
            steered.append(own and episode["perturbed"][0])
    assert any(steered)


def test_the_vla_learns_from_actions_which_way_to_turn(dataset, tmp_path):
    flags = "--frames", "150", "--steps", "200"
    done = train(dataset, path := tmp_path / "vla.onnx", *flags, example="train_vla.py")
    assert done.returncode == 0, done.stderr
    assert [each.name for each in tmp_path.iterdir()] == ["vla.onnx"]
    policy, misses, sizes = load_policy(str(path)), [], []
    for split in "val", "test":
        for episode in Dataset(dataset, split).episodes:
            if episode["label"] in ("track", "face_left", "face_right"):
                policy.reset(episode["cmd"])
                misses.append(np.linalg.norm(episode["action"][0] - policy.act(episode["frame"][0])))
                sizes.append(np.linalg.norm(episode["action"][0]))
    assert len(misses) >= 3 and np.median(misses) < 0.3 * np.median(sizes)


@pytest.mark.parametrize(("offset", "followed"), [(0.62, 0.99), (1.5, 0)])
def test_the_vla_follows_faint_targets_but_not_ones_that_look_like_an_empty_room(offset, followed):
    """With six candidates, these offsets give P(nobody) of about 0.6 and 0.98."""
    moved = run_with_lerobot(ROOT / "tests/examples/vla_threshold.py", offset)
    assert moved == pytest.approx([0, followed], abs=0.01)


def test_an_output_that_cannot_be_written_is_refused_before_training(dataset, tmp_path):
    done = train(dataset, tmp_path / "missing/policy.onnx")
    assert (done.returncode, done.stdout) == (2, "")
    assert "a folder that exists" in done.stderr


def test_one_label_can_be_scored_alone(terminal):
    output = terminal.run(f"python {ROOT}/examples/score_label.py oracle absent --episodes 2")
    assert "episodes=2, success_rate=1.0, mean_error_px=None" in output and "still_rate=1.0" in output
