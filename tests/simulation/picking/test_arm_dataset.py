"""What is drawn, and all that is done with a dataset."""

import colorsys
import json
import signal

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from trimesh.transformations import compose_matrix

from ocelot.simulation.picking.engine.cameras import POSE, Cameras
from ocelot.simulation.picking.engine.geometry import geometries
from ocelot.simulation.picking.recipe import CameraRanges
from ocelot.simulation.picking.scene import Assignment, project
from ocelot.simulation.picking.task import PickPlace
from ocelot.simulation.replay import replay
from ocelot.simulation.settings import validated
from ocelot.tasks.evaluation import evaluate
from ocelot_data import Dataset
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from ocelot_data.exports.droid import export_droid
from ocelot_data.exports.lerobot import export_lerobot
from ocelot_data.gates.check import check
from ocelot_data.report.illustration import Illustrator
from tests.support.arm import CAMERAS, SMALL, lifting_errors_mm, open_loop
from tests.support.datasets import make_dataset
from tests.support.terminal import ROOT, digests
from tests.support.waiting import until

pytestmark = pytest.mark.real
HUES_DEG = {
    "red": (-15, 12),
    "orange": (15, 42),
    "yellow": (45, 70),
    "green": (90, 160),
    "blue": (195, 245),
    "purple": (260, 305),
}


def episodes(dataset):
    folder = Folder(dataset)
    for entry in folder.entries():
        with folder.open(entry.episode) as file:
            yield file.signals(), file


def test_it_passes_its_gates_and_replays(arm_dataset):
    assert check(Folder(arm_dataset), PickPlace.gates).passed
    assert replay(arm_dataset, "3").identical
    sample = Dataset(arm_dataset, "train", chunk=4)[0]
    shapes = [sample[key].shape for key in ("frame_cam_high", "frame_cam_wrist", "state", "actions")]
    assert shapes == [(80, 96, 3), (80, 96, 3), (23,), (4, 8)]


def test_the_first_frame_shows_each_thing_in_the_colour_of_its_name(arm_dataset):
    for signals, file in episodes(arm_dataset):
        scene, frame = Assignment.of(signals).scene, file.cameras["cam_high"].frame(0)
        points = np.array([(*thing.xy, 0.004) for thing in (*scene.items, *scene.places)])
        pixels = project(points, signals.intrinsics_cam_high, signals.extrinsics_cam_high).round().astype(int)
        for thing, (x, y) in zip((*scene.items, *scene.places), pixels, strict=True):
            hue, saturation, value = colorsys.rgb_to_hsv(*frame[y, x] / 255)
            lowest, highest = HUES_DEG[thing.colour]
            assert lowest < (360 * hue + 30) % 360 - 30 < highest and saturation > 0.6 and value > 0.3


def test_the_short_cuts_in_drawing_change_no_pixel(arm_dataset):
    signals, file = next(opened := episodes(arm_dataset))
    cameras = Cameras(Assignment.of(signals).scene, CameraRanges(**SMALL["cameras"]))
    cameras._plain = False
    for step in range(0, len(signals), 10):
        cameras.pose({name: signals.arrays[name][step] for name in POSE})
        assert all(
            (frame == file.cameras[name].frame(step)).all() for name, frame in cameras.frames().items()
        )
    opened.close()


def test_shadows_and_antialiasing_change_the_frames_and_pass_the_gates(arm_dataset, tmp_path):
    fine = SMALL | {"cameras": SMALL["cameras"] | {"shadows": True, "antialiasing": True}}
    dataset = make_dataset(tmp_path / "fine", **fine, episodes=1, seconds=15, frames="raw", misses=0.4)
    assert check(Folder(dataset), PickPlace.gates).passed
    ours, plain = Dataset(dataset)[30], Dataset(arm_dataset)[30]
    assert (ours["state"] == plain["state"]).all()
    assert (plain["frame_cam_high"].astype(int) - ours["frame_cam_high"] > 20).mean() > 0.01


def test_the_environment_shows_what_is_stored_and_stored_actions_succeed_in_it(arm_dataset):
    env = gymnasium.make("ocelot:ocelot/PickPlace-v0", cameras=SMALL["cameras"], misses=0.4)
    check_env(env.unwrapped, skip_render_check=True)
    stored, (seen, info) = Dataset(arm_dataset), env.reset(options={"episode": 0})
    assert info["command"] == stored[0]["cmd"]
    for step in range(20):
        assert (seen["agent_pos"] == stored[step]["state"]).all()
        assert all((seen["pixels"][name] == stored[step][f"frame_{name}"]).all() for name in CAMERAS)
        seen = env.step(stored[step]["action"])[0]
    plays = open_loop(arm_dataset, cameras=SMALL["cameras"], misses=0.4)
    assert [next(plays) for _ in range(3)] == [True] * 3


def test_droid_depth_puts_the_fingers_tracks_within_2_mm(tmp_path):
    folder = Folder(make_dataset(tmp_path / "d", task="pick-place", episodes=1, seconds=15))
    (home,) = (
        tmp_path / "out" / each
        for each in export_droid(folder, PickPlace.gates, tmp_path / "out", geometries)
    )
    errors_mm = [error for camera in CAMERAS for error in lifting_errors_mm(home, camera)]
    assert len(errors_mm) > 1000 and max(errors_mm) < 2
    tracks, poses = np.load(home / "tracks.npz"), np.load(home / "extrinsics.npz")
    frames, each = int(tracks["num_frames"]), int(tracks["num_points_per_finger"])
    assert tracks["tracks_3d"].shape == (frames, 2 * each, 3)
    assert (poses["external_cam_high"].shape, poses["wrist_extrinsics"].shape) == ((4, 4), (frames, 4, 4))
    gaps_m = np.linalg.norm(tracks["tracks_3d"][:, 0] - tracks["tracks_3d"][:, each], axis=1)
    assert gaps_m == pytest.approx(0.08 * (1 - tracks["gripper_positions"]), abs=1e-4)
    for pose, (*xyz, roll, pitch, yaw) in zip(
        tracks["gripper_poses"], tracks["cartesian_positions"], strict=True
    ):
        assert pose == pytest.approx(compose_matrix(angles=(roll, pitch, yaw), translate=xyz), abs=1e-5)
    quality = json.loads((home / "quality.json").read_text())
    assert (quality["external_cameras"], quality["wrist_camera"]) == (["cam_high"], "cam_wrist")
    assert len(list(home.glob("recordings/*/*/*.png"))) == 4 * frames


def test_a_kept_failure_merges_and_replays_and_is_never_exported_as_a_success(arm_dataset, tmp_path):
    slippery = {"objects": {"friction": 0}, "failures": "keep", "misses": 0}
    folder = Folder(make_dataset(tmp_path / "d", **SMALL, **slippery, episodes=1, seconds=8, frames="raw"))
    merge(tmp_path / "both", [arm_dataset, folder.root])
    assert replay(tmp_path / "both", "10").identical
    with pytest.raises(InputError, match="is perturbed"):
        export_lerobot(folder, PickPlace.gates, tmp_path / "lerobot")
    (home,) = export_droid(folder, PickPlace.gates, tmp_path / "out", geometries, frames=False)
    assert home.parts[1] == "failure"
    assert "from its place" in json.loads((tmp_path / "out" / home / "quality.json").read_text())["failure"]


def test_the_oracle_scores_and_a_policy_that_keeps_still_does_not(monkeypatch):
    monkeypatch.chdir(ROOT)
    run = SMALL | {"episodes": 2, "workers": 1}
    oracle = evaluate(validated(run)).as_json()
    still = evaluate(validated(run | {"driver": "tests.support.arm:Still", "seconds": 1})).as_json()
    figures = "episodes", "success_rate", "lifted_rate", "collision_rate"
    assert [[scores[name] for name in figures] for scores in (oracle, still)] == [[2, 1, 1, 0], [2, 0, 0, 0]]


def test_two_workers_killed_and_resumed_push_the_bytes_of_one(served, arm_dataset):
    (served.folder / "params.yaml").write_text("engine: planar\ncameras.size: 96x80\nmisses: 0.4\n")
    run = served.start(command := "ocelot collect --task pick-place --episodes 6 --workers 2")
    until(served.unfinished)
    run.kill()
    served.finish(run, -signal.SIGKILL)
    until(lambda: not served.processes("ocelot.simulation.worker"))
    summary = served.run(command)
    assert "Pushed" in summary and "(6 new)" not in summary and "solved 6 of 6 scenes" in summary
    assert digests(served.folder / "dataset").items() < digests(arm_dataset).items()


def test_a_docker_worker_makes_the_same_episode(served, arm_dataset):
    """Its Mesa is another version than this machine's, so its pixels may be rounded otherwise."""
    (served.folder / "params.yaml").write_text(json.dumps(SMALL | {"misses": 0.4}))
    served.run("ocelot collect --episodes 1 --runner docker --no-push")
    comparison = replay(served.folder / "dataset", "0")
    assert comparison.matches and comparison.largest_signal_difference == 0


def test_lerobot_trains_on_both_videos_and_both_evaluations_run_its_checkpoint(terminal, arm_dataset):
    (split,) = export_lerobot(Folder(arm_dataset), PickPlace.gates, terminal.folder / "out", ["val"])
    (terminal.folder / "params.yaml").write_text(json.dumps(SMALL | {"seconds": 0.2}))
    terminal.env |= {"PATH": f"{ROOT / '.envs/lerobot/bin'}:{terminal.env['PATH']}", "HF_HUB_OFFLINE": "1"}
    terminal.env |= {"PYTHONPATH": str(ROOT / "src"), "OMP_NUM_THREADS": "1"}
    terminal.run(
        f"lerobot-train --dataset.repo_id=local/ocelot --dataset.root=out/{split} --output_dir=act --steps=2 "
        "--policy.type=act --policy.dim_model=32 --policy.dim_feedforward=32 --batch_size=2 --num_workers=0 "
        "--policy.pretrained_backbone_weights=null --policy.push_to_hub=false --trackio.enable=false"
    )
    model = terminal.folder / "act/checkpoints/last/pretrained_model"
    config = json.loads((model / "config.json").read_text())
    assert {
        key: each["shape"] for key, each in (config["input_features"] | config["output_features"]).items()
    } == {
        "observation.images.cam_high": [3, 80, 96],
        "observation.images.cam_wrist": [3, 80, 96],
        "observation.state": [23],
        "action": [8],
    }
    terminal.run(
        f"lerobot-eval '--policy.path={model}' --env.discover_packages_path=ocelot.simulation.lerobot_env "
        "--env.type=ocelot --eval.n_episodes=1 --eval.batch_size=1 --output_dir=scores"
    )
    assert json.loads((terminal.folder / "scores/eval_info.json").read_text())["overall"]["n_episodes"] == 1
    scores = json.loads(terminal.run("ocelot evaluate --policy act --episodes 1 --workers 1 --json"))
    assert (scores["episodes"], scores["success_rate"]) == (1, 0)


def centre_of(colour, picture):
    """Row and column."""
    return np.argwhere((picture == colour).all(axis=2)).mean(axis=0).round().astype(int)


def test_the_ring_starts_on_the_named_object_and_ends_round_the_cross(arm_dataset):
    on_its_colour = []
    for signals, file in episodes(arm_dataset):
        plain = Illustrator().draw(file.frames_at(0)[:1], signals, 0)
        first, last = (
            PickPlace.illustrator.draw(file.frames_at(step), signals, step)[:, : plain.shape[1]]
            for step in (0, len(file) - 1)
        )
        seen, named = plain[tuple(centre_of((60, 255, 110), first))] / 255, Assignment.of(signals).item.rgb
        gap = abs(colorsys.rgb_to_hsv(*seen)[0] - colorsys.rgb_to_hsv(*named)[0])
        on_its_colour.append(min(gap, 1 - gap) < 0.05)
        assert np.abs(centre_of((60, 255, 110), last) - centre_of((255, 220, 40), last)).max() < 10
    assert sum(on_its_colour) >= 8  # The arm or another object may stand in front.
