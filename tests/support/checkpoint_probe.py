"""Uses a trained ACT checkpoint in every way that Ocelot offers, under the Python that has LeRobot.

One process does it all, as importing PyTorch takes longer than the rest. It prints what it saw as JSON.
"""

import json
import os
import shutil
import socket
import sys
from pathlib import Path

import numpy as np
import torch
from lerobot.envs import make_env
from lerobot.policies import get_policy_class, make_pre_post_processors
from typer.testing import CliRunner

from ocelot import load_policy
from ocelot.flows.cli import build_app
from ocelot.robot.checkpoint import Checkpoint
from ocelot.robot.errors import RobotError
from ocelot.simulation.lerobot_env import OcelotEnvConfig
from ocelot.simulation.replay import replay
from ocelot.simulation.settings import validated
from ocelot.simulation.worker.collection import fill_shard
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError

FRAME = np.random.default_rng(0).integers(0, 256, (224, 224, 3), np.uint8)
STATE = 0.3, -0.2


def refusal(action):
    try:
        action()
    except (RobotError, InputError, SystemExit) as error:
        return str(error)


def ocelot(*arguments):
    done = CliRunner().invoke(build_app(), [*map(str, arguments), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def lerobots_own_chunk(model):
    policy = get_policy_class("act").from_pretrained(model)
    before, after = make_pre_post_processors(policy.config, model)
    seen = {
        "observation.images.head": torch.tensor(FRAME).permute(2, 0, 1) / 255,
        "observation.state": torch.tensor(STATE),
    }
    return after(policy.predict_action_chunk(before(seen)))[0].tolist()


def played(run):
    policy = load_policy(str(run))
    first, queued = policy.act(FRAME, STATE), policy.act(FRAME * 0, (0, 0))
    policy.act(FRAME * 0, (0, 0))
    policy.drop_plan()
    afresh = policy.act(FRAME, STATE)
    policy.reset("follow the person on the left")
    return {"first": first, "queued": queued, "afresh": afresh, "other command": policy.act(FRAME, STATE)}


def from_elsewhere(model):
    """As if trained on a GPU, with ImageNet's weights, from a camera that its dataset calls `cam_high`."""
    copy = Path(shutil.copytree(model, "elsewhere"))
    for name, old, new in [
        ("config.json", '"device": "cpu"', '"device": "cuda"'),
        ("config.json", 'backbone_weights": null', 'backbone_weights": "ResNet18_Weights.IMAGENET1K_V1"'),
        ("policy_preprocessor.json", '"device": "cpu"', '"device": "cuda"'),
        (
            "policy_preprocessor.json",
            '"rename_map": {}',
            '"rename_map": {"observation.images.cam_high": "observation.images.head"}',
        ),
    ]:
        text = (copy / name).read_text()
        assert old in text
        (copy / name).write_text(text.replace(old, new))
    checkpoint = Checkpoint(copy)
    seen = {
        "action": checkpoint.act({"cam_wrist": FRAME * 0, "cam_high": FRAME}, STATE).tolist(),
        "no camera": refusal(lambda: checkpoint.act({"head": FRAME}, STATE)),
    }
    (copy / "model.safetensors").write_bytes(b"cut short")
    return seen | {"damaged": refusal(lambda: Checkpoint(copy))}


def driven(run):
    settings = {"episodes": 1, "seconds": 0.4, "labels": ["absent"], "driver": str(run)}
    list(fill_shard(validated(settings), Path("shard")))
    merge(dataset := Path("driven"), [Path("shard")])
    return {
        "unnamed": refusal(lambda: replay(dataset, "0")),
        "identical": replay(dataset, "0", driver=str(run)).identical,
    }


def environment():
    del sys.modules["__main__"].__file__  # or each worker would run this file's imports again
    vector = make_env(OcelotEnvConfig(config="slow.yaml"), n_envs=2, use_async_envs=True)["follow-face"][0]
    observation, _ = vector.reset(seed=[1, 2])
    return {
        "status for a bad setting": refusal(lambda: OcelotEnvConfig(settings={"secnds": 5})),
        "frames": observation["observation.images.head"].shape,
        "fps": vector.metadata["render_fps"],
        "steps": vector.call("_max_episode_steps"),
        "tasks": vector.call("task_description"),
    }


def main(run, scratch):
    """`scratch` holds `bag`, the footage `library` and `slow.yaml`."""
    os.chdir(scratch)
    model = run / "checkpoints/last/pretrained_model"
    seen = {"environment": environment()}
    socket.socket.connect = lambda _, address: sys.exit(f"it tried to reach {address}")
    seen |= {
        "chunk": lerobots_own_chunk(model),
        "played": played(run),
        "elsewhere": from_elsewhere(model),
        "driven": driven(run),
        "bag": ocelot("bag", "bag", "--policy", run),
        "footage": ocelot(
            "evaluate", "--policy", run, "--footage=library", "--workers=1", "--config=slow.yaml"
        ),
    }
    print(json.dumps(seen))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
