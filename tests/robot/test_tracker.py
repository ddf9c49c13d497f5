import math
import time
from dataclasses import replace

import numpy as np
import pytest

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.detector import PATIENCE, RECHECK_FRAMES, HaarDetector
from ocelot.robot.policies.overlay import annotate
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.policies.tracker import HaarTracker
from tests.support.bench import BEHIND, Room
from tests.support.rigs import RIG

BLANK = np.full((480, 640, 3), 128, np.uint8)


def follow(room, tracker, frames):
    for _ in range(frames):
        room.step(tracker.act(room.seen.frame))


def test_commands_are_each_gain_times_the_angle_off_centre():
    left, down = math.atan2(0.4, 1.5), math.atan2(0.2, math.hypot(1.5, 0.4))
    tracker = HaarTracker(RIG, TrackerSettings(kp_pan=2, kp_tilt=4))
    assert tracker.act(Room((1.5, 0.4, 0.8)).seen.frame) == pytest.approx((2 * left, 4 * down), abs=0.08)


def test_the_deadband_and_the_cap_hold():
    view = Room((1.5, -0.6, 1.05)).seen.frame
    assert HaarTracker(RIG, TrackerSettings(deadband=0.08, max_velocity=0.5)).act(view) == (-0.5, 0)


@pytest.mark.parametrize("changes", [{"min_face_size": 120}, {"min_neighbors": 50, "min_face_size": 80}])
def test_a_face_too_small_or_too_doubtful_is_ignored(changes):
    assert HaarTracker(RIG, TrackerSettings(**changes)).act(Room((1.8, 0.4, 1)).seen.frame) == (0, 0)


def test_one_whole_frame_search_is_enough_to_centre_a_face_from_a_corner(monkeypatch):
    room, searches, everywhere = Room(BEHIND), [], HaarDetector.everywhere
    monkeypatch.setattr(HaarDetector, "everywhere", lambda *given: searches.append(1) or everywhere(*given))
    room.place_at_pixel(590, 50, distance_m=2)
    room.step()
    follow(room, HaarTracker(RIG), 30)
    assert room.error_px() < 12
    assert len(searches) == 1


def test_an_empty_room_is_searched_once_a_second_and_a_newcomer_is_found_at_once(monkeypatch):
    room, tracker, areas, everywhere = Room(BEHIND), HaarTracker(RIG), [], HaarDetector.everywhere
    monkeypatch.setattr(
        HaarDetector, "everywhere", lambda *given: areas.append(given[-1]) or everywhere(*given)
    )
    noise = np.random.default_rng(0)
    for _ in range(20):
        noisy = room.seen.frame + noise.normal(0, 8, room.seen.frame.shape)
        assert tracker.act(noisy.clip(0, 255).astype(np.uint8)) == (0, 0)
    assert areas == [(0, 0, 640, 480)] * 2
    room.place_at_pixel(500, 200, distance_m=2)
    tracker.act(room.step())
    assert math.dist((tracker.face.u, tracker.face.v), (500, 200)) < 12
    assert areas[2][0] > 320


def test_it_stays_on_one_person_when_another_comes_nearer():
    room, tracker = (
        Room((1.8, 0.0, 1.0), (2.0, -0.8, 1.0)),
        HaarTracker(RIG, TrackerSettings(min_face_size=40)),
    )
    room.face_pos[1] = BEHIND
    room.step()
    for step in range(40):
        follow(room, tracker, 1)
        room.face_pos = [(1.8, 0.01 * step, 1.0), (1.2, 0.02 * step - 0.6, 1.28)]
    assert room.error_px(0) < 35 and room.error_px(1) > 100


def test_it_stops_for_a_lost_person_and_waits_before_taking_their_neighbour():
    room, tracker = Room((1.2, 0.0, 1.0), (1.7, -0.36, 1.0)), HaarTracker(RIG)
    follow(room, tracker, 6)
    assert room.error_px(0) < 15
    room.face_pos[0] = BEHIND
    alone = room.step()
    assert {tracker.act(alone) for _ in range(PATIENCE)} == {(0, 0)}
    assert tracker.act(alone)[0] < -0.4


@pytest.mark.parametrize(("agreeing", "yields"), [(8, True), (100, False)])
def test_only_what_the_cascade_always_doubted_yields_to_a_clear_face(monkeypatch, agreeing, yields):
    """The face on the left stands for furniture when few of the cascade's windows agree on it."""
    at = HaarDetector.at

    def doubting(*given):
        face = at(*given)
        return replace(face, neighbors=agreeing) if face and face.u < 320 else face

    room, tracker = Room(BEHIND, (1.5, 0.4, 1.0)), HaarTracker(RIG)
    alone, room.face_pos[0] = room.seen.frame, (1.2, -0.3, 1.0)
    both, everywhere = room.step(), HaarDetector.everywhere
    monkeypatch.setattr(HaarDetector, "at", doubting)
    monkeypatch.setattr(
        HaarDetector,
        "everywhere",
        lambda *given: [replace(f, neighbors=agreeing) if f.u < 320 else f for f in everywhere(*given)],
    )
    pans = [tracker.act(view)[0] for view in [alone] + [both] * (RECHECK_FRAMES + 2)]
    assert min(pans[:RECHECK_FRAMES]) > 0
    assert (pans[-1] < 0) == yields


def test_a_person_who_was_hidden_for_a_moment_is_found_again():
    view, tracker = Room((1.5, 0.4, 1.0)).seen.frame, HaarTracker(RIG)
    *_, before = (tracker.act(view) for _ in range(3))
    assert [tracker.act(BLANK) for _ in range(5)] == [(0, 0)] * 5
    assert tracker.act(view) == pytest.approx(before, abs=0.03)


@pytest.mark.parametrize("shift", [(-1, 0), (1, 0), (0, -1), (0, 1), (1, 1)])
def test_a_face_that_walks_out_of_the_picture_ends_in_a_stop(shift):
    room, tracker = Room((1.5, 0.0, 1.0)), HaarTracker(RIG, TrackerSettings(min_face_size=50))
    commands = []
    for _ in range(16):
        commands.append(tracker.act(room.seen.frame))
        room.face_pos[0, 1:] += np.multiply(shift, 0.075)
        room.step()
    assert any(commands[5]) and commands[-1] == (0, 0)


class Scripted:
    def __init__(self):
        self.commands, self.action = [], (0.1, 0.2)

    def reset(self, command):
        self.commands.append(command)

    def act(self, view):
        return self.action


@pytest.fixture
def scripted(monkeypatch):
    policy = Scripted()
    monkeypatch.setattr("ocelot.robot.policies.pilot.load_policy", lambda *_: policy)
    return policy


def test_any_policy_is_capped_and_can_be_disabled(scripted):
    pilot, scripted.action = Pilot(TrackerSettings(max_velocity=0.5), RIG), (9.0, -0.25)
    assert pilot.steer(BLANK) == (0.5, -0.25)
    pilot.configure(TrackerSettings(enabled=False))
    assert pilot.steer(BLANK) == (0, 0)


@pytest.mark.parametrize("action", [(math.nan, 0), (0, math.inf), None, (1, 2, 3)])
def test_a_policy_that_gives_no_numbers_steers_nothing(scripted, action):
    scripted.action = action
    with pytest.raises(RobotError, match="the policy haar"):
        Pilot(TrackerSettings(), RIG).steer(BLANK)


def test_a_stale_frame_steers_nothing(scripted):
    pilot = Pilot(TrackerSettings(max_frame_age=5), RIG)
    assert pilot.steer(BLANK, time.time()) == (0.1, 0.2)
    with pytest.raises(RobotError, match="stale"):
        pilot.steer(BLANK, time.time() - 6)


def test_a_new_command_resets_the_policy_and_a_new_gain_does_not(scripted):
    pilot = Pilot(TrackerSettings(), RIG)
    pilot.configure(TrackerSettings(kp_pan=1))
    pilot.configure(TrackerSettings(kp_pan=1, command="follow the person in the hat"))
    assert scripted.commands == ["track the face", "follow the person in the hat"]


def test_a_policy_that_will_not_load_leaves_the_old_one_steering():
    pilot = Pilot(TrackerSettings(kp_pan=1, min_face_size=50), RIG)
    with pytest.raises(RobotError, match=r"missing\.onnx"):
        pilot.configure(TrackerSettings(policy="missing.onnx"))
    assert pilot.steer(Room((1.5, 0.4, 1.0)).seen.frame)[0] == pytest.approx(math.atan2(0.4, 1.5), abs=0.03)


def test_the_overlay_boxes_the_face_where_it_really_is():
    room, tracker = Room((1.5, 0.4, 1.2)), HaarTracker(RIG)
    velocity = tracker.act(room.seen.frame)
    picture = annotate(room.seen.frame, tracker.face, velocity, tracker.settings, RIG)
    drawn = (picture != room.seen.frame).any(axis=2)
    green = np.argwhere(drawn & (picture == (0, 255, 0)).all(axis=2))[:, ::-1]
    red = np.argwhere(drawn & (picture == (255, 0, 0)).all(axis=2))[:, ::-1]
    truth = RIG.project(room.face_pos, (0, 0))[0]
    assert (green.min(axis=0) + green.max(axis=0)) / 2 == pytest.approx(truth, abs=10)
    assert red.min(axis=0) == pytest.approx(truth, abs=10)
    assert red.max(axis=0) == pytest.approx((320, 240), abs=2)
