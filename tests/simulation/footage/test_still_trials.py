import math

import numpy as np
import pytest

from ocelot.robot.camera import resize
from ocelot.robot.config.rig_settings import make_rig
from ocelot.simulation.following.engines.footage.engine import FootageEngine, Screening
from ocelot.simulation.following.engines.footage.plane import Plane
from ocelot.simulation.following.footage.evaluation import score_policy
from ocelot.simulation.following.footage.importer.importing import add_footage
from tests.support.footage import (
    FOCAL_PX,
    WALL,
    Panning,
    RedFollower,
    drawn,
    red_boxes,
    save_stills,
    square,
    still_library,
)
from tests.support.rigs import RIG

SLOW = make_rig(camera={"rate_hz": 5})
STILLS = {
    "one.png": [square(420, 240)],
    "three.png": [square(500, 240), square(120, 240), square(310, 240)],
    "empty.png": [],
}


@pytest.fixture(scope="module")
def stills(tmp_path_factory):
    return still_library(tmp_path_factory.mktemp("stills"), STILLS)


def wins(scores):
    return {kind: (figures["won"], figures["trials"]) for kind, figures in scores.stills.items()}


def view_of(picture, joint_pos, rig=RIG, px_per_m=FOCAL_PX):
    plane = Plane(px_per_m, (picture.shape[1] / 2, picture.shape[0] / 2))
    engine = FootageEngine(rig.view.size, rig)
    return engine.load(Screening(plane, iter([picture])), joint_pos, np.empty((0, 3))).frame


def test_looking_ahead_shows_the_picture_itself():
    picture = np.random.default_rng(0).integers(0, 256, (480, 640, 3), np.uint8)
    assert np.abs(view_of(picture, (0, 0)).astype(int) - picture).max() <= 1


def test_turning_left_and_down_moves_the_picture_right_and_up():
    turned = math.radians(10)
    ((x0, _, x1, _),) = red_boxes(view_of(drawn([square(320, 240, 10)]), (turned, 0)))
    ((_, y0, _, y1),) = red_boxes(view_of(drawn([square(320, 240, 10)]), (0, turned)))
    assert (x0 + x1) / 2 == pytest.approx(320 + 93.5, abs=1)  # 530.5 px × tan 10°
    assert (y0 + y1) / 2 == pytest.approx(240 - 93.5, abs=1)


def test_beyond_the_edge_and_behind_the_camera_is_the_mean_colour():
    picture = drawn([[0, 0, 320, 480]], colour=(10, 20, 50))
    mean = [50, 70, 100]
    assert view_of(picture, (math.radians(20), 0))[240, 0].tolist() == mean
    assert (view_of(picture, (math.pi, 0)) == mean).all()


def test_a_fine_pattern_in_a_large_photo_is_averaged_and_not_sampled():
    stripes = np.zeros((1440, 1920, 3), np.uint8)
    stripes[:, ::3] = 255
    assert np.abs(view_of(stripes, (0.1, 0), px_per_m=3 * FOCAL_PX).astype(int) - 85).max() <= 1


@pytest.mark.parametrize(
    ("size", "side", "seen"),
    [((1280, 960), 120, 60), ((320, 240), 30, 60), ((640, 480), 20, 40), ((640, 480), 300, 100)],
)
def test_a_picture_is_640_wide_unless_its_face_would_be_outside_40_to_100(tmp_path, size, side, seen):
    library = still_library(tmp_path, {"a.png": [square(size[0] // 2, size[1] // 2, side)]}, size)
    result = score_policy(None, library, SLOW).results[0]
    ((_, y0, _, y1),) = red_boxes(
        view_of(drawn(result.trial.boxes[0].astype(int), size), (0, 0), RIG, result.trial.plane.px_per_m)
    )
    assert y1 - y0 == pytest.approx(seen, abs=1)


def test_each_still_gives_two_trials_of_three_seconds_that_start_as_promised(stills):
    policy = Panning()
    trials = score_policy(policy, stills, SLOW).as_json()["trials"]
    left, right = "follow the person on the left", "follow the person on the right"
    assert policy.commands == ["track the face"] * 4 + [left, right]
    assert [len(views) for views in policy.views] == [16] * 6  # at 0, 0.2, … 3 s
    face_deg = -10.68  # 100 px to the right
    assert 9 <= trials[2]["start_deg"][0] - face_deg <= 19
    assert 9 <= face_deg - trials[3]["start_deg"][0] <= 19
    assert [len(red_boxes(views[0])) for views in policy.views] == [0, 0, 1, 1, 3, 3]


def test_the_oracle_ends_on_the_face_that_the_command_means(stills):
    ends = [trial["end_deg"][0] for trial in score_policy(None, stills, SLOW).as_json()["trials"][2:]]
    assert ends == pytest.approx([-10.68, -10.68, 20.66, -18.74], abs=0.1)


@pytest.mark.parametrize(
    "rig",
    [
        SLOW,
        make_rig(camera={"rate_hz": 5, "fov_deg": 102, "size": [320, 180], "height_m": 0.3}),
        make_rig(camera={"rate_hz": 8, "fov_deg": 30, "size": [320, 240]}),
    ],
    ids=["default", "wide", "narrow"],
)
def test_a_policy_that_looks_at_the_frames_wins_every_trial_on_any_rig(stills, rig):
    class OnThisRig(RedFollower):
        def act(self, view):
            return np.multiply(super().act(view), math.tan(rig.view.fov_rad[0] / 2) * FOCAL_PX / 320)

    expected = {"one_person": (2, 2), "left_or_right": (2, 2), "nobody": (2, 2)}
    assert wins(score_policy(OnThisRig(), stills, rig)) == expected


@pytest.mark.parametrize(("deg_s", "won"), [(0, 2), (1.3, 2), (1.37, 0)])
def test_with_nobody_there_a_camera_may_drift_by_four_degrees(stills, deg_s, won):
    scores = score_policy(Panning(deg_s), stills, SLOW)
    assert scores.stills["nobody"]["mean_error_deg"] == pytest.approx(3 * deg_s, abs=1e-6)
    assert wins(scores) == {"one_person": (0, 2), "left_or_right": (0, 2), "nobody": (won, 2)}


def test_a_small_frame_is_the_whole_view_shrunk_without_noise(stills):
    whole, small = Panning(), Panning()
    small.view_size = 224, 224
    score_policy(whole, stills, SLOW), score_policy(small, stills, SLOW)
    assert np.array_equal(small.views[2][0], resize(whole.views[2][0], (224, 224)))
    assert (small.views[0][0] == WALL).all()


def test_a_small_face_in_a_corner_can_still_be_reached(tmp_path):
    library = still_library(tmp_path, {"far.png": [square(620, 20, 10)]})
    assert wins(score_policy(RedFollower(), library, SLOW)) == {"one_person": (2, 2)}


def test_a_face_beyond_the_joints_limits_is_left_out_and_named(stills):
    scores = score_policy(None, stills, make_rig(camera={"rate_hz": 5}, pan_deg=[-15, 15]))
    assert wins(scores) == {"one_person": (2, 2), "nobody": (2, 2)}
    assert scores.left_out == [("three.png", "a face is beyond the limits of the rig's joints")]


def test_the_users_command_tells_who_was_picked_and_standing_still_picks_nobody(stills):
    picks = score_policy(RedFollower(), stills, SLOW, "the one on the right, please").picks
    assert [(pick["file"], pick["picked"], pick["shares"]) for pick in picks] == [
        ("one.png", 1, [1]),
        ("three.png", 3, [0, 0, 1]),
    ]
    assert [pick["picked"] for pick in score_policy(Panning(), stills, SLOW, "anyone").picks] == [None, None]


def test_a_stills_trials_do_not_depend_on_the_rest_of_the_library(stills, tmp_path):
    add_footage(save_stills(tmp_path / "alone", {"renamed.png": STILLS["one.png"]}), tmp_path / "library")
    alone, among = (score_policy(None, each, SLOW).results for each in (tmp_path / "library", stills))
    assert [result.trial.start for result in alone] == [result.trial.start for result in among[2:4]]
