"""Whom the YuNet tracker picks and keeps, given the faces. No model runs."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from ocelot.robot.policies.camera_turn import CameraTurn
from ocelot.robot.policies.detector import Detection
from ocelot.robot.policies.person_lock import PersonLock, Sighting, choose
from ocelot.simulation.following.language.phrasebook import built_in
from tests.support.rigs import RIG

ANA, BO, CY = np.eye(3)
RATE_HZ, PATIENCE = 10, 15


def at(u, look=ANA, size=50, sure=True):
    return Sighting(Detection(u, 240, size), look, sure)


def followed(lock, *frames):
    return [face and face.u for face in map(lock.update, frames)]


@pytest.mark.parametrize(
    ("commands", "u"),
    [
        (
            (
                *built_in().commands("person_left"),
                *built_in().commands("face_left"),
                "Follow the LEFT-most one!",
            ),
            100,
        ),
        ((*built_in().commands("person_right"), *built_in().commands("face_right")), 500),
        (
            (
                *built_in().commands("closest"),
                *built_in().commands("track"),
                *built_in().commands("slow"),
                "",
            ),
            300,
        ),
        (("the person in the bright shirt", "watch Wright", "track the face right now"), 300),
        (("the closest person, not the one on the left",), 300),
    ],
)
def test_the_command_picks_the_person(commands, u):
    faces = [at(500), at(100, size=40), at(300, size=70), at(20, size=90, sure=False)]
    assert {choose(command, faces).face.u for command in commands} == {u}


def test_nobody_is_picked_from_doubtful_faces_but_one_keeps_a_known_person():
    doubtful = [at(100, sure=False)]
    assert followed(PersonLock("", RATE_HZ), [], doubtful, [at(100)], doubtful) == [None, None, 100, 100]


def test_a_newcomer_who_suits_the_command_better_is_ignored():
    frames = [at(300)], [at(100, BO, 90), at(305)], [at(310), at(110, BO, 90)]
    for command in "left", "closest":
        assert followed(PersonLock(command, RATE_HZ), *frames) == [300, 305, 310]


def test_a_look_that_changes_at_once_is_the_same_person_only_in_the_same_place():
    assert followed(PersonLock("", RATE_HZ), [at(300)], [at(310, BO)], [at(400, CY)]) == [300, 310, None]


def test_people_who_cross_are_told_apart():
    places = range(200, 401, 40)
    frames = [[at(600 - u, BO), at(u)] for u in places]
    assert followed(PersonLock("left", RATE_HZ), *frames) == list(places)


def test_a_lookalike_who_passes_in_front_is_not_taken_for_the_person():
    frames = [[at(300), at(370)], [at(300), at(345)], [at(320)], [at(295)], [at(270)], [at(300), at(245)]]
    assert followed(PersonLock("left", RATE_HZ), *frames) == [300, 300, None, None, None, 300]


def test_a_lost_person_is_waited_for_and_known_again_elsewhere():
    frames = [[at(300)], [], *[[at(310, BO)]] * (PATIENCE - 1), [at(310, BO), at(600)]]
    assert followed(PersonLock("", RATE_HZ), *frames) == [300, *[None] * PATIENCE, 600]


def test_the_command_picks_again_once_the_person_has_gone():
    others = [at(500, CY, 80), at(400, BO)]
    frames = [[at(100), *others], *[others] * (PATIENCE + 1)]
    assert followed(PersonLock("left", RATE_HZ), *frames) == [100, *[None] * PATIENCE, 400]


def test_a_turn_that_puts_a_lookalike_in_the_persons_place_is_allowed_for():
    lock = PersonLock("left", RATE_HZ)
    lock.update([at(200), at(270)])
    lock.turn(lambda face: replace(face, u=face.u - 70))
    assert lock.update([at(130), at(200)]).u == 130


@pytest.mark.parametrize("joint_pos", [(0.13, 0.0), (-0.05, 0.08), (0.0, 0.0)])
def test_the_turn_is_read_from_the_pictures(joint_pos):
    wall = cv2.resize(np.random.default_rng(0).integers(0, 256, (60, 80, 3), np.uint8), (1280, 960))
    corners = np.array([[2.0, 2, 2.5], [2, -2, 2.5], [2, -2, -0.5], [2, 2, -0.5]])
    in_wall = np.float32([[0, 0], [1280, 0], [1280, 960], [0, 960]])
    turn, point = CameraTurn(RIG.view), np.array([[2.0, 0.4, 1.1]])
    for pose in (0.0, 0.0), joint_pos:
        to_view = cv2.getPerspectiveTransform(in_wall, np.float32(RIG.project(corners, pose)))
        turn.measure(cv2.warpPerspective(wall, to_view, RIG.view.size))
    moved = turn.moved(Detection(*RIG.project(point, (0.0, 0.0))[0], 50))
    assert (moved.u, moved.v) == pytest.approx(RIG.project(point, joint_pos)[0], abs=10)


def test_a_blank_or_unrelated_picture_is_no_turn():
    turn, noise = CameraTurn(RIG.view), np.random.default_rng(0).integers(0, 256, (2, 480, 640, 3), np.uint8)
    for view in *noise, 0 * noise[0], 0 * noise[0]:
        turn.measure(view)
        assert turn.moved(Detection(100, 100, 50)).box == Detection(100, 100, 50).box
