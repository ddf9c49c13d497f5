"""A panorama or a sweep as the whole surroundings."""

import av
import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from ocelot.robot.rig import JOINT_NAMES
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.assets.importer.finding import HaarFinder
from ocelot.simulation.following.assets.rooms import screening, sweeps
from ocelot.simulation.following.assets.rooms.filling import filled, span_deg, with_grain
from ocelot.simulation.following.assets.rooms.importing import RoomOptions, add_room
from ocelot.simulation.following.assets.rooms.sphere import Coverage
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.replay import replay
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.splits import leaks
from ocelot_data.errors import InputError
from tests.support import bags
from tests.support.datasets import check, make_dataset
from tests.support.photos import with_person
from tests.support.rooms import SPOTS_DEG, inside, saved, spot_errors_px, spotted, spotted_sphere, views

PANS = np.radians([-50, -25, 0, 25, 50])


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Gives the stored picture's path. It skips the search for faces, which is slow and has its own test."""
    monkeypatch.setattr(screening, "suspects", lambda *_: [])

    def add(source, **options):
        (room,) = add_room(source, tmp_path / "home", RoomOptions(**options), lambda _: None)
        return tmp_path / "home" / room.file

    return add


def test_each_direction_of_a_360_photo_is_drawn_where_it_belongs(tmp_path, imported):
    room = imported(saved(tmp_path / "room.png", spotted_sphere()))
    with open_engine("planar") as engine:
        assert max(spot_errors_px(engine, room, SPOTS_DEG, yaw_deg=-25)) < 0.3


def test_a_phones_panorama_is_a_cylinder(tmp_path, imported):
    x, y = np.arange(628) - 313.5, 119.5 - np.arange(240)[:, None]
    source = saved(tmp_path / "pano.png", spotted(np.degrees(-x / 200), np.degrees(np.arctan(y / 200))))
    with open_engine("planar") as engine:
        guessed = spot_errors_px(engine, imported(source), SPOTS_DEG[:2])
        given = spot_errors_px(engine, imported(source, fov_deg=180), SPOTS_DEG[:2])
    assert max(given) < 0.7 < 3 < guessed[1] < 10


def test_a_panorama_that_states_its_angles_is_placed_by_them(tmp_path, imported):
    crop = {"LeftPixels": 256, "TopPixels": 140, "ImageWidthPixels": 512, "ImageHeightPixels": 160}
    tags = " ".join(f'GPano:CroppedArea{name}="{value}"' for name, value in crop.items())
    xmp = f"<rdf:Description {tags}><GPano:FullPanoWidthPixels>1024</GPano:FullPanoWidthPixels>"
    Image.fromarray(spotted_sphere()[140:300, 256:768]).save(tmp_path / "p.jpg", xmp=xmp.encode(), quality=95)
    with open_engine("planar") as engine:
        assert max(spot_errors_px(engine, imported(tmp_path / "p.jpg"), SPOTS_DEG[:2])) < 0.7


def test_a_bag_gives_back_the_room_even_if_its_moving_frames_are_late(tmp_path, imported):
    # Four frames at each stop, and one on the way that still shows the last stop.
    pans = [pan + step for pan in PANS for step in (0, 0, 0, 0, 0.22)][:-1]
    frames, types = views([(pan, 0.1) for pan in PANS]), bags.STORE.types

    def image(n):
        return types[bags.IMAGE](bags.HEADER, 240, 320, "rgb8", 0, 960, frames[n // 5].ravel())

    def joints(n):
        angles, none = np.array([pans[n], 0.1]), np.empty(0)
        return types["sensor_msgs/msg/JointState"](bags.HEADER, list(JOINT_NAMES), angles, none, none)

    topics = {bags.TOPIC: (image, len(pans))}
    with pytest.raises(InputError, match="record /joint_states too"):
        imported(bags.record(tmp_path / "blind", topics=topics))
    room = imported(bags.record(tmp_path / "bag", topics=topics | {"/joint_states": (joints, len(pans))}))
    between = [(0.2, 0.1), (-0.6, 0.1)]
    for true, shown in zip(views(between, (80, 60)), views(between, (80, 60), inside(room)), strict=True):
        assert cv2.PSNR(true[6:-6], shown[6:-6]) > 27


def test_a_video_is_stitched_to_its_true_width(tmp_path):
    with av.open(str(tmp_path / "turn.mp4"), "w") as container:
        stream = container.add_stream("libx264", 15, width=320, height=240, options={"crf": "16"})
        for frame in views([(pan, 0) for pan in np.radians(np.linspace(-40, 40, 21))]):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    shots = sweeps.stitched_shots(sweeps.video_pictures(tmp_path / "turn.mp4"), pytest.fail)
    assert span_deg(sweeps.joined(shots).known) == pytest.approx((80 + 62, 48), rel=0.1)
    assert all(shot.camera_from_world[1, 2] < -0.99 for shot in shots), "down in each picture is down"


@settings(max_examples=10)
@given(start=st.integers(0, 511), across=st.integers(128, 512), top=st.integers(0, 100))
def test_filling_keeps_what_is_known_and_leaves_no_view_blank(start, across, top):
    rgb, known = (
        np.random.default_rng(0).integers(50, 255, (256, 512, 3), np.uint8),
        np.zeros((256, 512), bool),
    )
    known[top:170, (start + np.arange(across)) % 512] = True
    whole = filled(Coverage(rgb * known[..., None], known))
    first = 0 if across == 512 else (512 - across) // 2
    source = np.roll(rgb, 0 if across == 512 else first - start, axis=1)
    middle = np.s_[top:170, first + 12 : first + across - 12]
    assert (whole[middle] == source[middle]).all() and whole.min() >= 50
    assert whole[32:224].reshape(6, 32, 16, 32, 3).std(axis=(1, 3)).min() > 15


def test_only_a_bare_wall_is_given_grain():
    rgb = np.random.default_rng(0).integers(0, 255, (256, 512, 3), np.uint8)
    rgb[:, :256] = 230
    change = with_grain(rgb) - rgb.astype(float)
    assert 2 < change[:, :200].std() < 3.5 and not change[:, 280:].any()


def test_a_face_is_refused_or_painted_out(tmp_path, monkeypatch):
    monkeypatch.setattr(
        screening, "_VIEWS", [view for view in screening._VIEWS if view[1:] in ((315, 0), (0, 0))]
    )
    wall = Image.fromarray(spotted_sphere(512))
    source = saved(tmp_path / "room.png", np.asarray(with_person(wall, 0, 44, (300, 128))))
    with pytest.raises(InputError, match=r"shows a face, 3\d° right of its middle"):
        add_room(source, tmp_path / "home", RoomOptions(), print)
    assert not (tmp_path / "home").exists()
    (room,) = add_room(source, tmp_path / "home", RoomOptions(erase_faces=True), print)
    before, after = (
        views([(-0.54, 0)], scene=inside(path))[0] for path in (source, tmp_path / "home" / room.file)
    )
    assert HaarFinder().faces(before) and not HaarFinder().faces(after)


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        (lambda: views([(0, 0)])[0], "does not look like a panorama"),
        (lambda: views([(0, 0)], (320, 160))[0], "does not look like a panorama"),
        (lambda: np.full((256, 512, 3), 90, np.uint8), "so plain"),
    ],
)
def test_what_is_no_room_is_refused(tmp_path, imported, picture, message):
    with pytest.raises(InputError, match=message):
        imported(saved(tmp_path / "photo.png", picture()))


def test_a_room_is_in_every_split_unless_it_is_held_out(tmp_path, imported):
    source, home = saved(tmp_path / "private.png", spotted_sphere()), str(tmp_path / "home")
    room = imported(source).stem
    dataset = make_dataset(tmp_path / "dataset", assets=[home], seconds=0.4, episodes=16)
    entries, features = Folder(dataset).entries(), Folder(dataset).features
    assert {entry.split for entry in entries} == {"train", "val", "test"}
    assert all(room in entry.split_keys[1][0] for entry in entries)
    assert check(dataset).passed and replay(dataset, "3").identical
    assert "in every split" in FollowFace(FollowingRecipe(), [home]).remarks(entries)[0]

    imported(source, split="test")
    planner = Planner(FollowingRecipe(seconds=0.4), open_library([home]))
    layouts = {split: planner.scenario(next(planner.indices(split))).layout for split in ("train", "test")}
    assert layouts["test"].background_ids == [room] and room not in layouts["train"].background_ids
    held_out = entries[0]._replace(episode="other", split="test", scenario_id="", split_keys=[[], [room]])
    assert leaks([*entries, held_out], features).keys() == {"other"}
