"""Whole people, and what may stand before them."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.labels.truth import unseen
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.depth import cast
from ocelot.simulation.following.world.figure import FACE_PX, Figure, Pose, Trunk, draw
from ocelot.simulation.following.world.occlusion import hides
from ocelot.simulation.following.world.scene import card_image
from tests.support.rigs import RIG

BOX = np.array([-0.08, -0.1, 0.08, 0.1])


@pytest.fixture(scope="module")
def planned(library):
    planner = Planner(FollowingRecipe(seed=5, seconds=1), library)
    return [planner.rehearsal(index) for index in range(96)]


@pytest.mark.parametrize(
    ("cutout", "hidden"),
    [
        ((1, 0, 0), True),
        ((3, 0, 0), False),  # behind
        # Halfway there, the face's box covers 4 cm to either side and 5 cm up and down.
        ((1, 0.13, 0), True),
        ((1, 0.15, 0), False),
        ((1, -0.15, 0), False),
        ((1, 0, -0.14), True),
        ((1, 0, -0.16), False),
        ((-1, 0, 0), False),  # behind the camera
    ],
)
def test_a_square_of_20_cm_hides_a_face_2_m_away_only_where_it_overlaps(cutout, hidden):
    square = np.array([[-0.1, -0.1, 0.1, 0.1]])
    assert hides(np.array([cutout], float), square, np.array([[2.0, 0, 0]]), BOX).tolist() == [hidden]


def test_a_face_shows_over_a_shoulder_though_it_is_within_the_card():
    head_and_trunk = np.array([[-0.1, -0.1, 0.1, 0.15], [-0.3, 0.15, 0.3, 1.5]])
    person, face = np.array([[1.0, 0.22, 0]]), np.array([[2.0, 0, 0]])
    assert not hides(person, head_and_trunk, face, BOX).any()
    assert hides(person, np.array([[-0.3, -0.1, 0.3, 1.5]]), face, BOX).all()


def test_everybody_is_on_the_floor_from_a_seated_child_to_a_tall_adult(planned):
    heights = []
    for scenario, signals in planned:
        for number, face in enumerate(scenario.layout.faces):
            assert signals.face_pos[:, number, 2] - face.card_m[3] == pytest.approx(0, abs=0.03)
            heights.append(signals.face_pos[0, number, 2])
    assert min(heights) < 0.8 and max(heights) > 1.6


def test_an_outline_holds_its_figure_and_is_tighter_than_the_card(planned, library):
    shares = []
    for face in (face for scenario, _ in planned[:24] for face in scenario.layout.faces):
        alpha = card_image(face.card(library).texture)[..., 3]
        inside = np.zeros_like(alpha, bool)
        for left, top, right, bottom in np.rint(
            (np.array(face.outline_m) - face.card_m[:2] * 2) * 500
        ).astype(int):
            inside[top:bottom, left:right] = True
        assert not alpha[~inside].any()
        shares.append(inside.mean())
    assert np.mean(shares) < 0.8


def test_a_ray_to_any_part_of_the_target_s_box_meets_nothing_nearer(planned, library):
    """By the pictures' own alpha, which the planner never casts rays at."""
    behind_something = 0
    for scenario, signals in planned:
        if scenario.target < 0 or LABELS[scenario.label].walk:
            continue
        scene, target = scenario.layout.scene(library), scenario.target
        x0, y0, x1, y1 = signals.face_box[-1, target]
        x, y = np.meshgrid(np.linspace(x0, x1, 9)[1:-1], np.linspace(y0, y1, 9)[1:-1])
        pose, faces = signals.joint_pos[-1], signals.face_pos[-1]
        depth, seen = cast(RIG, scene, pose, faces, x, y)
        own_depth = depth[3, 3]
        assert seen[3, 3] == target and depth.min() > own_depth - 0.1
        below = np.linspace(y1, y1 + 5 * (y1 - y0), 12)[:, None]
        lower, who = cast(RIG, scene, pose, faces, x[3:4, 3:4], below)
        behind_something += ((who != target) & (lower < own_depth - 0.3)).any()
    assert behind_something >= 3


def test_the_gate_sees_furniture_before_the_target(planned):
    scenario, signals = next(run for run in planned if run[0].label == "track")
    layout = scenario.model_dump(mode="json")["layout"]
    halfway = ((signals.face_pos[0, 0] + RIG.position) / 2).tolist()
    layout["distractors"] = [{"asset": "", "card_m": [-0.1, -0.1, 0.1, 0.1], "position": halfway}]
    assert unseen(signals) is None
    assert (
        unseen(signals.replace(metadata={"label": "track", "scenario": {"layout": layout}}))
        == "the target is hidden in frame 0"
    )


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_head_rolls_about_its_aim_point(tmp_path, mirrored):
    picture = np.zeros((200, 200, 4), np.uint8)
    picture[98:102, 98:102] = 0, 255, 0, 255
    picture[98:102, 138:142] = 0, 0, 255, 255
    cv2.imwrite(str(tmp_path / "dots.png"), picture)
    pose = Pose(roll_rad=math.radians(30), mirrored=mirrored)
    drawing = draw(Figure(tmp_path / "dots.png", (60, 50, 140, 150), pose, None))

    def spot(channel):
        moments = cv2.moments(drawing.premultiplied[..., channel])
        return np.divide((moments["m10"], moments["m01"]), moments["m00"]) + 0.5 + drawing.corner

    assert spot(1) == pytest.approx((0, 0), abs=0.1)
    assert spot(0) == pytest.approx(np.multiply((34.64, 20), -1 if mirrored else 1), abs=0.2)


def test_a_portrait_of_a_released_library_gets_a_body():
    library = open_library([str(Path(__file__).parents[1] / "fixtures/schema1/library")])
    planner = Planner(FollowingRecipe(seconds=0.2, faces={"count": (1, 1)}), library)
    (face,) = next(s.layout.faces for s in map(planner.scenario, range(12)) if s.layout.faces)
    picture, (left, top) = draw(face.card(library).texture)
    assert "photo" in library.assets[face.asset].notes and len(picture) > 3 * FACE_PX
    # No gap from the face to the chest.
    assert picture[-top : 150 - top, -left - 50 : 50 - left, 3].max(axis=1).min() > 250


def test_hands_take_the_colour_of_the_face(library, tmp_path):
    cv2.imwrite(str(tmp_path / "green.png"), np.full((100, 80, 4), (0, 200, 0, 255), np.uint8))
    for body in library.pool("body", "test"):
        trunk = Trunk(library.path(body.id), body.box, False, 7)
        picture, (_, top) = draw(Figure(tmp_path / "green.png", (0, 0, 80, 100), Pose(), trunk))
        red, green, blue, _ = np.moveaxis(picture[60 - top :], 2, 0)
        assert ((green > 80) & (red < 5) & (blue < 5)).sum() > 1500
