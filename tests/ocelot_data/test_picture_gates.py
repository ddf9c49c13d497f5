"""Frames that do not belong to their labels, stored as a faulty engine would: with a matching index."""

import cv2
import numpy as np
import pytest

from ocelot.simulation.following.assets.library import Manifest
from ocelot.simulation.following.assets.pictures import store
from ocelot_data.dataset.folder import Folder
from tests.support.datasets import check, make_dataset
from tests.support.tampering import SPOILERS, find, read, rewrite


def offenders(dataset):
    return {gate.name: set(gate.offenders) for gate in check(dataset).failed}


@pytest.mark.parametrize("fault", SPOILERS)
def test_frames_that_are_not_the_episode_s_own_fail(sound_dataset, dataset_copy, fault):
    entries = Folder(dataset_copy).entries()
    for entry, other in zip(entries, entries[1:] + entries[:1], strict=True):
        signals, frames = read(sound_dataset, entry.episode)
        rewrite(
            dataset_copy,
            entry.episode,
            signals,
            SPOILERS[fault](frames, read(sound_dataset, other.episode)[1]),
        )
    caught = set().union(*offenders(dataset_copy).values())
    assert {entry.episode for entry in entries if entry.label != "absent"} <= caught


def test_two_frames_that_changed_places_fail(dataset_copy):
    signals, frames = read(dataset_copy, episode := find(dataset_copy, "track"))
    step = np.abs(signals.executed_vel[:-1]).max(axis=1).argmax()
    frames[step], frames[step + 1] = frames[step + 1], frames[step]
    rewrite(dataset_copy, episode, signals, frames)
    assert offenders(dataset_copy)["motion"] == {episode}


@pytest.mark.parametrize(
    "hide", [lambda patch: patch // 40, lambda patch: patch * 0 + 120, lambda patch: patch[::-1]]
)
def test_a_target_that_is_not_to_be_seen_in_its_box_fails(dataset_copy, hide):
    signals, frames = read(dataset_copy, episode := find(dataset_copy, "track"))
    for frame, (x0, y0, x1, y1) in zip(frames, signals.face_box[:, 0].clip(0).astype(int), strict=True):
        frame[y0 : y1 + 2, x0 : x1 + 2] = hide(frame[y0 : y1 + 2, x0 : x1 + 2].copy())
    rewrite(dataset_copy, episode, signals, frames)
    assert offenders(dataset_copy) == {"target": {episode}}


@pytest.mark.parametrize(
    "settings",
    [
        {"sensor": {"noise": (0.1, 0.1)}},
        {"light": {"sun": (2, 2), "ambient": (1, 1)}, "sensor": {"brightness": (40, 80)}},
        {"faces": {"count": (1, 1), "x_m": (0.5, 0.8), "y_m": (-0.3, 0.3)}, "motion": {"speed_m_s": (2, 2)}},
        {"faces": {"x_m": (6, 10), "y_m": (-3, 3)}, "room": {"wall_distance_m": 12}},
    ],
    ids=["noisy", "overexposed", "near and fast", "far"],
)
def test_extreme_settings_raise_no_false_alarm(tmp_path, settings):
    assert offenders(make_dataset(tmp_path / "d", seconds=2, **settings)) == {}


def test_walls_of_fine_stripes_raise_no_false_alarm(tmp_path, library):
    """From 4 m, the stripes are 4 to 8 pixels apart: too fine for the gates' thumbnails."""
    walls = []
    for split, period in {"train": 15, "val": 12, "test": 20}.items():
        stripes = (np.arange(1024) // (period / 2) % 2 * 200 + 40).astype(np.uint8)
        picture = cv2.cvtColor(np.tile(stripes, (384, 1)), cv2.COLOR_GRAY2RGB)
        walls.append(store(tmp_path / "blinds", "background", split, picture))
    faces = [a.model_copy(update={"file": str(library.path(a.id))}) for a in library.assets.values() if a.box]
    (tmp_path / "blinds/library.json").write_text(Manifest(assets=walls + faces).model_dump_json())
    dataset = make_dataset(tmp_path / "d", seconds=2, assets=[str(tmp_path / "blinds")])
    assert offenders(dataset) == {}
