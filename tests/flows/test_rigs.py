"""Other rigs than the default one, from the settings alone."""

import json

import numpy as np
import pytest

from ocelot.simulation.replay import replay
from ocelot_data import Dataset
from ocelot_data.dataset.merge import merge
from ocelot_data.errors import InputError
from tests.support import lerobot_sample
from tests.support.datasets import check, export_lerobot, make_dataset
from tests.support.lerobot_env import run_with_lerobot
from tests.support.rigs import WIDE_SETTING
from tests.support.stored import stored
from tests.support.tampering import SPOILERS, find, read, rewrite


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    return make_dataset(tmp_path_factory.mktemp("wide") / "dataset", rig=WIDE_SETTING, episodes=8)


def test_the_episodes_are_that_rig_s_and_the_dataset_says_so(wide):
    file = stored(wide, "ep_000000")
    assert file["frames"].shape == (30, 252, 448, 3) and file["timestamp"][3] == pytest.approx(0.1)
    focal = 224 / np.tan(np.radians(51))
    assert file["intrinsics"] == pytest.approx(np.array([[focal, 0, 223.5], [0, focal, 125.5], [0, 0, 1]]))
    assert (file["extrinsics"][:, :3, 3] == (0, 0, 0.9)).all()
    metadata = json.loads((wide / "metadata.json").read_text())
    assert metadata["rig"] == WIDE_SETTING | {"speed_rad_s": 6, "servo": None}
    assert (metadata["rate_hz"], metadata["cameras"]) == (30, {"head": [448, 252]})
    assert check(wide).passed and replay(wide, "1").identical


@pytest.mark.parametrize(
    "rig",
    [
        {"frame": [161, 97]},
        {"frame": [64, 64], "camera": {"rate_hz": 10}},
        {"camera": {"size": [480, 640], "fov_deg": 49}, "frame": [96, 128]},
        {"camera": {"fov_deg": 30}, "frame": [160, 120]},
        {"camera": {"fov_deg": 140, "size": [1280, 720]}, "tilt_deg": [-90, 90], "pan_deg": [-180, 180]},
        {"camera": {"height_m": 0.15}, "tilt_deg": [-70, 20], "pan_deg": [-30, 45], "frame": [128, 128]},
    ],
)
def test_any_size_shape_lens_and_mount_passes_the_gates_and_a_mirror_image_does_not(tmp_path, rig):
    dataset = make_dataset(tmp_path / "dataset", rig=rig, episodes=14)
    assert check(dataset).passed
    limits = np.radians([rig.get("pan_deg", [-90, 90]), rig.get("tilt_deg", [-45, 45])]).T
    angles = np.concatenate([episode["joint_pos"] for episode in Dataset(dataset).episodes])
    assert ((limits[0] - 1e-6 <= angles) & (angles <= limits[1] + 1e-6)).all()
    signals, frames = read(dataset, episode := find(dataset, "track"))
    rewrite(dataset, episode, signals, SPOILERS["mirrored"](frames, None))
    assert {name for gate in check(dataset).failed for name in gate.offenders} == {episode}


def test_two_rigs_never_share_a_dataset(wide, sound_dataset, dataset_copy, tmp_path, served):
    with pytest.raises(InputError, match=r"rig\.camera\.fov_deg \(102\.0, not 62\.2\).*rig\.tilt_deg"):
        merge(tmp_path / "both", [sound_dataset, wide])
    (served.folder / "params.yaml").write_text("rig.camera.rate_hz: 30\nseconds: 1\nframes: jpeg")
    assert "rig.camera.rate_hz (15, not 30)" in served.refused(
        f"ocelot collect --no-push --output {dataset_copy}"
    )


def test_an_episode_of_another_rig_fails_even_with_a_matching_index(dataset_copy, tmp_path):
    other = make_dataset(tmp_path / "other", episodes=1, rig={"camera": {"rate_hz": 30, "height_m": 1.2}})
    rewrite(dataset_copy, "ep_000000", *read(other, "ep_000000"))
    assert {gate.name for gate in check(dataset_copy).failed} == {"calibration", "actions"}


def test_a_policy_is_given_the_rig_and_its_view(terminal):
    (terminal.folder / "params.yaml").write_text(json.dumps({"rig": WIDE_SETTING}))
    (terminal.folder / "mine.py").write_text("""
class Still:
    def __init__(self, rig):
        assert (rig.camera.fov_deg, rig.rate_hz) == (102, 30)
    def reset(self, command): ...
    def act(self, view):
        assert view.shape == (720, 1280, 3)
        return 0, 0
""")
    command = "ocelot evaluate --episodes 2 --seconds 2.2 --workers 1 --json --policy"
    still, oracle = (json.loads(terminal.run(f"{command} {name}")) for name in ("mine:Still", "oracle"))
    assert oracle["mean_error_deg"] < 1 < still["mean_error_deg"]


@pytest.mark.real
def test_lerobot_loads_it_at_its_own_rate_and_size(wide, tmp_path):
    export_lerobot(wide, tmp_path / "out", whole_episodes=True)
    seen, ours = (
        run_with_lerobot(lerobot_sample.__file__, tmp_path / "out/train", 45),
        Dataset(wide, "train")[45],
    )
    assert (seen["fps"], seen["sample"]["timestamp"]) == (30, pytest.approx(0.5))
    assert np.abs(np.array(seen["sample"]["observation.images.head"]) - ours["frame"]).mean() < 5
