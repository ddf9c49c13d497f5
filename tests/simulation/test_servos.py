"""The servo model, and the scores that show what it does to a policy."""

import math
import shutil

import numpy as np
import pytest

from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.errors import RobotError
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.scoring import score, trial
from ocelot.simulation.replay import replay
from ocelot_data import Dataset
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.servos import ServoFigures, Servos
from tests.support.datasets import check, make_dataset
from tests.support.rigs import RIG
from tests.support.tampering import read, rewrite


def shaft(commands, delay_s=0, backlash_rad=0, speed_rad_s=100):
    figures = ServoFigures(delay_s=delay_s, backlash_rad=backlash_rad, speed_rad_s=speed_rad_s)
    servos, angles = Servos(mount_of(RIG), figures, [(0, 0)]), [0]
    for command in commands:
        angles.append(angles[-1] + servos.drive((command, 0), (angles[-1], 0))[0] / 15)
    return angles[1:]


def test_delay_backlash_and_speed_worked_by_hand():
    """Each command of 1.5 rad/s adds 0.1 rad."""
    assert shaft([1.5, 1.5, 0, 0], delay_s=0.1) == pytest.approx([0, 0.05, 0.15, 0.2])
    assert shaft([1.5, 1.5, -1.5, -1.5], backlash_rad=0.12) == pytest.approx([0.04, 0.14, 0.14, 0.06])
    assert shaft([1.5, 1.5, 0, 0], speed_rad_s=0.9) == pytest.approx([0.06, 0.12, 0.18, 0.2])


@pytest.mark.parametrize(
    ("typed", "delay_s"),
    [("SG90 ", (0.04, 0.12)), ({"delay_s": 0.1}, (0.1, 0.1)), ({"delay_s": "0.05, 0.1"}, (0.05, 0.1))],
)
def test_servos_as_typed(typed, delay_s):
    assert make_rig(servo=typed).servo.delay_s == delay_s


def test_ideal_servos_are_the_default_rig():
    assert make_rig(servo="ideal") == make_rig(servo={}) == make_rig(servo={"delay_s": 0}) == RIG


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("mg996", "give ideal or sg90"),
        ({"delay_s": 80}, "from 0 to 0.5"),
        ({"delay": 0.1}, "unknown setting"),
    ],
)
def test_bad_servos_are_named(typed, cause):
    with pytest.raises(RobotError, match=cause):
        make_rig(servo=typed)


@pytest.fixture(scope="module")
def sloppy(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("servo") / "dataset", episodes=20, rig={"servo": "sg90"})


def test_each_episode_draws_its_own_servos_and_passes_the_gates(sloppy):
    data = Dataset(sloppy)
    drawn = [data.signals(number).metadata["scenario"]["servo"] for number in range(20)]
    assert len({each["delay_s"] for each in drawn}) == 20
    assert all(0.5 <= math.degrees(each["backlash_rad"]) <= 3 for each in drawn)
    assert max(np.abs(episode["state"] - episode["joint_pos"]).max() for episode in data.episodes) > 0.1
    assert check(sloppy).passed and replay(sloppy, "3").identical


def test_shafts_that_are_not_those_servos_fail_the_gate(sloppy, tmp_path):
    copy = shutil.copytree(sloppy, tmp_path / "copy")
    signals, frames = read(copy, "ep_000001")
    signals.metadata["scenario"]["servo"]["delay_s"] += 0.03
    rewrite(copy, "ep_000001", signals, frames)
    assert [(gate.name, list(gate.offenders)) for gate in check(copy).failed] == [("actions", ["ep_000001"])]


def test_they_are_part_of_the_rig(sloppy, sound_dataset, tmp_path):
    with pytest.raises(InputError, match=r"rig\.servo"):
        merge(tmp_path / "both", [sound_dataset, sloppy])


def test_too_much_gain_for_the_delay_shows_as_overshoot_and_jitter(library):
    def scored(kp):
        recipe = FollowingRecipe(
            labels=["track"],
            seconds=5,
            kicks={"enabled": False},
            motion={"kinds": "static"},
            oracle={"normal": {"kp": kp}},
            rig={"servo": {"delay_s": 0.12}},
        )
        planner = Planner(recipe, library)
        return score([trial(planner.rehearsal(index)[1]) for index in range(4)])

    calm, wild = scored(2.6), scored(12)
    assert calm.overshoot_deg < 0.5 and calm.jitter_deg < 0.05
    assert wild.overshoot_deg > 5 and wild.jitter_deg > 3


def test_the_reader_limits_a_command_as_the_robot_does():
    """The reader is installed without the robot's code, so each has the rule."""
    rng = np.random.default_rng(0)
    mount = mount_of(RIG)
    for _ in range(500):
        pose = tuple(np.clip(rng.uniform(-2, 2, 2), mount.lower, mount.upper))
        velocity = tuple(rng.uniform(-20, 20, 2) * rng.random())
        assert mount.admissible(pose, velocity) == RIG.admissible(pose, velocity)
