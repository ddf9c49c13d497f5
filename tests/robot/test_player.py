"""Policies that take the joint angles or return a chunk: alone, from ONNX files, and behind the guards."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from ocelot import load_policy
from ocelot.robot.config.parameters import TrackerSettings, load
from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.joint_log import JointLog
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.policies.player import Player
from ocelot.simulation.following.recipe import OracleGains
from tests.support.models import HOMING, HOMING_CHUNK, save_model
from tests.support.rigs import RIG

VIEW = np.zeros((480, 640, 3), np.uint8)


class Plain:
    """As docs/evaluation.md has always shown one."""

    action = 0.1, 0.0

    def reset(self, command):
        self.command = command

    def act(self, view):
        return self.action


class Planning(Plain):
    """Step s of its plan n is (n, s) tenths."""

    plans = 0

    def act(self, view, joint_pos):
        self.plans, self.joint_pos = self.plans + 1, joint_pos
        return np.array([(self.plans, step) for step in range(3)]) / 10


def pilot_of(policy, monkeypatch, rig=RIG):
    monkeypatch.setattr("ocelot.robot.policies.pilot.load_policy", lambda *_: policy)
    return Pilot(TrackerSettings(max_frame_age=5), rig, clock=lambda: 1.0)


def test_a_policy_without_the_parameter_is_not_given_the_joint_angles():
    assert Player(Plain()).act(VIEW, (0.3, 0.4)) == (0.1, 0.0)


def test_a_chunk_is_played_to_its_end_before_the_policy_is_asked_again():
    player = Player(policy := Planning())
    played = [player.act(VIEW, (step, -step)) for step in range(4)]
    assert played == [(0.1, 0), (0.1, 0.1), (0.1, 0.2), (0.2, 0)]
    assert policy.joint_pos == (3, -3)
    player.reset("stop")
    assert (player.act(VIEW, (0, 0)), policy.command) == ((0.3, 0), "stop")


@pytest.mark.parametrize("action", [None, 0.5, (1, 2, 3), np.zeros((0, 2)), np.zeros((1, 4, 2))])
def test_an_action_of_another_shape_is_refused(action):
    policy = Plain()
    policy.action = action
    with pytest.raises(RobotError, match=r"has the shape .*; return \(pan, tilt\) or \(steps, 2\)"):
        Player(policy).act(VIEW, (0, 0))


def test_an_onnx_model_is_given_the_state_even_when_the_frame_stays_the_same(tmp_path):
    player = Player(load_policy(save_model(HOMING, tmp_path)))
    assert [player.act(VIEW, angles) for angles in [(0.5, -0.25), (1, 0)]] == [(-0.5, 0.25), (-1, 0)]


def test_an_onnx_models_chunk_is_played_a_step_a_frame(tmp_path):
    player = Player(load_policy(save_model(HOMING_CHUNK, tmp_path)))
    assert [player.act(VIEW, (pan, 0))[0] for pan in (1, 9, 9, 0.5)] == [-1, -0.5, -0.25, -0.5]


def test_an_onnx_model_with_another_state_is_refused_with_the_contract(tmp_path):
    with pytest.raises(RobotError, match=r"`state` float32 \[1,2\]"):
        load_policy(save_model(HOMING.replace("float[1,2]", "float[1,3]"), tmp_path))


def test_a_chunk_outlasts_one_lost_frame_and_not_two(monkeypatch):
    pilot = pilot_of(Planning(), monkeypatch)
    played = [pilot.steer(VIEW, frame * RIG.dt, (0, 0)) for frame in (0, 2, 5, 6)]
    assert played == [(0.1, 0), (0.1, 0.1), (0.2, 0), (0.2, 0.1)]


def test_a_new_command_ends_the_chunk_and_a_new_gain_does_not(monkeypatch):
    pilot = pilot_of(Planning(), monkeypatch)
    pilot.steer(VIEW, joint_pos=(0, 0))
    pilot.configure(TrackerSettings(kp_pan=1))
    assert pilot.steer(VIEW, joint_pos=(0, 0)) == (0.1, 0.1)
    pilot.configure(TrackerSettings(command="stop"))
    assert pilot.steer(VIEW, joint_pos=(0, 0)) == (0.2, 0)


def test_missing_joint_angles_stop_only_a_policy_that_takes_them_and_end_its_chunk(monkeypatch):
    assert pilot_of(Plain(), monkeypatch).steer(VIEW) == (0.1, 0)
    pilot = pilot_of(Planning(), monkeypatch)
    pilot.steer(VIEW, joint_pos=(0, 0))
    with pytest.raises(RobotError, match=r"/joint_states has given no pan_joint .* servo_node"):
        pilot.steer(VIEW)
    assert pilot.steer(VIEW, joint_pos=(0, 0)) == (0.2, 0)


def test_a_bad_step_ends_the_chunk_and_the_policys_own_queue(monkeypatch):
    policy = Plain()
    policy.action = [(0.1, 0), (math.nan, 0), (0.3, 0)]
    pilot = pilot_of(policy, monkeypatch)
    pilot.steer(VIEW)
    policy.drop_plan = lambda: setattr(policy, "action", (0.7, 0))
    with pytest.raises(RobotError, match="gave"):
        pilot.steer(VIEW)
    assert pilot.steer(VIEW) == (0.7, 0)


def test_joint_angles_are_taken_by_name_from_the_nearest_fresh_message():
    log = JointLog()
    assert log.at(0) is None
    log.add(1.0, SimpleNamespace(name=["tilt_joint", "wheel", "pan_joint"], position=[0.2, 9, 0.1]))
    log.add(1.2, SimpleNamespace(name=["pan_joint", "tilt_joint"], position=[0.3, 0.4]))
    log.add(1.5, SimpleNamespace(name=["wheel"], position=[9]))
    log.add(1.5, SimpleNamespace(name=["pan_joint", "tilt_joint"], position=[]))
    log.add(1.5, SimpleNamespace(name=["pan_joint", "tilt_joint"], position=[math.nan, 0]))
    assert [log.at(time_s) for time_s in (0.7, 1.05, 1.15, 1.5)] == [None, (0.1, 0.2), (0.3, 0.4), None]


def test_the_default_max_velocity_clips_no_label():
    fastest = max(gains.cap for _, gains in OracleGains())
    assert TrackerSettings().max_velocity == load(TrackerSettings).max_velocity == fastest


def test_the_default_max_velocity_suits_a_slower_rig(monkeypatch):
    policy, slow = Plain(), make_rig(speed_rad_s=1.2)
    policy.action = 1.9, -0.5
    assert pilot_of(policy, monkeypatch).steer(VIEW) == (1.9, -0.5)
    assert pilot_of(policy, monkeypatch, slow).steer(VIEW) == (1.2, -0.5)
    with pytest.raises(RobotError, match=r"max_velocity is 3\.0"):
        Pilot(TrackerSettings(max_velocity=3), slow)
