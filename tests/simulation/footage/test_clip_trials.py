import numpy as np
import pytest

from ocelot.robot.config.rig_settings import make_rig
from ocelot.simulation.following.footage.evaluation import score_policy
from ocelot.simulation.following.footage.importer.importing import add_footage
from ocelot.simulation.following.footage.library import FootageLibrary, Sightings
from ocelot.simulation.following.footage.tracks import find_stretches
from ocelot_data.errors import InputError
from tests.support.footage import DULL_RED, RED, Panning, RedFollower, drawn, red_boxes, save_video, square

pytestmark = pytest.mark.usefixtures("red_finder")
SIZE = 320, 240


def rig_at(rate_hz):
    return make_rig(camera={"rate_hz": rate_hz, "size": SIZE})


def clip_library(scratch, pictures):
    add_footage(save_video(scratch / "clip.mp4", pictures), scratch / "library")
    return scratch / "library"


def stretches(frames):
    """Of a clip at 10 Hz in which nothing else moves. Each frame lists its faces as (x, side, score)."""
    rows = [(n, *square(x, 100, side), score) for n, faces in enumerate(frames) for x, side, score in faces]
    return find_stretches(Sightings(np.array(rows, float), *np.zeros((2, len(frames)))), 10)


def test_a_face_that_is_missed_for_a_moment_is_bridged_but_not_sure():
    (only,) = stretches([[] if n in (4, 5) else [(100 + 5 * n, 40, 0.9)] for n in range(10)])
    assert only.boxes[4, 0].tolist() == square(120, 100, 40)
    assert np.flatnonzero(~only.sure).tolist() == [4, 5]


def test_a_stretch_ends_when_somebody_comes_or_two_people_change_sides():
    walker = [[(205 - 10 * n, 40, 0.9)] if n >= 5 else [] for n in range(20)]
    found = stretches([[(100, 40, 0.9), *faces] for faces in walker])
    assert [(each.first, each.boxes.shape[1]) for each in found] == [(0, 1), (5, 2), (11, 2)]
    assert found[2].boxes[-1, :, 0].tolist() == [15 - 20, 100 - 20]


def test_a_doubtful_face_spoils_its_frames_and_one_in_the_background_does_not():
    frames = [[(100, 40, 0.9), (300, 16, 0.9)] + [(200, 40, 0.6)] * (n == 7) for n in range(10)]
    (only,) = stretches(frames)
    assert only.boxes.shape[1] == 1
    assert np.flatnonzero(~only.sure).tolist() == [7]


@pytest.mark.parametrize("leaves", [True, False])
def test_a_person_who_turns_away_is_not_nobody_until_they_have_left(tmp_path, leaves):
    def back(x):
        return drawn([square(x, 120, 30)], SIZE, (20, 20, 20))

    facing = [drawn([square(160, 120, 30)], SIZE)] * 20
    swaying = [back(160 + n // 4 % 2) for n in range(50)]
    after = [back(160 + 20 * n * leaves) for n in range(60)]
    library = FootageLibrary.open(clip_library(tmp_path, facing + swaying + after))
    found = find_stretches(library.sightings(library.items[0]), 10)
    # The room is empty from frame 79, which shows as a change for 0.5 s. Then 2 s must pass.
    expected = [(0, 20, 1), (104, 26, 0)] if leaves else [(0, 20, 1)]
    assert [(each.first, len(each.sure), each.boxes.shape[1]) for each in found] == expected


@pytest.mark.parametrize("rate_hz", [5, 15])
def test_a_clip_plays_in_real_time_whatever_the_rigs_rate(tmp_path, rate_hz):
    library = clip_library(tmp_path, [drawn([square(140 + 2 * n, 120, 30)], SIZE) for n in range(20)])
    policy = Panning()
    trial = score_policy(policy, library, rig_at(rate_hz)).as_json()["trials"][0]
    assert len(policy.views[0]) == 2 * rate_hz
    ((x0, _, x1, _),) = red_boxes(policy.views[0][rate_hz])
    # After 1 s the square is straight ahead, so it is as far from the view's centre as the camera is turned.
    assert (x0 + x1) / 2 == pytest.approx(160 + 265.2 * np.tan(np.radians(trial["start_deg"][0])), abs=1.5)


def test_only_sure_frames_after_the_first_second_are_scored(tmp_path):
    colours = [DULL_RED if 15 <= n < 20 else RED for n in range(30)]
    pictures = [drawn([square(60 + n, 120, 30), square(250, 90, 30)], SIZE, c) for n, c in enumerate(colours)]
    library = clip_library(tmp_path, pictures)
    following = score_policy(RedFollower(), library, rig_at(10)).clips["left_or_right"]
    assert (following["won"], following["frames"], following["within_rate"]) == (2, 2 * 15, 1)
    assert score_policy(Panning(), library, rig_at(10)).clips["left_or_right"]["within_rate"] == 0


def test_a_long_empty_clip_is_cut_into_pieces_and_scored_by_drift(tmp_path):
    library = clip_library(tmp_path, [drawn([], (64, 48))] * 120)
    scores = score_policy(Panning(deg_s=1.5), library, rig_at(5))
    assert [trial["from_s"] for trial in scores.as_json()["trials"]] == [0, 0, 6, 6]
    # Of the 25 frames from 1 s to 5.8 s, the 9 up to 2.6 s are within 4° of the start.
    assert scores.each_clip[0][1]["nobody"]["within_rate"] == pytest.approx(9 / 25)


def test_a_clip_of_doubtful_faces_gives_no_trial(tmp_path):
    library = clip_library(tmp_path, [drawn([square(160, 120, 30)], SIZE, DULL_RED)] * 20)
    with pytest.raises(InputError, match=r"clip\.mp4: the detector is never sure"):
        score_policy(None, library)
