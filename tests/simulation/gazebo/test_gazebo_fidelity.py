"""Real Gazebo against geometry worked by hand, and against the planar engine."""

import subprocess
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from ocelot.robot.config.urdf import SHIPPED
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.gazebo import require
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.recipe import KickRanges, MotionRanges
from ocelot.simulation.following.scoring import SETTLING_S, off_axis_rad
from ocelot.simulation.following.world.scene import Card, Light, Scene, Surface
from tests.support.datasets import check, make_dataset
from tests.support.gazebo_depth import gazebo_depth
from tests.support.gazebo_scenes import camera_px, centroid, film, planned, with_marker
from tests.support.rigs import RIG, WIDE
from tests.support.rooms import SPOTS_DEG, inside, saved, spot_errors_px, spotted_sphere

pytestmark = pytest.mark.real
NOBODY = np.empty((0, 3))
EMPTY = Scene(Light((0.0, 0.0, 1.0), 0.5, 0.5), (), (), ())


@pytest.fixture(scope="module")
def gazebo():
    with open_engine("gazebo") as engine:
        yield engine


def picture(file, colour):
    cv2.imwrite(str(file), np.full((64, 64, len(colour)), colour, np.uint8))
    return file


def wall_ahead(texture, tint=(1.0, 1.0, 1.0)):
    return Surface(texture, (4.0, 4.0, 5.0), (0.0, -8.0, 0.0), (0.0, 0.0, -8.0), tint)


def srgb(linear):
    return 255 * (1.055 * np.asarray(linear) ** (1 / 2.4) - 0.055)


def shift_px(one, other, box, rig=RIG):
    """How far the picture in a box has moved between two frames, by least squares on its gradient."""
    x0, y0, x1, y1 = np.clip(np.rint(box), 0, None).astype(int)
    a, b = (cv2.GaussianBlur(frame.astype(float), (0, 0), 0.8) for frame in (one, other))
    down, across = (slope[y0 + 1 : y1, x0 + 1 : x1].ravel() for slope in np.gradient(a + b, axis=(0, 1)))
    change = (a - b)[y0 + 1 : y1, x0 + 1 : x1].ravel()
    terms = np.column_stack([across / 2, down / 2, np.ones_like(down)])
    return camera_px(np.linalg.lstsq(terms, change)[0][:2], rig)


@pytest.mark.parametrize("size", [RIG.frame, RIG.view.size])
def test_a_marker_in_fast_motion_lies_on_its_label(size, tmp_path):
    fast = MotionRanges(kinds=("linear_drift", "random_walk"), speed_m_s=(0.8, 1.0))
    errors, travel = [], []
    with open_engine("gazebo", size) as engine:
        for scenario, scene in planned(
            3, "track", seconds=4, motion=fast, kicks=KickRanges(gap_s=(0.2, 0.3))
        ):
            frames, signals = film(engine, scenario, with_marker(scene, tmp_path / "marker.png"))
            label = signals.face_px[:, 0]
            whole = (np.abs(label - 111.5) < 95).all(axis=1)
            errors += [*camera_px(np.array([centroid(frame) for frame in frames[whole]]) - label[whole])]
            travel += [*camera_px(np.diff(label, axis=0))]
    print(f"mean {np.mean(errors):.3f} px, most {max(errors):.3f}, travel {np.mean(travel):.1f}")
    assert len(errors) > 120
    assert np.mean(travel) > 10, "a frame early or late must show"
    assert np.mean(errors) < 0.5


@pytest.mark.parametrize(("rig", "count"), [(RIG, 50), (WIDE, 16)], ids=["default", "wide"])
def test_the_engines_agree(tmp_path, request, rig, count):
    gazebo, planar = (open_engine(name, rig=rig) for name in ("gazebo", "planar"))
    request.addfinalizer(gazebo.close)
    psnr, actions, faces, markers = [], [], [], []
    for scenario, scene in planned(count, seed=3, rig=rig):
        (frames, signals), (expected, wanted) = film(gazebo, scenario, scene), film(planar, scenario, scene)
        psnr += map(cv2.PSNR, frames, expected)
        actions += [*np.abs(signals.pan_vel - wanted.pan_vel), *np.abs(signals.tilt_vel - wanted.tilt_vel)]
        if (target := scenario.target) >= 0 and not LABELS[scenario.label].walk:
            faces.append(
                np.mean([*map(partial(shift_px, rig=rig), frames, expected, wanted.face_box[:, target])])
            )
            # Blending in linear light thins a dark face on a bright wall. A marker has no such bias.
            # Near the camera it is smaller, or the picture's edge would cut it.
            half_m = min(0.1, 0.04 * np.hypot(*wanted.face_pos[-1, target, :2]))
            marked = with_marker(scene, tmp_path / "marker.png", half_m)
            here, there = (
                centroid(engine.load(marked, tuple(run.joint_pos[-1]), run.face_pos[-1, [target]]).frame)
                for engine, run in ((gazebo, signals), (planar, wanted))
            )
            markers.append(camera_px(np.subtract(here, there), rig))
    print(f"PSNR {np.mean(psnr):.1f} dB, least {min(psnr):.1f}; actions {max(actions):.1e} rad/s")
    print(f"faces {np.mean(faces):.2f} px, most {max(faces):.2f}; markers at most {max(markers):.2f} px")
    assert np.mean(psnr) >= 28
    assert max(actions) < 1e-3
    assert np.mean(faces) < 0.5
    assert max(markers) < 0.5


def test_people_who_are_unseen_for_a_while_pass_the_gates_under_sloppy_servos(tmp_path):
    settings = {"labels": ["leaves", "enters", "hidden", "search"], "rig": {"servo": "sg90"}, "seconds": 3}
    verdict = check(make_dataset(tmp_path / "dataset", engine="gazebo", episodes=9, **settings))
    assert verdict.passed and len(verdict.statistics.labels) == 4


def test_the_measure_of_agreement_sees_a_shift_of_half_a_pixel():
    ((scenario, scene),) = planned(1, "track")
    frames, signals = film(open_engine("planar"), scenario, scene)
    moved = cv2.warpAffine(frames[-1], np.array([[1, 0, 0.6 * 224 / 640], [0, 1, 0]]), RIG.frame)
    assert shift_px(frames[-1], moved, signals.face_box[-1, 0]) == pytest.approx(0.6, abs=0.1)


@pytest.mark.parametrize(("to_sun", "cosine"), [((-0.6, 0.0, 0.8), 0.6), ((0.6, 0.0, 0.8), 0.0)])
def test_a_wall_takes_its_tint_the_ambient_light_and_the_sun(gazebo, tmp_path, to_sun, cosine):
    wall = wall_ahead(picture(tmp_path / "white.png", (255,) * 3), (0.9, 0.5, 0.3))
    frame = gazebo.load(Scene(Light(to_sun, 0.7, 0.25), (wall,), (), ()), (0, 0), NOBODY).frame
    assert np.abs(frame - srgb(np.multiply(wall.tint, 0.25 + 0.7 * cosine))).max() <= 1.5


def test_a_faint_part_of_a_cut_out_is_blended_not_dropped(gazebo, tmp_path):
    wall = wall_ahead(picture(tmp_path / "blue.png", (255, 0, 0)))
    veil = Card(picture(tmp_path / "red.png", (0, 0, 255, 64)), (-0.2, -0.2, 0.2, 0.2))
    scene = Scene(Light((0.0, 0.0, 1.0), 0.0, 1.0), (wall,), (veil,), ())
    frame = gazebo.load(scene, (0, 0), np.array([[2.0, 0, 1]])).frame
    assert frame[112, 112, ::2] == pytest.approx(srgb([0.25, 0.75]), abs=2)
    assert frame[10, 10].tolist() == [0, 0, 255]


def test_the_oracle_settles_and_then_holds_the_face():
    errors, settled = [], []
    # The oracle reads no pixels, so a small camera saves half of the time.
    with open_engine("gazebo", (32, 24)) as engine:
        for scenario, scene in planned(10, "track", seconds=60, kicks=KickRanges(enabled=False)):
            signals = rollout(engine, scenario, scene)
            error_px = RIG.view.fx * np.tan(off_axis_rad(signals)[:, 0])
            settled.append(signals.timestamp[error_px < 2][0])
            errors.append(error_px[signals.timestamp >= SETTLING_S].mean())
    print(f"mean {np.mean(errors):.2f} px, worst run {max(errors):.2f}; settles within {max(settled):.2f} s")
    assert np.mean(errors) < 1.5
    assert 0 < max(settled) < 2


@pytest.mark.parametrize("speed", [0.7, 6.0])
@pytest.mark.parametrize(
    ("axis", "limit_deg"), [(0, 90), (0, -90), (1, 45), (1, -45)], ids=["left", "right", "down", "up"]
)
def test_a_joint_stops_at_its_limit_and_comes_back(gazebo, axis, limit_deg, speed):
    limit, push = np.radians(limit_deg), np.eye(2)[axis] * np.sign(limit_deg) * speed
    gazebo.load(EMPTY, (0.0, 0.0), NOBODY)
    there = np.array([gazebo.step(tuple(push), NOBODY).joint_pos for _ in range(40)])
    back = np.array([gazebo.step(tuple(-push), NOBODY).joint_pos for _ in range(3)])
    travel = np.arange(1, 41) * speed / 15
    assert there[:, axis] == pytest.approx(np.sign(limit) * np.minimum(travel, abs(limit)), abs=1e-6)
    assert back[:, axis] == pytest.approx(limit - np.sign(limit) * travel[:3], abs=1e-6)
    assert np.abs(there[:, 1 - axis]).max() < 1e-6


def test_a_depth_camera_measures_along_the_optical_axis(tmp_path):
    wall = wall_ahead(picture(tmp_path / "white.png", (255,) * 3))
    card = Card(picture(tmp_path / "card.png", (255,) * 4), (-0.3, -0.3, 0.3, 0.3))
    depth = gazebo_depth(replace(EMPTY, room=(wall,), faces=(card,)), (0.0, 0.0), np.array([[2.0, 0, 1]]))
    near = depth < 3
    assert depth[near] == pytest.approx(2, abs=1e-3)
    assert depth[~near] == pytest.approx(4, abs=1e-3)
    assert near[112].sum() == pytest.approx(0.3 * RIG.frame_camera.fx, abs=2)
    assert near[:, 112].sum() == pytest.approx(0.3 * RIG.frame_camera.fy, abs=2)


def test_check_urdf_reads_the_rig():
    checked = subprocess.run(
        [require() / "bin/check_urdf", SHIPPED], capture_output=True, text=True, check=True
    )
    assert "camera_link" in checked.stdout
    assert not checked.stderr


def test_a_panorama_is_drawn_in_place_and_without_seams_under_any_sun(gazebo, tmp_path):
    room = saved(tmp_path / "room.png", spotted_sphere())
    errors = spot_errors_px(gazebo, room, SPOTS_DEG, yaw_deg=-25)
    scene, psnr_db = inside(room, 0.3, Light((0.6, 0.0, 0.8), 0.6, 0.45)), []
    with open_engine("planar") as planar:
        for pose in (1.1, -0.6), (-0.5, 0.6), (0.0, 0.0):
            psnr_db.append(cv2.PSNR(*(each.load(scene, pose, NOBODY).frame for each in (planar, gazebo))))
    print(f"spots within {max(errors):.2f} px; the engines agree to {min(psnr_db):.1f} dB")
    assert max(errors) < 0.3 and min(psnr_db) > 38
