from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.robot.camera import resize
from ocelot.robot.config.rig_settings import make_rig
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.world.scene import Card, Light, Scene
from tests.support.rigs import RIG, WIDE_SETTING

EVEN = Light((0, 0, 1), sun=0, ambient=1)
SQUARE = (-0.2, -0.2, 0.2, 0.2)


@pytest.fixture(scope="module")
def card(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cards")

    def make(name, rgba):
        cv2.imwrite(
            str(folder / f"{name}.png"), np.broadcast_to(np.uint8(rgba), (256, 256, 4))[..., [2, 1, 0, 3]]
        )
        return Card(folder / f"{name}.png", SQUARE)

    return make


def show(cards, positions, joints=(0.0, 0.0), light=EVEN):
    return (
        open_engine("planar")
        .load(Scene(light, (), tuple(cards), ()), joints, np.array(positions, float))
        .frame
    )


@given(
    x=st.floats(1.5, 3),
    y=st.floats(-0.3, 0.3),
    z=st.floats(0.8, 1.2),
    pan=st.floats(-0.15, 0.15),
    tilt=st.floats(-0.1, 0.1),
)
def test_a_marker_is_drawn_where_the_camera_model_puts_it(card, x, y, z, pan, tilt):
    dot = np.zeros((256, 256, 4), np.uint8)
    dot[108:148, 108:148] = 255
    weight = show([card("dot", dot)], [(x, y, z)], (pan, tilt))[..., 0].astype(float)
    centroid = [(weight * grid).sum() / weight.sum() for grid in np.mgrid[:224, :224][::-1]]
    assert centroid == pytest.approx(
        RIG.project(np.array([[x, y, z]]), (pan, tilt), RIG.frame_camera)[0], abs=0.15
    )


def test_a_card_is_upright_and_not_mirrored(card):
    picture = np.zeros((256, 256, 4), np.uint8)
    picture[:128, :128] = (255, 0, 0, 255)
    frame = show([card("corner", picture)], [(1, 0, 1)])
    assert frame[90, 90].tolist() == [255, 0, 0] and not frame[114:].any() and not frame[:, 114:].any()


def test_the_nearer_card_hides_the_further_except_through_its_holes(card):
    ring = np.full((256, 256, 4), (255, 0, 0, 255), np.uint8)
    ring[112:144, 112:144, 3] = 0
    cards, positions = [card("ring", ring), card("green", (0, 255, 0, 255))], [(1.5, 0, 1), (2, 0, 1)]
    for order in (1, -1):
        frame = show(cards[::order], positions[::order])
        assert (frame[112, 112].tolist(), frame[112, 122].tolist()) == ([0, 255, 0], [255, 0, 0])


@pytest.mark.parametrize(("to_sun", "expected"), [((1, 0, 0), 137), ((-0.5, 0, 0.75**0.5), 188)])
def test_light_adds_in_linear_space(card, to_sun, expected):
    """Linear 0.25 is sRGB 137, and 0.5 is 188."""
    frame = show([card("white", 255)], [(2, 0, 1)], light=Light(to_sun, sun=0.5, ambient=0.25))
    assert frame[112, 112].tolist() == [expected] * 3


def test_fine_detail_on_a_distant_card_does_not_shimmer(card):
    stripes = np.full((256, 256, 4), 255, np.uint8)
    stripes[:, ::2, :3] = 0
    cards = [card("stripes", stripes)]
    patches = np.array(
        [show(cards, [(3, 0, 1)], (pan, 0))[105:119, 105:119] for pan in np.linspace(0, 0.01, 12)]
    )
    assert patches.mean() == pytest.approx(127.5, abs=3) and patches.std(axis=0).max() < 6


def test_the_room_has_no_gaps_at_any_pose(library):
    scene = Planner(FollowingRecipe(light={"ambient": (0.8, 0.8)}), library).scenario(0).layout.scene(library)
    engine, empty = open_engine("planar"), Scene(scene.light, scene.room, (), ())
    for pan, tilt in np.random.default_rng(0).uniform((-1.57, -0.78), (1.57, 0.78), (200, 2)).tolist():
        assert engine.load(empty, (pan, tilt), np.empty((0, 3))).frame.any(axis=2).all()


def test_a_frame_is_close_to_the_full_view_resized_as_on_the_robot(library):
    planner = Planner(FollowingRecipe(seconds=1), library)
    for scenario in map(planner.scenario, range(6)):
        state = scenario.layout.scene(library), scenario.layout.start_joint_pos, scenario.face_positions()[0]
        small, full = (open_engine("planar", size).load(*state).frame for size in ((224, 224), (640, 480)))
        assert cv2.PSNR(small, resize(full, (224, 224))) > 33


@pytest.mark.parametrize(("x", "seen"), [(1.5, [255, 0, 0]), (2.5, [0, 255, 0])])
def test_a_distractor_hides_only_a_face_behind_it(card, x, seen):
    scene = Scene(EVEN, (), (card("green", (0, 255, 0, 255)),), ((card("red", (255, 0, 0, 255)), (x, 0, 1)),))
    assert open_engine("planar").load(scene, (0, 0), np.array([[2, 0, 1.0]])).frame[112, 112].tolist() == seen


def test_a_card_covers_the_same_pixels_as_a_distractor_and_as_a_face(card):
    picture = np.zeros((256, 256, 4), np.uint8)
    picture[20:236, 20:140] = 255
    shape, rng, gaps = card("flag", picture), np.random.default_rng(0), []
    for position in rng.uniform((1, -3, 0.3), (3.5, 3, 2), (80, 3)):
        pose = tuple((RIG.aim(position) + rng.uniform(-0.15, 0.15, 2)).tolist())
        scene = Scene(EVEN, (), (), ((shape, tuple(position)),))
        fixed = open_engine("planar").load(scene, pose, np.empty((0, 3))).frame
        a, b = (cv2.moments(frame[..., 0]) for frame in (fixed, show([shape], [position], pose)))
        gaps.append([a["m00"] / b["m00"] - 1, *(a[m] / a["m00"] - b[m] / b["m00"] for m in ("m10", "m01"))])
    assert (np.abs(np.mean(gaps, axis=0)) < (0.005, 0.02, 0.02)).all()
    assert (np.abs(gaps).max(axis=0) < (0.05, 0.25, 0.25)).all()


def test_a_frame_does_not_depend_on_the_scenes_before_it(library):
    scenario = Planner(FollowingRecipe(seconds=1), library).scenario(0)
    scene, face_pos = scenario.layout.scene(library), scenario.face_positions()[0]
    (distractor, _), *_ = scene.distractors
    changes = [{}, {"light": EVEN}, {"room": scene.room[:2]}, {"distractors": ((distractor, (2, 0, 1)),)}]
    used = open_engine("planar")
    for change in changes:
        used.load(scene, (0.5, 0.1), face_pos)
        state = replace(scene, **change), (0.1, 0), face_pos
        assert (used.load(*state).frame == open_engine("planar").load(*state).frame).all()


@pytest.mark.parametrize("pose", [(0.3, 0.6), (-1.2, 1.0), (3.0, 1.5), (0.5, -1.5)])
def test_a_wide_lens_sees_each_surface_where_its_ray_meets_it_even_past_a_pole(library, tmp_path, pose):
    """Each surface gets a grey of its own, and each pixel's is worked out from the room's planes."""
    rig = make_rig(**WIDE_SETTING | {"pan_deg": [-180, 180], "tilt_deg": [-90, 90]})
    scene = Planner(FollowingRecipe(rig=rig, seconds=1), library).scenario(0).layout.scene(library)
    room = []
    for number, surface in enumerate(scene.room):
        cv2.imwrite(
            str(file := tmp_path / f"{number}.png"), np.full((64, 64, 3), 40 * (number + 1), np.uint8)
        )
        room.append(replace(surface, texture=file, tint=(1, 1, 1)))
    scene = replace(scene, light=Light((0, 0, 1), 0, 1), room=tuple(room), faces=(), distractors=())
    frame = open_engine("planar", rig=rig).load(scene, pose, np.empty((0, 3))).frame
    pixels = np.stack(np.broadcast_arrays(np.arange(448), np.arange(252)[:, None], 1), axis=-1)
    rays = pixels @ np.linalg.inv(rig.frame_camera.intrinsics).T @ rig.world_from_camera(pose)[:3, :3].T
    nearness = [rays @ each.normal / ((each.origin - rig.position) @ each.normal) for each in room]
    wanted = 40 * (np.argmax(nearness, axis=0) + 1)
    seams = cv2.morphologyEx(wanted.astype(np.uint8), cv2.MORPH_GRADIENT, np.ones((5, 5))) > 0
    assert np.abs(frame[..., 0] - wanted)[~seams].max() <= 1


@given(pan=st.floats(-3.1, 3.1), tilt=st.floats(-1.5, 1.5))
def test_a_wide_lens_shows_no_ghost_of_what_is_behind_it(card, pan, tilt):
    rig = make_rig(camera={"fov_deg": 140}, pan_deg=[-180, 180], tilt_deg=[-90, 90])
    near = replace(card("white", (255, 255, 255, 255)), extent=(-1.5, -1.5, 1.5, 1.5))
    scene, ahead = Scene(EVEN, (), (near,), ()), np.array([[0.8, 0, 1]])
    rows, columns = open_engine("planar", rig=rig).load(scene, (pan, tilt), ahead).frame[..., 0].nonzero()
    from_pixel = rig.world_from_camera((pan, tilt))[:3, :3] @ np.linalg.inv(rig.frame_camera.intrinsics)
    assert ((from_pixel @ [columns, rows, np.ones_like(rows)])[0] > 0).all()
