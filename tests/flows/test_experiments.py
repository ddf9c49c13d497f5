"""`dvc exp run -S` and `dvc plots` on the shipped `params.yaml` and `dvc.yaml`."""

import json
import shutil

import numpy as np
import pytest
from dvc.utils.hydra import apply_overrides
from pydantic import BaseModel

from ocelot.robot.config.rig_settings import load_rig, make_rig
from ocelot.robot.config.yaml_file import read_yaml
from ocelot.simulation.registry import BUILT_IN, find_task
from ocelot.simulation.settings import RunOptions, load_settings, validated
from ocelot_data.errors import InputError
from tests.support.stored import stored
from tests.support.terminal import ROOT


def unnamed(model, filed, prefix=""):
    for name, field in model.model_fields.items():
        if name not in filed:
            yield prefix + name
        elif isinstance(field.default, BaseModel):
            yield from unnamed(type(field.default), filed[name], f"{prefix}{name}.")


def test_the_shipped_file_names_every_setting_and_the_robot_reads_it():
    models = RunOptions, *(find_task(task).recipe_type for task in BUILT_IN)
    missing = [name for model in models for name in unnamed(model, read_yaml(ROOT / "params.yaml"))]
    assert not missing, "name these in params.yaml, without a value"
    assert load_rig(ROOT / "params.yaml") == make_rig()


@pytest.mark.parametrize(
    ("overrides", "meant"),
    [
        (["oracle.slow.kp=2", "labels={track:2}"], {"oracle": {"slow": {"kp": 2}}, "labels": {"track": 2}}),
        (["rig.servo={delay_s:0.1}", "twins=false"], {"rig": {"servo": {"delay_s": 0.1}}, "twins": False}),
        (["task=pick-place", "objects.count=[2,3]"], {"task": "pick-place", "objects": {"count": [2, 3]}}),
    ],
)
def test_what_dvc_sets_is_what_a_run_gets(tmp_path, overrides, meant):
    apply_overrides(config := shutil.copy(ROOT / "params.yaml", tmp_path / "params.yaml"), overrides)
    assert load_settings(config) == validated(meant)


@pytest.mark.parametrize(
    "typed", ["episods:", "faces: {cuont: }", "task: pick-place\nrig: {frame: [96, 72]}"]
)
def test_a_blank_unknown_key_and_another_task_s_changed_setting_are_refused(tmp_path, typed):
    (config := tmp_path / "params.yaml").write_text(typed)
    with pytest.raises(InputError, match="unknown setting"):
        load_settings(config)


@pytest.mark.real
def test_an_experiment_sets_any_setting_and_dvc_plots_its_actions(checkout):
    shutil.copy(ROOT / "params.yaml", checkout.folder)
    checkout.run("dvc exp run -S episodes=3 -S seconds=0.4 -S workers=1 -S oracle.normal.cap=1.5")
    dataset = checkout.folder / "dataset"
    assert json.loads((dataset / "metadata.json").read_text())["settings"]["oracle"]["normal"]["cap"] == 1.5
    (plot,) = json.loads(checkout.run("dvc plots show --json"))["data"]["dataset-histograms/pan_vel.csv"]
    drawn = {float(point["value"]): float(point["percent"]) for point in plot["content"]["data"]["values"]}
    actions = np.concatenate([stored(dataset, f"ep_{n:06d}")["pan_vel"] for n in range(3)])
    assert len(drawn) == 41
    for value, percent in drawn.items():
        assert percent == pytest.approx(100 * np.mean(np.abs(actions - value) < 0.05), abs=0.001)
