import json
from itertools import groupby

import av
import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import arrays

from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.world.scenario import Scenario
from ocelot_data.dataset.source import Source
from ocelot_data.exports import feature_statistics
from tests.support.datasets import export_lerobot
from tests.support.lerobot_env import ROOT, run_with_lerobot
from tests.support.stored import listed, make_uneven, stored

CAMERA = "observation.images.head"
SPLITS = ("train", "val", "test")
LEAST_PSNR_DB = 28
COLUMNS = {
    "action": "action",
    "observation.state": "joint_pos",
    "executed_vel": "executed_vel",
    "perturbed": "perturbed",
}


@pytest.fixture(scope="module")
def export(uneven, tmp_path_factory):
    export_lerobot(uneven, output := tmp_path_factory.mktemp("lerobot") / "out", video_mb=0.1)
    return output


def table(folder):
    return pd.concat(map(pd.read_parquet, sorted(folder.glob("*/*.parquet"))), ignore_index=True)


def pieces(dataset, split):
    """Each stretch of a file in which nothing but the label moved the camera, as an episode of its own."""
    for name in listed(dataset, split):
        source, start = stored(dataset, name), 0
        for perturbed, run in groupby(source["perturbed"]):
            span = slice(start, start := start + len(list(run)))
            if not perturbed:
                arrays = {key: source[key][span] for key in (*COLUMNS.values(), "frames")}
                yield arrays | {"name": name, "first": span.start, "cmd": source["cmd"]}


def assert_numpys(statistics, values, count):
    """`values` is (N, D)."""
    quantiles = np.quantile(values, [0.01, 0.1, 0.5, 0.9, 0.99], axis=0)
    wanted = dict(zip(("q01", "q10", "q50", "q90", "q99"), quantiles, strict=True))
    wanted |= {name: getattr(np, name)(values, axis=0) for name in ("min", "max", "mean", "std")}
    assert statistics.keys() == {*wanted, "count"}
    assert statistics["count"] == [count]
    for name, figure in wanted.items():
        np.testing.assert_allclose(np.ravel(statistics[name]), figure, rtol=1e-8, atol=1e-12, err_msg=name)


def assert_statistics(statistics, sources):
    count = sum(len(source["action"]) for source in sources)
    for key, name in COLUMNS.items():
        values = np.concatenate([source[name] for source in sources]).reshape(count, -1)
        assert_numpys(statistics[key], values.astype(float), count)
    for channel in range(3):
        pixels = np.concatenate([source["frames"][..., channel].reshape(-1, 1) for source in sources]) / 255
        figures = {
            name: value if name == "count" else value[channel] for name, value in statistics[CAMERA].items()
        }
        assert_numpys(figures, pixels, count)


def psnr_without_noise(*pair):
    return cv2.PSNR(*(cv2.resize(picture, (56, 56), interpolation=cv2.INTER_AREA) for picture in pair))


def assert_shows(picture, frames, index):
    """It is close to that frame, and closer than to a neighbour that differs by more than sensor noise."""
    assert cv2.PSNR(picture, frames[index]) > LEAST_PSNR_DB
    for other in frames[max(index - 1, 0) : index + 2]:
        if psnr_without_noise(other, frames[index]) < 38:
            assert psnr_without_noise(picture, other) < psnr_without_noise(picture, frames[index])


@pytest.mark.parametrize("split", SPLITS)
def test_every_frame_of_a_split_is_where_its_tables_say(uneven, export, split):
    root = export / split
    episodes, data = table(root / "meta/episodes"), table(root / "data")
    tasks, videos = pd.read_parquet(root / "meta/tasks.parquet"), {}
    for number, path in enumerate(sorted(root.glob("videos/*/*/*.mp4"))):
        with av.open(str(path)) as video:
            videos[number] = {
                round(frame.time, 5): frame.to_ndarray(format="rgb24") for frame in video.decode()
            }
    sources = list(pieces(uneven, split))
    assert len(episodes) == len(sources) > 0
    assert list(data["index"]) == list(range(sum(map(len, videos.values()))))
    for number, row in episodes.iterrows():
        source, rows = sources[number], data[row.dataset_from_index : row.dataset_to_index]
        assert (row["ocelot/episode"], row["ocelot/first_step"]) == (source["name"], source["first"])
        assert set(rows.episode_index) == {number}
        assert set(tasks.index[rows.task_index]) == set(row.tasks) == {source["cmd"]}
        for key, name in COLUMNS.items():
            assert np.array_equal(np.stack(rows[key]), source[name])
        for step, seconds in enumerate(np.arange(len(rows)) / 15 + row[f"videos/{CAMERA}/from_timestamp"]):
            assert_shows(
                videos[row[f"videos/{CAMERA}/file_index"]][round(seconds, 5)], source["frames"], step
            )


def test_statistics_are_numpys_over_the_split_alone(uneven, export):
    assert len(list(export.glob("train/videos/*/*/*.mp4"))) > 1
    statistics = json.loads((export / "train/meta/stats.json").read_text())
    assert_statistics(statistics, list(pieces(uneven, "train")))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(arrays(np.uint8, (2, 3, 5, 3)))
def test_quantiles_from_histograms_are_numpys(frames):
    statistics = feature_statistics.of_pixels(sum(map(feature_statistics.histogram, frames)), 2)
    assert_numpys(statistics, frames.reshape(-1, 3) / 255, 2)


def test_an_episode_can_be_replayed_from_a_whole_export_alone(uneven, tmp_path):
    export_lerobot(uneven, tmp_path / "out", splits=["train"], whole_episodes=True)
    root = tmp_path / "out/train"
    row = table(root / "meta/episodes").iloc[-1]
    source = Source.model_validate(json.loads((root / "meta/ocelot.json").read_text())["sources"][-1])
    scenario = Scenario.model_validate(json.loads(row["ocelot/metadata"])["scenario"])
    scene, frames = scenario.layout.scene(open_library(source.libraries(root))), []
    with open_engine(source.engine, (224, 224)) as engine:
        signals = rollout(engine, scenario, scene, lambda frame: frames.append(frame.copy()))
    assert np.array_equal(signals.action, np.stack(table(root / "data").action[row.dataset_from_index :]))
    assert np.array_equal(frames, stored(uneven, row["ocelot/episode"])["frames"])


@pytest.mark.real
def test_workers_change_no_byte(uneven, export, tmp_path):
    export_lerobot(uneven, tmp_path / "out", workers=2, video_mb=0.1)
    one, two = (
        {path.relative_to(root): path.read_bytes() for path in root.rglob("*") if path.is_file()}
        for root in (export, tmp_path / "out")
    )
    assert one == two


@pytest.mark.real
def test_lerobot_loads_200_uneven_episodes(tmp_path):
    dataset = make_uneven(tmp_path / "dataset", {3: 70, 4: 60, 7: 50, 16: 20})
    export_lerobot(dataset, tmp_path / "out", video_mb=0.6)
    seen = run_with_lerobot(ROOT / "tests/support/lerobot_probe.py", tmp_path / "out", tmp_path)
    sources = {split: list(pieces(dataset, split)) for split in SPLITS}
    assert sum(map(len, sources.values())) >= 200
    assert seen["train"]["videos"] >= 3

    def assert_ends(samples, pictures, episodes):
        frames = np.concatenate([episode["frames"] for episode in episodes])
        ends = [(episode, step) for episode in episodes for step in (0, -1)]
        for sample, picture, (episode, step) in zip(samples, np.load(pictures), ends, strict=True):
            assert sample["task"] == episode["cmd"]
            assert {key: sample[key] for key in COLUMNS} == {
                k: episode[n][step].tolist() for k, n in COLUMNS.items()
            }
            assert np.array_equal(frames[sample["index"]], episode["frames"][step])
            assert_shows(picture, frames, sample["index"])

    for split, episodes in sources.items():
        assert seen[split]["frames"] == sum(len(episode["action"]) for episode in episodes)
        assert_statistics(seen[split]["stats"], episodes)
        for key in (f"{split} pyav", f"{split} torchcodec"):
            assert_ends(seen[key], tmp_path / f"{key}.npy", episodes)

    assert seen["inputs"] == {CAMERA: [3, 224, 224], "observation.state": [2], "action": [2]}
    action = sources["val"][1]["action"].tolist()
    assert [chunk["action"] for chunk in seen["chunks"][:-1]] == [
        action[n : n + 2] for n in range(len(action) - 1)
    ]
    assert seen["chunks"][-1]["action_is_pad"] == [False, True]
    # LeRobot's own editing tool, which builds on the statistics of each episode.
    kept = sources["test"][1:]
    assert [sample["task"] for sample in seen["edited"]["samples"][::2]] == [
        episode["cmd"] for episode in kept
    ]
    actions = np.concatenate([episode["action"] for episode in kept])
    np.testing.assert_allclose(seen["edited"]["stats"]["action"]["std"], actions.std(axis=0), rtol=1e-5)
