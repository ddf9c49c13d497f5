"""Episodes from drawn footage. A face is a red square, so the frames themselves say where each one is."""

import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ocelot.simulation.following.footage.episodes.shots import shots_of
from ocelot.simulation.following.footage.importer import labelling
from ocelot.simulation.following.footage.importer.importing import add_footage
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.gates.rules import FollowingGates
from ocelot.simulation.settings import validated
from ocelot.simulation.worker.collection import fill_shard
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import merge
from ocelot_data.episode.file import EpisodeFile
from ocelot_data.errors import InputError
from ocelot_data.gates.check import check
from ocelot_data.gates.inspection import Inspector
from tests.support.footage import DULL_RED, RedFinder, peopled, red_boxes, room, save_video, square

PLAIN_CAMERA = {
    "exposure_ev": [0, 0],
    "white_balance_ev": [0, 0],
    "saturation": [1, 1],
    "gamma": [1, 1],
    "brightness": [0, 0],
    "shutter_s": [0, 0],
    "defocus_deg": [0, 0],
    "compressed": 0,
}


def imported(scratch, files, **options):
    """`files` gives a picture for each photo, and a list of them for each video."""
    (folder := scratch / "pictures").mkdir(exist_ok=True)
    for name, content in files.items():
        if isinstance(content, list):
            save_video(folder / name, content)
        else:
            Image.fromarray(content).save(folder / name)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labelling, "YuNet", RedFinder)
        add_footage(folder, scratch / "library", **options)
    shutil.rmtree(folder)
    return scratch / "library"


def task_on(library, **settings):
    usual = {"footage": str(library), "seconds": 2, "sensor": PLAIN_CAMERA, "rig": {"frame": [128, 96]}}
    return validated(usual | settings).open_task()


def frames_of(recording):
    signals, content = recording
    with EpisodeFile(Path(), signals.features, io.BytesIO(content)) as file:
        return list(file.cameras["head"].frames())


def faults(task, signals, frames):
    return Inspector(task.features, task.gates).judge_frames(signals, {"head": frames})


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    def handheld(n):
        x, y = round(20 + 15 * np.sin(n / 3)), round(20 + 8 * np.cos(n / 2))
        return peopled(room(2, (360, 280)), [square(180, 120, 30)])[y : y + 240, x : x + 320].copy()

    files = {
        "empty.png": room(0),
        "pair.png": peopled(room(1), [square(110, 100, 44), square(200, 110, 26)]),
        "handheld.mp4": [handheld(n) for n in range(20)],
        "walker.mp4": [peopled(room(3), [square(60 + 8 * n, 100, 26)]) for n in range(25)],
    }
    library = imported(scratch := tmp_path_factory.mktemp("home"), files, nobody=True)
    imported(scratch, {"guest.png": peopled(room(4), [square(160, 90, 30)])}, split="test")
    return library


@pytest.fixture(scope="module")
def episodes(home):
    task = task_on(home)
    return task, [
        (each[0], frames_of(each)) for each in map(task.make, range(sum(task.planner.slots.values())))
    ]


def test_every_label_that_a_face_detector_can_prove_is_made_and_passes_the_gates(episodes):
    task, made = episodes
    assert set(task.planner.left_out) == {"attribute", "missing", "hidden", "named", "named_missing"}
    assert {signals.metadata["label"] for signals, _ in made} == set(task.planner.slots)
    assert [faults(task, *episode) for episode in made] == [{}] * len(made)
    assert any(signals.perturbed.any() for signals, _ in made)
    assert len({signals.metadata["scenario_id"] for signals, _ in made}) < len(made)


def test_each_face_is_where_its_label_says_and_none_is_anywhere_else(episodes):
    errors = []
    for signals, frames in episodes[1]:
        for frame, boxes, centres in zip(frames, signals.face_box, signals.face_px, strict=True):
            for x0, y0, x1, y1 in red_boxes(frame):
                seen = np.array([x0 + x1 - 1, y0 + y1 - 1]) / 2
                (face,) = np.flatnonzero(((boxes[:, :2] - 3 < seen) & (seen < boxes[:, 2:] + 3)).all(axis=1))
                if min(x0, y0, 128 - x1, 96 - y1) > 0:
                    errors.append(np.linalg.norm(seen - centres[face]))
    assert len(errors) > 300
    assert np.median(errors) < 0.7
    assert max(errors) < 3.5


def test_the_command_picks_the_right_one_of_two(episodes):
    picked = {(s.metadata["label"], s.target) for s, _ in episodes[1] if s.face_px.shape[1] == 2}
    assert picked - {("stop", -1)} == {("person_left", 0), ("person_right", 1), ("closest", 0)}


def test_the_joint_angles_do_not_say_where_the_target_is(home):
    planner = task_on(home, labels="track", seconds=0.2).planner
    starts = [planner.rehearsal(index)[1] for index in range(100)]
    pan, action = np.array([(each.joint_pos[0, 0], each.action[0, 0]) for each in starts]).T
    assert np.corrcoef(pan, action)[0, 1] ** 2 < 0.3


@pytest.mark.parametrize("item", ["pair.png", "walker.mp4", "handheld.mp4"])
def test_the_gates_notice_frames_that_are_late(home, episodes, item):
    task, made = episodes
    wanted = next(each.id for each in FootageLibrary.open(home).items if each.name == item)
    kicked = [(s, f) for s, f in made if s.metadata["background_ids"] == [wanted] and s.perturbed.any()]
    assert kicked
    assert all(faults(task, signals, [*frames[2:], *frames[:2]]) for signals, frames in kicked)


def test_a_still_or_clip_stays_in_its_split(home):
    planner, names = (
        task_on(home, seconds=0.2).planner,
        {i.id: i.name for i in FootageLibrary.open(home).items},
    )
    used = {(names[each.layout.item], each.split) for each, _ in map(planner.rehearsal, range(150))}
    assert {pair for pair in used if "guest.png" in pair or "train" not in pair} == {("guest.png", "test")}


def test_an_episode_does_not_depend_on_those_before_it_or_name_a_file(home, episodes):
    signals, content = task_on(home).make(7)
    assert content == episodes[0].make(7)[1]
    assert not any(item.name in str(signals.metadata) for item in FootageLibrary.open(home).items)


def test_a_picture_without_a_face_is_not_nobody_unless_the_user_says_so(tmp_path):
    backs = [peopled(room(0), [square(100 + n, 100, 30)], (20, 20, 20)) for n in range(30)]
    library = imported(tmp_path, {"back.png": backs[0]}, nobody=True)
    task_on(library, labels="absent").require_feasible()
    imported(tmp_path, {"back.png": backs[0]}, nobody=False)
    imported(tmp_path, {"back.mp4": backs})
    with pytest.raises(InputError, match="not `absent`, as no footage in train is sure to show nobody"):
        task_on(library, labels="absent").require_feasible()


def test_a_long_doubt_ends_a_shot_and_a_short_one_does_not(tmp_path):
    doubts = {10, 11, *range(20, 25)}
    clip = [peopled(room(0), [square(100, 100, 30)], *[DULL_RED] * (n in doubts)) for n in range(55)]
    held = FootageLibrary.open(imported(tmp_path, {"a.mp4": clip}))
    assert [(shot.first, len(shot.boxes)) for shot in shots_of(held, held.items[0])] == [(0, 20), (25, 30)]


def test_a_face_in_the_background_is_not_passed_over_for_the_person_on_the_left(tmp_path):
    faces = [square(40, 60, 14), square(130, 100, 36), square(220, 100, 36)]
    planner = task_on(imported(tmp_path, {"a.png": peopled(room(0), faces)})).planner
    assert "person_right" in planner.slots
    assert {"person_left", "closest"} <= planner.left_out.keys()


def test_a_jittering_box_does_not_shake_the_actions(tmp_path):
    jitter = np.random.default_rng(0).integers(-1, 2, 30)
    clip = [peopled(room(0), [square(160 + int(shift), 100, 30)]) for shift in jitter]
    signals = task_on(imported(tmp_path, {"a.mp4": clip}), labels="track").planner.rehearsal(0)[1]
    px_per_rad = signals.metadata["scenario"]["layout"]["plane"]["px_per_m"]
    assert signals.feedforward[:, 0].std() < 0.4 * np.diff(jitter).std() * 10 / px_per_rad


def test_footage_that_is_too_dark_is_refused(tmp_path):
    (tmp_path / "pictures").mkdir()
    (tmp_path / "pictures/faces.json").write_text('[{"file": "a.png", "faces": [[140, 80, 180, 130]]}]')
    task = task_on(imported(tmp_path, {"a.png": room(0) // 40}), labels="track", seconds=0.2)
    with pytest.raises(InputError, match="too faint"):
        task.make(0)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"engine": "gazebo"}, "takes the place of"), ({"task": "pick-place"}, "takes no footage")],
)
def test_settings_that_footage_cannot_honour_are_refused(home, settings, cause):
    with pytest.raises(InputError, match=cause):
        validated({"footage": str(home)} | settings).open_task()


def test_footage_of_empty_rooms_alone_passes_the_gates(tmp_path):
    library = imported(tmp_path, {"a.png": room(0, (64, 48))}, nobody=True)
    settings = {"footage": str(library), "seconds": 0.2, "rig": {"frame": [32, 32]}, "episodes": 100}
    list(fill_shard(validated(settings), tmp_path / "shard"))
    merge(tmp_path / "dataset", [tmp_path / "shard"])
    verdict = check(Folder(tmp_path / "dataset"), FollowingGates())
    assert verdict.passed and verdict.statistics.labels == {"absent": 100}
