"""The commands of docs/lerobot.md as they stand there, and the checkpoint that they train."""

import json
import re
import shlex
from pathlib import Path

import gymnasium
import pytest

from tests.support.bags import record
from tests.support.devices.Adafruit_PureIO import Chip
from tests.support.footage import square, still_library
from tests.support.lerobot_env import ROOT, run_with_lerobot
from tests.support.ros import running_nodes
from tests.support.terminal import Terminal
from tests.support.waiting import until

pytestmark = pytest.mark.real
CAMERA, TRACKER, SERVO = (f"ocelot.robot.nodes.{name}" for name in ("camera", "tracker", "servo"))
SLOW = "seconds: 3\nrig: {camera: {rate_hz: 5}}"

# What each command is given besides, to keep it short. Of two values for an option, the last counts.
BRIEFLY = {
    "echo": "",
    "ocelot collect": "--episodes 3 --seconds 4 --workers 1",
    "ocelot export": "--workers 1",
    "lerobot-train": "--steps=2 --batch_size=2 --num_workers=0 --policy.pretrained_backbone_weights=null "
    "--policy.dim_model=32 --policy.dim_feedforward=32",
    "lerobot-eval": "--eval.n_episodes=2 --eval.batch_size=2 --eval.max_episode_steps=4 "
    "--eval.use_async_envs=false",
    "ocelot evaluate": "--episodes 1 --seconds 3 --workers 1 --json",
}


@pytest.fixture(scope="module")
def followed(tmp_path_factory, prefect_api):
    """The folder in which the page was followed, and what each command printed."""
    page = (ROOT / "docs/lerobot.md").read_text()
    commands = re.search(r"## Train and score ACT\s+```sh\n(.*?)```", page, re.DOTALL)[1].replace("\\\n", "")
    with Terminal(tmp_path_factory.mktemp("page")) as terminal:
        terminal.env |= {
            "PATH": f"{ROOT / '.envs/lerobot/bin'}:{terminal.env['PATH']}",
            "PYTHONPATH": str(ROOT / "src"),
            "PREFECT_API_URL": prefect_api,
            "HF_HUB_OFFLINE": "1",
            "OMP_NUM_THREADS": "1",
        }
        printed = {}
        for command, (start, options) in zip(commands.splitlines(), BRIEFLY.items(), strict=True):
            assert command.startswith(start)
            printed[start] = terminal.run(shlex.join(["sh", "-c", f"{command} {options}"]))
    return terminal.folder, printed


def test_the_pages_commands_lead_from_collect_to_both_scores(followed):
    folder, printed = followed
    scores = json.loads((folder / "out/act-eval/eval_info.json").read_text())
    assert scores["overall"]["n_episodes"] == 2
    env = gymnasium.make("ocelot:ocelot/FollowFace-v0", split="test", config=folder / "act.yaml")
    heard = json.loads((folder / "out/act-eval/task_descriptions.json").read_text())
    assert heard == {"follow-face_0": env.reset(seed=1000)[1]["command"]}
    assert '"out/act"' in printed["ocelot evaluate"] and "mean_error_deg" in printed["ocelot evaluate"]


@pytest.fixture(scope="module")
def seen(followed, tmp_path_factory):
    scratch = tmp_path_factory.mktemp("uses")
    record(scratch / "bag")
    still_library(scratch, {"one.png": [square(320, 240)]})
    (scratch / "slow.yaml").write_text(SLOW)
    probe = Path(__file__).parent / "support/checkpoint_probe.py"
    return run_with_lerobot(probe, followed[0] / "out/act", scratch)


def test_a_checkpoint_plays_lerobots_own_chunk_until_the_plan_is_dropped(seen):
    first, second = (pytest.approx(step, abs=1e-5) for step in seen["chunk"][:2])
    assert seen["chunk"][0] != second
    assert seen["played"] == {"first": first, "queued": second, "afresh": first, "other command": first}


def test_a_checkpoint_from_a_gpu_with_a_rename_map_runs_here_with_no_download(seen):
    assert seen["elsewhere"]["action"] == pytest.approx(seen["chunk"][0], abs=1e-5)
    assert "takes the camera `cam_high`, and the robot has head" in seen["elsewhere"]["no camera"]
    assert re.fullmatch(r"cannot load elsewhere \(SafetensorError.*", seen["elsewhere"]["damaged"])


def test_a_dataset_that_it_drove_replays_only_when_it_is_named(seen):
    assert re.search("driven by the checkpoint .* name it with --driver", seen["driven"]["unnamed"])
    assert seen["driven"]["identical"]


def test_it_runs_over_a_bag_and_on_footage(seen):
    velocities = [row["velocity"] for row in seen["bag"]]
    assert len(velocities) == 5 and velocities[0] != velocities[1]
    assert seen["footage"]["policy"].endswith("out/act")


def test_lerobots_asynchronous_environment_takes_a_settings_file_and_gives_each_command(seen, tmp_path):
    (tmp_path / "slow.yaml").write_text(SLOW)
    env = gymnasium.make("ocelot:ocelot/FollowFace-v0", split="test", config=tmp_path / "slow.yaml")
    commands = [env.reset(seed=seed)[1]["command"] for seed in (1, 2)]
    assert seen["environment"].pop("status for a bad setting") == "2"
    assert seen["environment"] == {"frames": [2, 224, 224, 3], "fps": 5, "steps": [15, 15], "tasks": commands}


def test_it_drives_the_node_only_while_joint_states_come(followed, tmp_path):
    Chip(tmp_path)
    with running_nodes(tmp_path) as nodes:
        python = ROOT / ".envs/ros-lerobot/bin/python"
        nodes.start(TRACKER, python, policy=followed[0] / "out/act", max_frame_age=5)
        nodes.start(CAMERA, source=record(tmp_path / "bag"))
        until(lambda: "check that servo_node runs" in nodes.log(TRACKER), "it misses the joint angles")
        assert nodes.probe.next("/cmd_vel", 2) == [[0, 0]] * 2
        nodes.start(SERVO)
        until(lambda: any(nodes.probe.next("/cmd_vel")[0]), "it steers")
        nodes.processes[SERVO].kill()
        until(lambda: nodes.probe.next("/cmd_vel", 3) == [[0, 0]] * 3, "it stops")
