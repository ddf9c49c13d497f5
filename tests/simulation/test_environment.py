import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from ocelot_data import Dataset
from ocelot_data.errors import InputError
from tests.support.datasets import make_dataset

NAME = "ocelot:ocelot/FollowFace-v0"


def play(env, act, **start):
    observation, info = env.reset(**start)
    observations, rewards, ended = [observation], [], False
    while not ended:
        observation, reward, terminated, truncated, info = env.step(act(info))
        observations.append(observation), rewards.append(reward)
        ended = terminated or truncated
    return observations, rewards, info


def oracle(info):
    return info["oracle_action"]


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("engine", ["planar", pytest.param("gazebo", marks=pytest.mark.real)])
def test_gymnasiums_own_check_passes(engine):
    with gymnasium.make(NAME, engine=engine, render_mode="rgb_array", rig={"servo": "sg90"}) as env:
        check_env(env.unwrapped, skip_render_check=engine == "gazebo", skip_close_check=engine == "gazebo")


def test_it_is_registered_whichever_is_imported_first():
    code = f"import ocelot, gymnasium; print(gymnasium.spec({NAME.split(':')[1]!r}).kwargs)"
    assert "follow-face" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_under_the_oracles_actions_it_shows_what_a_dataset_holds(tmp_path):
    settings = {"seconds": 2.2, "kicks": {"enabled": False}, "seed": 3}
    stored = Dataset(make_dataset(tmp_path / "d", episodes=2, frames="raw", **settings)).episodes[1]
    with gymnasium.make(NAME, **settings) as env:
        observations, _, info = play(env, oracle, options={"episode": 1})
    assert info["command"] == stored["cmd"]
    assert observations[0]["command"].tobytes().rstrip(b"\0").decode() == stored["cmd"].lower()
    np.testing.assert_allclose([each["agent_pos"] for each in observations], stored["state"], atol=1e-5)
    frames = np.array([each["pixels"]["head"] for each in observations], int)
    assert np.abs(frames - stored["frame"]).mean() < 0.05


@pytest.mark.parametrize("label", ["person_left", "missing", "search"])
def test_the_oracle_succeeds_and_a_drifting_camera_does_not(label):
    with gymnasium.make(NAME, labels=[label], seconds=7, rig={"frame": [96, 96]}, split="test") as env:
        _, earned, info = play(env, oracle, seed=1)
        _, few, failed = play(env, lambda _: np.array([0.3, 0.3], np.float32), seed=1)
        assert env.unwrapped.robot_task.split_of(info["episode_number"]) == "test"
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(np.zeros(2, np.float32))
    assert (info["is_success"], failed["is_success"]) == (True, False)
    assert earned[-15:] == [1] * 15 and few[-15:] == [0] * 15


def test_copies_in_other_processes_give_the_same_episodes():
    runs = []
    for mode in "sync", "async":
        envs = gymnasium.make_vec(NAME, 2, mode, {"context": "spawn"} if mode == "async" else {}, seconds=2.2)
        _, info = envs.reset(seed=5)
        commands = [info["command"].tolist()]
        for _ in range(35):
            observation, _, _, _, info = envs.step(info["oracle_action"])
        envs.close()
        runs.append((observation["pixels"]["head"].tobytes(), [*commands, info["command"].tolist()]))
        assert observation["command"][1].tobytes().startswith(info["command"][1].lower().encode())
    assert runs[0] == runs[1] and runs[0][1][0] != runs[0][1][1]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"split": "dev"}, "no split"), ({"secnds": 3}, "seconds"), ({"seconds": 1}, "not scored")],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        gymnasium.make(NAME, **settings)
