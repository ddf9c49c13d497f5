"""The oracle, the grasp and the robot's model. Nothing here draws."""

import sys
from importlib import metadata
from xml.etree import ElementTree

import mujoco
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ocelot.simulation.picking import arm
from ocelot.simulation.picking.engine import panda
from ocelot.simulation.picking.episode import recording
from ocelot.simulation.picking.episode.recording import simulate
from ocelot.simulation.picking.episode.rollout import Rollout
from ocelot.simulation.picking.features import Phase
from ocelot.simulation.picking.planner import plan
from ocelot.simulation.picking.recipe import SHAPES, PickingRecipe
from ocelot.simulation.picking.task import PickPlace
from ocelot_data.episode.plans import carried_out
from ocelot_data.errors import InputError

SEEDS = st.integers(0, 2**32)


def faults(episode):
    return {gate for gate, fault in PickPlace.gates.faults(episode, None).items() if fault}


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=6)
@given(SEEDS, st.booleans())
def test_the_oracle_places_each_shape_and_its_actions_do_so_again(shape, seed, miss):
    recipe = PickingRecipe(seed=seed, misses=miss, failures="keep", objects={"shapes": shape})
    rollout, episode = simulate(recipe, 0)
    assert episode.success and not faults(episode) and episode.perturbed.any() == miss
    place = rollout.assignment.scene.places[episode.place]
    assert episode.object_pos[-1, episode.target, :2] == pytest.approx(place.xy, abs=0.003)
    again = PickPlace(recipe).attempt(0)
    for state, action in zip(episode.column(episode.features.state), episode.action, strict=True):
        assert (again.state == state).all()
        again.act(action)
    assert again.success


def test_a_miss_closes_on_air_and_is_cut_out_while_its_recovery_is_kept():
    _, episode = simulate(PickingRecipe(misses=1), 0)
    assert episode.finger_pos[episode.perturbed].sum(axis=1).min() < 0.002
    assert not episode.touching[episode.perturbed].any()
    before, after = carried_out(episode)
    assert set(episode.phase[before]) == {Phase.APPROACH}
    assert episode.gripper[after.start] == 1 and set(episode.phase[after]) >= set(Phase) - {Phase.APPROACH}


@pytest.mark.parametrize("shape", SHAPES)
def test_without_friction_three_tries_fail_and_the_gates_say_so(shape, monkeypatch):
    monkeypatch.setattr(recording, "DRAWS", 2)
    recipe = PickingRecipe(misses=0, objects={"shapes": shape, "friction": (0.001, 0.001)})
    rollout, episode = simulate(recipe, 0)
    assert len(rollout.oracle.missed) == 3 and episode.touching.any()
    assert not episode.success and episode.metadata["label"] == "failure" and not carried_out(episode)
    assert {"placed", "grasp"} <= faults(episode)
    assert PickPlace.gates.frame_counts(episode)[:2] == [2, 0]


def test_a_failed_scene_is_counted_and_redrawn_or_else_kept_and_marked():
    """Friction of 0.02 holds 140 g at most, so some scenes fail."""
    slippery = {"misses": 0, "twins": False, "objects": {"friction": (0.02, 0.02), "shapes": "cube"}}
    keeping, redrawing = PickingRecipe(failures="keep", **slippery), PickingRecipe(**slippery)
    masses = ((n, plan(keeping, n).item.mass_kg, plan(keeping, n, 1).item.mass_kg) for n in range(100))
    index = next(n for n, first, second in masses if first > 0.2 and second < 0.05)
    kept, (rollout, redrawn) = simulate(keeping, index)[1], simulate(redrawing, index)
    assert not kept.success and kept.perturbed.all() and not faults(kept)
    assert redrawn.success and redrawn.metadata["redrawn"] == [kept.metadata["failure"]]
    assert PickPlace(redrawing).attempt(index).assignment == rollout.assignment != plan(redrawing, index)


@settings(max_examples=5)
@given(SEEDS)
def test_wild_actions_keep_the_state_in_its_bounds(seed):
    recipe, rng = PickingRecipe(seed=seed), np.random.default_rng(seed)
    rollout, ((lowest, highest), _) = Rollout(recipe, plan(recipe, 0)), PickPlace(recipe).bounds()
    for action in rng.uniform(-4, 4, (4, 8)).repeat(25, axis=0):
        assert rollout.act(action) == 0
        assert (lowest <= rollout.state).all() and (rollout.state <= highest).all()
        assert np.isfinite(rollout.oracle_action).all()
    with pytest.raises(InputError, match="NaN"):
        rollout.act(np.full(8, np.nan))


def test_the_oracle_takes_over_from_a_noisy_policy():
    recipe, rng = PickingRecipe(), np.random.default_rng(0)
    rollout = Rollout(recipe, plan(recipe, 3))
    for _ in range(25):
        rollout.act(np.append(rollout.oracle_action[:7] + rng.normal(0, 0.02, 7), rng.integers(2)))
    while not rollout.success:
        assert not rollout.out_of_time
        rollout.act(rollout.oracle_action)


def test_an_arm_driven_into_the_table_is_a_collision():
    rollout = Rollout(recipe := PickingRecipe(), plan(recipe, 0))
    for _ in range(40):
        rollout.act(np.array([0, 1.2, 0, -2.0, 0, 3.0, 0, 1]))
    assert "contact" in faults(rollout.signals().replace(metadata=simulate(recipe, 0)[1].metadata))


def test_the_limits_are_the_publishers():
    limits = [limit.attrib for limit in ElementTree.fromstring(panda.load_panda().urdf).iter("limit")]
    theirs = np.array([[float(limit[key]) for key in ("lower", "upper", "velocity")] for limit in limits]).T
    assert (theirs[:, :7] == [*arm.JOINT_LIMITS_RAD, arm.JOINT_SPEEDS_RAD_S]).all()
    assert (theirs[1, 7:] == arm.FINGER_TRAVEL_M).all()


@given(SEEDS)
def test_rotations_are_mujocos(seed):
    wxyz, theirs = np.random.default_rng(seed).normal(size=4), np.empty(9)
    mujoco.mju_quat2Mat(theirs, wxyz := wxyz / np.linalg.norm(wxyz))
    assert arm.rotations(wxyz).ravel() == pytest.approx(theirs)


def test_a_damaged_model_in_the_cache_is_converted_again(tmp_path, monkeypatch):
    sound = panda.load_panda().file
    content = bytearray(sound.read_bytes())
    content[len(content) // 2] ^= 1
    (tmp_path / sound.name).write_bytes(content)
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path))
    assert panda.load_panda().file.read_bytes() == sound.read_bytes()


def test_a_missing_package_is_named_with_the_way_to_get_it(monkeypatch):
    def missing(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setitem(sys.modules, "mujoco", None)
    monkeypatch.setattr(metadata, "distribution", missing)
    task = PickPlace(PickingRecipe())
    for check, package in (task.require_engine, "MuJoCo"), (task.require_feasible, "example-robot-data"):
        with pytest.raises(InputError, match=f"{package}; install Ocelot's `arm` extra"):
            check()


@pytest.mark.skipif(sys.platform != "linux", reason="EGL is Linux's")
def test_missing_opengl_stops_a_run_with_the_way_to_get_it(terminal):
    terminal.env |= {"__EGL_VENDOR_LIBRARY_FILENAMES": "none.json", "MUJOCO_GL": ""}
    assert "apt-get install libegl1" in terminal.refused("ocelot evaluate --task pick-place")
