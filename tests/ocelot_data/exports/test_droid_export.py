import json
from datetime import datetime
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.following.world.depth import EpisodeGeometry, library_of
from ocelot.simulation.following.world.scenario import Scenario
from ocelot_data.dataset.folder import Folder
from ocelot_data.errors import InputError
from ocelot_data.exports.droid import export_droid
from ocelot_data.exports.tracks import Tracks
from tests.support.stored import listed, stored
from tests.support.tampering import find, read, rewrite

EXTRACTION = Path("recordings/extraction_metadata.json")


def export(dataset, output, **options):
    homes = export_droid(
        Folder(dataset),
        FollowFace.gates,
        output,
        partial(EpisodeGeometry, library_of(Folder(dataset))),
        **options,
    )
    return {quality(output / home)["source_episode"]: output / home for home in homes}


def quality(home):
    return json.loads((home / "quality.json").read_text())


@pytest.fixture(scope="module")
def output(tmp_path_factory):
    return tmp_path_factory.mktemp("droid") / "out"


@pytest.fixture(scope="module")
def homes(uneven, output):
    return export(uneven, output)


def test_each_episode_has_a_folder_in_droids_layout(uneven, output, homes):
    assert sorted(output.glob("ocelot/success/*/*")) == sorted(homes.values())
    assert len(homes) == 26
    for split in ("train", "val", "test"):
        assert [output / line for line in listed(output, split)] == [
            homes[name] for name in listed(uneven, split)
        ]
    for name, home in homes.items():
        source, tracks, facts = stored(uneven, name), np.load(home / "tracks.npz"), quality(home)
        moment = datetime.strptime(facts["episode_id"].split("+")[2], "%Y-%m-%d-%Hh-%Mm-%Ss")
        assert home.parts[-2:] == (f"{moment:%Y-%m-%d}", f"{moment:%a_%b_%e_%H:%M:%S_%Y}".replace(" ", "_"))
        assert (facts["instruction"], facts["metadata"]) == (source["cmd"], source["metadata"])
        assert (tracks["num_frames"], tracks["fps"]) == (len(source["frames"]), 15)
        assert tracks["tracks_3d"].shape == (len(source["frames"]), facts["num_track_points"], 3)
        assert np.array_equal(
            [Image.open(path) for path in sorted(home.glob("recordings/head/rgb/*"))], source["frames"]
        )


def test_the_extraction_metadata_describes_the_pictures_beside_it(output, homes):
    for home in homes.values():
        pictures = list(home.glob("recordings/head/rgb/*.png"))
        width, height = Image.open(pictures[0]).size
        counts = {"frames_saved": len(pictures), "total_frames": len(pictures)}
        assert json.loads((home / EXTRACTION).read_text()) == {
            "episode_id": quality(home)["episode_id"],
            "source_path": str(home.relative_to(output)),
            "cameras": [{"serial": "head", "status": "success", "width": width, "height": height} | counts],
        }


def test_a_faces_first_track_is_its_aim_point_and_all_lie_in_its_box(uneven, homes):
    for name, home in homes.items():
        source, tracks = stored(uneven, name), np.load(home / "tracks.npz")
        faces, first = np.unique(tracks["face_index"], return_index=True)
        assert list(faces) == list(range(source["face_pos"].shape[1]))
        np.testing.assert_allclose(tracks["tracks_3d"][:, first], source["face_pos"], atol=1e-6)
        seen, boxes = tracks["visibility_head"], source["face_box"][:, tracks["face_index"]]
        pixels = tracks["tracks_2d_head"][seen]
        assert ((boxes[seen][:, :2] < pixels) & (pixels < boxes[seen][:, 2:])).all()
        assert source["target"] < 0 or (seen[:, first[source["target"]]] == source["target_visible"]).all()


def test_depth_unprojected_through_the_exported_calibration_lands_within_5_mm_of_the_tracks(homes):
    errors_m, visible = [], 0
    for home in homes.values():
        tracks, poses = (
            dict(np.load(home / "tracks.npz")),
            np.load(home / "extrinsics.npz")["wrist_extrinsics"],
        )
        lens = json.loads((home / "recordings/head/intrinsics.json").read_text())
        visible += tracks["visibility_head"].sum()
        for step, valid in enumerate(tracks["depth_valid_head"]):
            depth = cv2.imread(str(home / f"recordings/head/depth/{step:06d}.png"), cv2.IMREAD_UNCHANGED)
            assert (depth.dtype, depth.shape, depth.all()) == (np.uint16, (224, 224), True)
            for (u, v), point in zip(
                tracks["tracks_2d_head"][step, valid], tracks["tracks_3d"][step, valid], strict=True
            ):
                x, y = int(u), int(v)
                z = cv2.getRectSubPix(
                    depth[y : y + 2, x : x + 2] / np.float32(1000), (1, 1), (u - x, v - y)
                ).item()
                landed = poses[step] @ [
                    (u - lens["cx"]) / lens["fx"] * z,
                    (v - lens["cy"]) / lens["fy"] * z,
                    z,
                    1,
                ]
                errors_m.append(np.linalg.norm(landed[:3] - point))
    print(f"{len(errors_m)} of {visible} visible points, worst {1000 * max(errors_m):.2f} mm")
    assert len(errors_m) > max(3000, 0.9 * visible)
    assert max(errors_m) < 0.005


def test_a_face_behind_another_or_behind_the_camera_is_not_visible(uneven):
    signals, _ = read(uneven, find(uneven, "closest"))
    near, far = signals.target, int(signals.target == 0)
    camera, face_pos = signals.extrinsics[:, :3, 3], signals.face_pos.copy()
    face_pos[:2, far] = camera[:2] + (face_pos[:2, near] - camera[:2]) * np.array([[2.0], [-1.0]])
    face_pos[0, [near, far]] = camera[0] + (face_pos[0, [near, far]] - camera[0]) / 2
    signals = signals.replace(face_pos=face_pos)
    geometry = EpisodeGeometry(library_of(Folder(uneven)), signals)
    tracks, hidden = Tracks.follow(geometry, signals, (224, 224)), geometry.point_objects == far
    assert tracks.visible[:2, geometry.point_objects == near].mean() > 0.5
    assert not tracks.visible[:2, hidden].any()
    assert np.isfinite(tracks.pixels[0, hidden]).all()
    assert np.isnan(tracks.pixels[1, hidden]).all()


def test_episodes_are_picked_by_number_name_or_id(uneven, homes, tmp_path):
    wanted = ["3", "ep_000003", "episodes/ep_000011.h5", quality(homes["ep_000005"])["episode_id"]]
    picked = export(uneven, tmp_path / "out", episodes=wanted, frames=False)
    assert {name: home.name for name, home in picked.items()} == {
        name: homes[name].name for name in ("ep_000003", "ep_000005", "ep_000011")
    }


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"episodes": ["26"]}, "no episode '26'"),
        ({"episodes": [""]}, "no episode"),
        ({"lab": "../up"}, "--lab"),
    ],
)
def test_bad_choices_are_refused(uneven, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        export(uneven, tmp_path / "out", **options)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("skipped", "left"), [("frames", "tracks.npz"), ("tracks", "000000.png 000001.png 000002.png")]
)
def test_frames_or_tracks_can_be_skipped(uneven, tmp_path, skipped, left):
    (home,) = export(uneven, tmp_path / "out", episodes=["0"], **{skipped: False}).values()
    files = {path.name for path in home.rglob("*") if path.is_file()}
    assert files == {"extrinsics.npz", "intrinsics.json", "quality.json", EXTRACTION.name, *left.split()}
    (camera,) = json.loads((home / EXTRACTION).read_text())["cameras"]
    assert (camera["frames_saved"], camera["total_frames"]) == (left.count(".png"), 3)


@pytest.mark.parametrize(
    ("label", "name", "change"),
    [
        ("track", "intrinsics", lambda matrix: matrix * [[1.05], [1], [1]]),
        ("track", "extrinsics", np.linalg.inv),
        ("track", "extrinsics", lambda poses: poses * np.nan),
        ("absent", "intrinsics", lambda matrix: matrix * [[1.05], [1], [1]]),
        ("absent", "extrinsics", lambda poses: poses + np.eye(4, k=3) / 10),
    ],
)
def test_invalid_calibration_is_refused(spoilable, tmp_path, label, name, change):
    signals, frames = read(spoilable, episode := find(spoilable, label))
    rewrite(spoilable, episode, signals, frames, **{name: change(getattr(signals, name))})
    with pytest.raises(InputError, match=f"{episode}.*(calibration|`{name}`)"):
        export(spoilable, tmp_path / "out", episodes=[episode])
    assert list(tmp_path.iterdir()) == [spoilable]


def test_depth_that_misses_the_tracks_is_refused(uneven, tmp_path):
    class TooFar(EpisodeGeometry):
        def cast(self, step, x, y):
            depth_m, faces = super().cast(step, x, y)
            return depth_m + 0.006, faces

    with pytest.raises(InputError, match="mm from its tracks"):
        export_droid(
            Folder(uneven), FollowFace.gates, tmp_path / "out", partial(TooFar, library_of(Folder(uneven)))
        )


def test_an_episode_that_loses_its_target_is_a_failure(spoilable, tmp_path):
    class TurnsAway:
        def reset(self, command):
            pass

        def act(self, view):
            return 2.0, 0.0

    episode = find(spoilable, "track")
    scenario = Scenario.model_validate(
        stored(spoilable, episode)["metadata"]["scenario"] | {"length": 14, "kicks": []}
    )
    frames = []
    with open_engine("planar", (224, 224)) as engine:
        signals = rollout(
            engine, scenario, scenario.layout.scene(library_of(Folder(spoilable))), frames.append, TurnsAway()
        )
    rewrite(spoilable, episode, signals, frames, metadata=signals.metadata | {"engine": "planar"})
    (home,) = export(spoilable, tmp_path / "out", episodes=[episode], frames=False).values()
    assert home.is_relative_to(tmp_path / "out/ocelot/failure")
    assert "out of view" in quality(home)["failure"]
    assert not np.load(home / "tracks.npz")["visibility_head"][-1].any()
