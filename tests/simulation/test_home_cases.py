"""People who are not the one described, who leave, come in or hide; and "stop" and "find someone"."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot.robot.config.rig_settings import make_rig
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.episode.rollout import begin
from ocelot.simulation.following.episode.steps import signals_of
from ocelot.simulation.following.features import mount_of
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.scoring import score, trial
from ocelot.simulation.following.world.depth import cast
from ocelot_data.pan_tilt.search import Sweep
from tests.support.rigs import RIG


def planned(library, label, count=6, **recipe):
    planner = Planner(FollowingRecipe(labels=[label], kicks={"enabled": False}, **recipe), library)
    return [planner.rehearsal(index) for index in range(count)]


@pytest.mark.parametrize("label", ["leaves", "enters", "hidden", "search"])
@pytest.mark.parametrize("seconds", [0.2, 10])
def test_the_target_is_visible_just_where_a_ray_from_the_camera_meets_it(library, label, seconds):
    for scenario, episode in planned(library, label, 3, seconds=seconds):
        scene, pixels = scenario.layout.scene(library), episode.face_px[:, 0]
        met = [
            (0 <= x <= 223 and 0 <= y <= 223)
            and cast(RIG, scene, joints, faces, np.array([x]), np.array([y]))[1][0] == 0
            for (x, y), joints, faces in zip(pixels, episode.joint_pos, episode.face_pos, strict=True)
        ]
        # The cupboard's soft edge is a pixel wide.
        assert (episode.target_visible != met).sum() <= 1 + len(episode) // 50
        assert not episode.target_visible.all()
        assert episode.target_visible.any() or (label, seconds) == ("search", 0.2)
        unseen = episode.action[~episode.target_visible]
        assert unseen.any(axis=1).all() if label == "search" else not unseen.any()


def test_somebody_who_goes_behind_the_cupboard_is_followed_again_on_coming_out(library):
    for _, episode in planned(library, "hidden"):
        assert 1 in np.diff(episode.target_visible.astype(int))
        assert (np.abs(episode.face_px[:, 0] - 111.5) < 111.5).all()


def test_when_the_person_described_is_missing_others_are_there_and_none_fits(library):
    for scenario, episode in planned(library, "missing", 12, seconds=1):
        has = [library.assets[face.asset].attributes[scenario.attribute] for face in scenario.layout.faces]
        assert len(has) >= 2 and not any(has) and not episode.action.any()
        assert scenario.wording.attribute == scenario.attribute


@settings(max_examples=25)
@given(fov=st.floats(40, 110), pan=st.floats(60, 180), start=st.tuples(*[st.floats(-1, 1)] * 2))
def test_from_anywhere_the_search_goes_to_both_ends_within_the_limits(fov, pan, start):
    rig = make_rig(camera={"fov_deg": fov}, pan_deg=[-pan, pan])
    sweep, poses = Sweep(mount_of(rig), 2), [tuple(np.radians([pan, 45]) * start)]
    for _ in range(30 * 15):
        velocity = sweep.velocity(poses[-1])
        assert np.abs(velocity).max() <= 2
        poses.append(rig.advance(poses[-1], velocity))
    late = np.degrees(poses[120:])
    assert late[:, 0].min() - fov / 2 < -pan and pan < late[:, 0].max() + fov / 2


class Constant:
    def __init__(self, *velocity):
        self.velocity = velocity

    def reset(self, command):
        pass

    def act(self, view):
        return self.velocity


class Glance:
    """Turns 12 degrees in its first second, as one chunk, and then rests."""

    def reset(self, command):
        self.chunks = iter([np.tile([0.21, 0], (15, 1))])

    def act(self, view):
        return next(self.chunks, (0, 0))


def scored(library, label, policy):
    """These policies look at nothing, so nothing is drawn."""
    runs = [(s, begin(BlindEngine(RIG.frame, RIG), s, None)) for s, _ in planned(library, label, 4)]
    return score([trial(signals_of(scenario, run.run(policy))) for scenario, run in runs])


@pytest.mark.parametrize("label", ["missing", "stop", "leaves", "enters", "hidden", "search"])
def test_the_oracle_succeeds_and_a_camera_that_drifts_does_not(library, label):
    assert scored(library, label, None).success_rate == 1
    assert scored(library, label, Constant(0.15, 0.15)).success_rate == 0


def test_a_camera_that_never_moves_finds_and_follows_nobody(library):
    assert (
        scored(library, "search", None).found_rate,
        scored(library, "search", Constant(0, 0)).found_rate,
    ) == (1, 0)
    assert scored(library, "leaves", Constant(0, 0)).success_rate == 0


def test_turning_to_the_wrong_person_and_resting_there_is_not_keeping_still(library):
    assert scored(library, "missing", Glance()).still_rate == 0


def test_a_camera_that_turns_all_the_way_round_cannot_be_walked_out_on(library):
    planner = Planner(FollowingRecipe(rig={"pan_deg": [-180, 180]}), library)
    assert list(planner.casting.left_out) == ["leaves"]
