"""What is known of a LeRobot checkpoint, and refused, without LeRobot."""

import pytest

from ocelot import load_policy
from ocelot.robot.checkpoint_folder import CheckpointFolder
from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.policy import names_checkpoint, names_code, weights_digest
from ocelot.simulation.settings import validated
from ocelot.tasks.preflight import prepare
from ocelot_data.errors import InputError
from tests.support.models import described_checkpoint


def test_any_folder_of_a_run_names_its_checkpoint(tmp_path):
    steps = tmp_path / "checkpoints"
    old, new = (described_checkpoint(steps / step / "pretrained_model") for step in ("900000", "1000000"))
    assert [CheckpointFolder(path).path for path in (old, old.parent, steps, tmp_path)] == [
        old,
        old,
        new,
        new,
    ]
    (steps / "last").symlink_to("900000")
    assert CheckpointFolder(f"{tmp_path}/").path.resolve() == old


@pytest.mark.parametrize(
    ("described", "cause"),
    [
        ({"cameras": {"wrist": [3, 224, 224]}}, "takes the camera `wrist`, and the robot has head"),
        ({"cameras": {"head": [3, 252, 448]}}, "frames of 448×252 from `head`, and the robot's are 224×224"),
        ({"state": 23}, "a state of 23 values, and the robot's has 2"),
        ({"action": 8}, "an action of 8 values, and the robot's has 2"),
        ({}, r"needs the `lerobot` extra, on Python 3\.12"),
    ],
)
def test_a_checkpoint_that_cannot_run_is_refused_before_a_run_starts(tmp_path, monkeypatch, described, cause):
    monkeypatch.setattr("ocelot.robot.checkpoint_folder.find_spec", lambda _: None)
    spec = str(described_checkpoint(tmp_path / "model", **described))
    with pytest.raises(RobotError, match=cause):
        load_policy(spec)
    with pytest.raises(RobotError, match=cause):
        prepare(validated({"driver": spec}))


def test_a_fine_tuned_model_takes_what_its_data_held_and_not_what_its_base_model_did(tmp_path):
    path = described_checkpoint(
        tmp_path / "model",
        {f"camera{n}": [3, 256, 256] for n in (1, 2, 3)},
        state=6,
        rename={"observation.images.head": "observation.images.camera1"},
        learnt={"observation.images.camera1": [3, 1, 1], "observation.state": [2]},
        pretrained_path="lerobot/smolvla_base",
    )
    folder = CheckpointFolder(path)
    assert (folder.cameras, folder.state_size, folder.action_size) == ({"head": None}, 2, 2)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("config.json", None, "holds no LeRobot checkpoint"),
        ("config.json", '{"model_type": "bert"}', "cannot read .*input_features"),
        ("config.json", "{", "cannot read .*JSONDecodeError"),
        ("policy_preprocessor.json", None, "cannot read .*policy_preprocessor.json"),
        ("statistics.safetensors", "", "cannot read"),
        ("model.safetensors", None, "holds no model.safetensors"),
    ],
)
def test_a_damaged_folder_is_named(tmp_path, file, content, cause):
    path = described_checkpoint(tmp_path / "model")
    (path / file).unlink()
    if content is not None:
        (path / file).write_text(content)
    with pytest.raises(RobotError, match=cause):
        load_policy(str(path))


@pytest.mark.parametrize("spec", ["lerobot/smolvla_base", "~nobody-at-all/act", "x" * 5000, ""], ids=len)
def test_only_a_local_folder_is_a_checkpoint(spec):
    with pytest.raises(RobotError, match="folder that exists"):
        load_policy(spec)
    with pytest.raises(RobotError, match="folder that exists"):
        TrackerSettings().changed({"policy": spec})


def test_a_folder_does_not_let_a_ros_parameter_name_code(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    described_checkpoint(tmp_path / "mine:Policy")
    with pytest.raises(RobotError, match="give haar or"):
        TrackerSettings().changed({"policy": "mine:Policy"})
    spec = TrackerSettings(policy="./mine:Policy").spec
    assert names_checkpoint(spec) and not names_code(spec)


def test_the_digest_follows_all_that_decides_the_actions_and_not_the_place(tmp_path):
    first, second = (described_checkpoint(tmp_path / name) for name in "ab")
    (second / "README.md").write_text("notes")
    digests = [weights_digest(str(first))]
    assert validated({"driver": str(second)}).open_task().origin().driver_digest == digests[0][:32]
    for file in "model.safetensors", "statistics.safetensors", "config.json", "policy_preprocessor.json":
        (first / file).write_bytes((first / file).read_bytes() + b" ")
        digests.append(weights_digest(str(first)))
    assert len(set(digests)) == 5


def test_docker_workers_are_refused_a_checkpoint(tmp_path):
    settings = validated({"driver": str(described_checkpoint(tmp_path / "model")), "runner": "docker"})
    with pytest.raises(InputError, match=r"Docker workers have no LeRobot .*; use --runner process"):
        prepare(settings)
