"""Scenes, commands and settings."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.simulation.picking.planner import plan, split_of
from ocelot.simulation.picking.recipe import PickingRecipe
from ocelot.simulation.picking.scene import CameraPlacement, project
from ocelot.simulation.settings import load_settings, validated
from ocelot_data.errors import InputError
from tests.support.terminal import ROOT

SIDES = st.integers(64, 2048)


@given(st.integers(0, 2**63 - 1), st.integers(0, 10**7), SIDES, SIDES, st.floats(0, 0.15))
def test_even_the_fullest_table_has_all_in_view_apart_and_named_once(seed, index, width, height, offset_m):
    cameras = {"size": (width, height), "high_offset_m": offset_m}
    recipe = PickingRecipe(seed=seed, objects={"count": (4, 4)}, places={"count": (3, 3)}, cameras=cameras)
    job = plan(recipe, index)
    assert job == plan(recipe, index)
    things, high = (*job.scene.items, *job.scene.places), job.scene.high
    assert len({thing.name for thing in things}) == 7
    assert [t for t in things if t.name in job.command] == [job.item, job.scene.places[job.place]]
    assert min(math.dist(a.xy, b.xy) for a, b in itertools.combinations(things, 2)) > 0.13
    pixels = project(np.array([(*t.xy, 0) for t in things]), high.intrinsics((width, height)), high.pose)
    assert ((pixels > 0) & (pixels < (width, height))).all()


def test_twins_share_a_scene_and_a_split_under_another_command():
    scenes = defaultdict(list)
    for index in range(200):
        job = plan(PickingRecipe(), index)
        scenes[job.scene.id].append((split_of(index), job.target, job.place))
    twins = [uses for uses in scenes.values() if len(uses) > 1]
    assert 30 < len(twins) < 60
    assert all(first[0] == second[0] and first[1:] != second[1:] for first, second in twins)
    assert Counter(map(split_of, range(200))) == {"train": 160, "val": 20, "test": 20}
    assert len({plan(PickingRecipe(twins=False), index).scene.id for index in range(20)}) == 20


def test_a_camera_that_looks_down_has_opencvs_axes():
    view = CameraPlacement(position=(0, 0, 1), aim=(0, 0, 0), up=(1, 0, 0), fov_deg=90)
    pixels = project(np.array([[0.5, 0, 0], [0, 0.5, 0]]), view.intrinsics((201, 101)), view.pose)
    assert pixels == pytest.approx(np.array([[100, 50 - 25.25], [100 - 25.25, 50]]))


def test_the_shipped_file_and_one_written_for_follow_face_leave_the_arm_its_defaults(tmp_path, monkeypatch):
    defaults = validated({"task": "pick-place"})
    assert load_settings(ROOT / "params.yaml", task="pick-place") == defaults
    monkeypatch.chdir(tmp_path)
    (tmp_path / "params.yaml").write_text("engine: gazebo\nrig: {frame: [448, 252]}\n")
    assert load_settings(task="Pick-Place") == defaults
    (tmp_path / "params.yaml").write_text("engine: gazebo\nseed: 3\nobjects.shapes: Mug, cube\n")
    recipe = load_settings(task="pick-place").recipe
    assert (recipe.seed, recipe.objects.shapes) == (3, ("cube", "mug"))
    with pytest.raises(InputError, match="unknown setting `engine`"):
        load_settings(tmp_path / "params.yaml", task="pick-place")
    (tmp_path / "params.yaml").write_text("mises: 1\n")
    with pytest.raises(InputError, match="did you mean `misses`"):
        load_settings(task="pick-place")


@pytest.mark.parametrize(
    ("values", "evaluating", "cause"),
    [
        ({"objects": {"count": 5}}, False, "objects.count"),
        ({"cameras": {"size": "32x32"}}, False, "cameras.size"),
        ({"seconds": 2}, False, "`seconds` is the time limit"),
        ({"assets": "faces"}, False, "takes no asset library"),
        ({"driver": "mine:Policy"}, False, "only the oracle collects"),
        ({"driver": "haar"}, True, "unknown policy `haar`"),
    ],
)
def test_what_cannot_work_is_refused_before_the_run(values, evaluating, cause):
    with pytest.raises(InputError, match=cause):
        validated({"task": "pick-place"} | values).open_task(evaluating).require_feasible()
