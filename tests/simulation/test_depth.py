import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.depth import cast
from ocelot.simulation.following.world.scene import Card, Light
from tests.support.gazebo_depth import DepthEngine
from tests.support.rigs import RIG

X, Y = np.arange(224), np.arange(224)[:, None]
FX = 112 / math.tan(math.radians(62.2 / 2))
FY = FX * 4 / 3
NOBODY = np.empty((0, 3))


@pytest.fixture(scope="module")
def planner():
    return Planner(FollowingRecipe(seconds=1, twins=False), open_library(["builtin"]))


@pytest.fixture(scope="module")
def room(planner):
    """Empty, with a wall 4 m straight ahead and the ceiling at 3 m."""
    layout = planner.scenario(0).layout
    bare = {"faces": (), "distractors": (), "room": layout.room.model_copy(update={"yaw_rad": 0.0})}
    return layout.model_copy(update=bare).scene(planner.library)


@pytest.fixture
def window(tmp_path):
    """A white card 0.4 m square whose top left quarter is cut away."""
    picture = np.full((64, 64, 4), 255, np.uint8)
    picture[:32, :32, 3] = 0
    cv2.imwrite(str(tmp_path / "window.png"), picture)
    return Card(tmp_path / "window.png", (-0.2, -0.2, 0.2, 0.2))


def test_the_room_is_as_deep_as_worked_by_hand(room):
    depth, faces = cast(RIG, room, (0, 0), NOBODY, X, Y)
    np.testing.assert_allclose(depth[:170], 4)
    np.testing.assert_allclose(depth[-1], FY / 111.5, rtol=1e-4)  # The floor, 1 m below the camera.
    assert (faces == -1).all()
    centre = np.array([111.5])
    for pose, metres in {
        (0.5, 0): 4 / math.cos(0.5),
        (0, 0.7): 1 / math.sin(0.7),
        (1, -0.7): 2 / math.sin(0.7),
    }.items():
        assert cast(RIG, room, pose, NOBODY, centre, centre)[0] == pytest.approx(metres)


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_the_nearest_solid_card_wins_whatever_the_order(room, window, order):
    wide = replace(window, extent=(-2, -2, 1, 1))
    cards, positions = np.array([window, wide])[list(order)], np.array([[1.0, 0, 1], [2, 0, 1]])[list(order)]
    scene = replace(
        room, faces=tuple(cards), distractors=((window, (-1.0, 0.0, 1.0)), (wide, (3.0, 0.0, 1.0)))
    )
    right_m, down_m = np.array([[0.1, 0.1], [-0.1, 0.1], [-0.1, -0.1], [0.21, 0], [-0.3, -0.3], [0.55, 0]]).T
    depth, faces = cast(RIG, scene, (0, 0), positions, 111.5 + FX * right_m, 111.5 + FY * down_m)
    np.testing.assert_allclose(depth, [1, 1, 2, 2, 4, 4])
    assert list(faces) == [order[0], order[0], order[1], order[1], -1, -1]


def test_a_distractor_hides_a_face_and_is_no_face(room, window):
    scene = replace(room, faces=(window,), distractors=((window, (1.5, 0.0, 1.0)),))
    depth, faces = cast(RIG, scene, (0, 0), np.array([[2.0, 0, 1]]), np.array([120]), np.array([120]))
    assert (depth.item(), faces.item()) == (pytest.approx(1.5), -1)


def test_a_card_covers_the_pixels_that_the_planar_engine_paints(room, window):
    dark = tuple(replace(surface, tint=(0, 0, 0)) for surface in room.room)
    scene = replace(room, light=Light((0, 0, 1), 0, 1), room=dark, faces=(window,))
    pose, face_pos = (0.6, 0.3), np.array([[1.0, 0.4, 0.9]])
    with open_engine("planar", (224, 224)) as engine:
        painted = engine.load(scene, pose, face_pos).frame[..., 0] > 127
    covered = cast(RIG, scene, pose, face_pos, X, Y)[1] == 0
    assert painted.sum() > 3000
    assert (painted != covered).sum() < 0.02 * painted.sum()


def near_edges(depth, reach_px):
    """An edge is a bend in 1 / depth, which is flat over a plane."""
    bend = cv2.Laplacian(1 / depth.astype(float), cv2.CV_64F, borderType=cv2.BORDER_REPLICATE)
    return cv2.dilate((np.abs(bend) > 0.004).astype(np.uint8), np.ones((2 * reach_px + 1,) * 2)) > 0


@pytest.mark.real
def test_depth_agrees_with_a_gazebo_depth_camera_within_1_percent_away_from_edges(planner):
    scenarios = [planner.scenario(n) for n in range(8)]
    scenes = [scenario.layout.scene(planner.library) for scenario in scenarios]
    compared = []
    with DepthEngine(RIG.frame, RIG) as engine:
        for scenario, scene in zip(scenarios, scenes, strict=True):
            paths = scenario.face_positions()
            views = [engine.load(scene, scenario.layout.start_joint_pos, paths[0])]
            views += [engine.step((0.8, -0.5), face_pos) for face_pos in paths[1:4]]
            for seen in views:
                ours, faces = cast(RIG, scene, seen.joint_pos, seen.face_pos, X, Y)
                # Gazebo's edges count too: it draws a string that is thinner than a pixel as solid.
                away = ~(near_edges(ours, 1) | near_edges(seen.frame, 1))
                compared.append((np.abs(seen.frame / ours - 1), away, faces >= 0))
    error, away, people = map(np.array, zip(*compared, strict=True))
    print(f"worst {error[away].max():.4%} on {away.mean():.1%} of the pixels")
    print(f"within 1%: {(error < 0.01).mean():.2%} of all, {(error[people] < 0.01).mean():.2%} on people")
    assert away.mean() > 0.85
    assert (away & people).sum() > 10_000
    assert error[away].max() < 0.01
    assert (error[people] < 0.01).mean() > 0.99
    assert (error < 0.01).mean() > 0.97
