"""Each gate is given a dataset with just its fault, and must be the only one to fail."""

import shutil
from dataclasses import replace

import h5py
import numpy as np
import pytest

from ocelot.flows.cli.check import report
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.language.phrasebook import built_in
from ocelot.simulation.following.planning.visibility import target_look
from ocelot.simulation.following.task import FollowFace
from ocelot.simulation.following.world.scenario import Scenario
from ocelot.simulation.version import code_version
from ocelot.tasks.workspace import passed_folder
from ocelot_data.dataset.folder import Folder
from ocelot_data.dataset.indexing import write_index
from ocelot_data.errors import InputError
from ocelot_data.gates.inspection import Inspector
from ocelot_data.gates.memory import PassedFiles
from tests.support.datasets import check, make_dataset
from tests.support.tampering import find, read, rewrite


def failures(dataset):
    return {gate.name: list(gate.offenders) for gate in check(dataset).failed}


def test_a_sound_dataset_passes_and_balance_is_only_shown(sound_dataset):
    statuses = [gate.status for gate in check(sound_dataset).gates]
    assert statuses == ["passed"] * 13 + ["not enforced"] * 4


def flip_a_byte(path):
    content = bytearray(path.read_bytes())
    content[content.index(b"JFIF") + 8] ^= 1
    path.write_bytes(content)


def drop_a_dataset(path):
    with h5py.File(path, "r+") as file:
        del file["face_px"]


@pytest.mark.parametrize(
    "damage",
    [
        flip_a_byte,
        drop_a_dataset,
        lambda path: path.write_bytes(path.read_bytes()[:5000]),
        lambda path: path.unlink(),
    ],
)
def test_a_damaged_or_missing_file(dataset_copy, damage):
    damage(dataset_copy / "episodes/ep_000003.h5")
    assert failures(dataset_copy) == {"files": ["ep_000003"]}


def test_a_file_that_the_index_does_not_know(dataset_copy):
    shutil.copy(dataset_copy / "episodes/ep_000003.h5", dataset_copy / "episodes/ep_000099.h5")
    assert failures(dataset_copy) == {"files": ["ep_000099"]}


def not_a_number(signals, frames):
    signals.pan_vel[4] = np.nan


def blank_with_noise(signals, frames):
    frames[4] = np.random.default_rng(0).normal(90, 3.8, frames[4].shape).astype(np.uint8)


def stale_with_fresh_noise(signals, frames):
    step = np.abs(signals.executed_vel[:-1]).max(axis=1).argmax()
    frames[step + 1] = (
        (frames[step] + np.random.default_rng(0).normal(0, 3, frames[0].shape)).clip(0, 255).astype(np.uint8)
    )


def wrong_focal_length(signals, frames):
    signals.intrinsics[0, 0] *= 1.01


def mirrored_pose(signals, frames):
    signals.extrinsics[:, :3, 0] *= -1


def late_actions(signals, frames):
    signals.pan_vel[1:] = signals.pan_vel[:-1].copy()
    signals.perturbed[:] = True


def unflagged_kick(signals, frames):
    signals.perturbed[:] = False


def relabel(label, cmd):
    def tamper(signals, frames):
        signals.metadata["label"], signals.metadata["scenario"]["cmd"] = label, cmd
        return {"cmd": cmd}

    return tamper


def attribute_unknown(signals, frames):
    scenario = signals.metadata["scenario"]
    del scenario["layout"]["faces"][signals.target - 1]["attributes"][scenario["attribute"]]


def somebody_has_it(signals, frames):
    scenario = signals.metadata["scenario"]
    scenario["layout"]["faces"][-1]["attributes"][scenario["attribute"]] = True


def another_attribute(signals, frames):
    named = "glasses" if signals.metadata["scenario"]["attribute"] == "hat" else "hat"
    return relabel("attribute", built_in().commands("attribute", named)[-1])(signals, frames)


def moving_anyway(signals, frames):
    signals.pan_vel[signals.target_visible.argmin()], signals.perturbed[:] = 0.5, True


def seen_too_soon(signals, frames):
    """With the action that the oracle gives on seeing the target, which is at its cap."""
    step = signals.target_visible.argmax() - 1
    signals.target_visible[step] = signals.perturbed[step] = True
    (x, y, z), joints = signals.face_pos[step, 0], signals.joint_pos[step]
    error = np.array([np.arctan2(y, x), -np.arctan2(z - 1, np.hypot(x, y))]) - joints
    signals.pan_vel[step], signals.tilt_vel[step] = (4 * error + signals.feedforward[step]).clip(-2, 2)


@pytest.mark.parametrize(
    ("gate", "label", "tamper"),
    [
        ("finite", "track", not_a_number),
        ("blank", "track", blank_with_noise),
        ("frozen", "track", stale_with_fresh_noise),
        ("calibration", "track", wrong_focal_length),
        ("calibration", "absent", mirrored_pose),
        ("actions", "track", late_actions),
        ("actions", "track", unflagged_kick),
        ("labels", "face_left", relabel("face_right", "track the face on the right")),
        ("labels", "face_left", relabel("face_left", "track the face on the right")),
        ("labels", "person_left", relabel("person_right", "follow the person on the right")),
        ("labels", "person_right", relabel("person_left", "follow the person on the left")),
        ("labels", "closest", relabel("track", "track the face")),
        ("labels", "track", relabel("slow", "follow slowly")),
        ("labels", "track", relabel("absent", "track the face")),
        ("labels", "attribute", attribute_unknown),
        ("labels", "attribute", another_attribute),
        ("labels", "missing", somebody_has_it),
        ("labels", "stop", moving_anyway),
        ("labels", "stop", relabel("stop", "hold them in the centre")),
        ("labels", "leaves", relabel("enters", "track the face")),
        ("labels", "enters", relabel("search", "find someone")),
        ("labels", "track", relabel("hidden", "track the face")),
        ("actions", "search", moving_anyway),
        ("actions", "enters", moving_anyway),
        ("in_view", "enters", seen_too_soon),
    ],
)
def test_one_faulty_episode(dataset_copy, gate, label, tamper):
    episode = find(dataset_copy, label)
    signals, frames = read(dataset_copy, episode)
    rewrite(dataset_copy, episode, signals, frames, **tamper(signals, frames) or {})
    # A swapped command may also have its true meaning in another episode.
    assert {name: found for name, found in failures(dataset_copy).items() if name != "commands"} == {
        gate: [episode]
    }


def remake(dataset, label, change, driver=None):
    """Run an episode again, with its scenario changed as no planner would."""
    episode = find(dataset, label)
    fields = read(dataset, episode)[0].metadata["scenario"]
    change(fields)
    scenario, frames = Scenario.model_validate(fields), []
    scene = scenario.layout.scene(open_library(["builtin"]))
    signals = rollout(open_engine("planar"), scenario, scene, frames.append, driver, rescue=True)
    made = {"engine": "planar", "driver": "oracle", "target_look": target_look(scenario, scene).tolist()}
    rewrite(dataset, episode, signals, frames, metadata=signals.metadata | made)
    return episode


def test_a_target_out_of_view(dataset_copy):
    episode = remake(
        dataset_copy, "track", lambda scenario: scenario["layout"].update(start_joint_pos=(1.5, 0))
    )
    assert failures(dataset_copy) == {"in_view": [episode]}


def test_a_cupboard_that_the_engine_did_not_draw(tmp_path):
    dataset = make_dataset(tmp_path / "d", episodes=1, seconds=6, labels="hidden")
    signals, frames = read(dataset, "ep_000000")[0], []
    scenario = Scenario.of(signals)
    scene = scenario.layout.scene(open_library(["builtin"]))
    rollout(open_engine("planar"), scenario, replace(scene, distractors=scene.distractors[1:]), frames.append)
    rewrite(dataset, "ep_000000", signals, frames)
    assert failures(dataset) == {"target": ["ep_000000"]}


def stand(scenario, target_at, others_at):
    scenario["layout"]["start_joint_pos"], scenario["kicks"] = (0, 0), []
    scenario["layout"]["distractors"] = []
    for number, face in enumerate(scenario["layout"]["faces"]):
        face["motion"].update(kind="static", start=target_at if number == scenario["target"] else others_at)


def test_a_target_behind_another_person(dataset_copy):
    episode = remake(dataset_copy, "attribute", lambda scenario: stand(scenario, (3, 0, 1), (1.5, 0.05, 1.2)))
    assert failures(dataset_copy) == {"in_view": [episode]}


def test_a_closest_person_who_is_not_clearly_so(dataset_copy):
    episode = remake(dataset_copy, "closest", lambda scenario: stand(scenario, (2, 0, 1), (2.1, 0.7, 1)))
    assert failures(dataset_copy) == {"labels": [episode]}


def test_a_face_on_the_left_that_a_kick_takes_to_the_right(dataset_copy):
    kick = {"start": 2, "steps": 8, "landing": (0.8, 0.5)}
    episode = remake(dataset_copy, "face_left", lambda scenario: scenario.update(kicks=[kick]))
    assert failures(dataset_copy) == {"labels": [episode]}


def test_the_files_that_a_mac_leaves_are_ignored(dataset_copy):
    for name in "episodes/._ep_000000.h5", "episodes/.DS_Store", "._index.parquet":
        (dataset_copy / name).write_bytes(b"\0\5\26\7")
    assert failures(dataset_copy) == {}


def test_a_repeated_episode(dataset_copy):
    rewrite(dataset_copy, "ep_000020", *read(dataset_copy, "ep_000002"))
    assert failures(dataset_copy) == {"duplicates": ["ep_000020"]}


@pytest.mark.parametrize("key", ["face_ids", "background_ids", "scenario_id"])
def test_something_shared_between_splits(dataset_copy, key):
    entries = Folder(dataset_copy).entries()
    trained, held = (
        next(e for e in entries if e.label != "absent" and (e.split == "train") == side)
        for side in (True, False)
    )
    signals, frames = read(dataset_copy, held.episode)
    shared = read(dataset_copy, trained.episode)[0].metadata[key]
    signals.metadata[key] = shared if key == "scenario_id" else [shared[0], *signals.metadata[key][1:]]
    rewrite(dataset_copy, held.episode, signals, frames)
    assert failures(dataset_copy) in ({"splits": [held.episode]}, {"splits": [trained.episode]})


@pytest.mark.parametrize(("dropped", "added"), [(True, False), (False, True), (True, True)])
def test_split_lists_that_were_edited(dataset_copy, dropped, added):
    first, *rest = (dataset_copy / "train.txt").read_text().splitlines(keepends=True)
    (dataset_copy / "train.txt").write_text("".join([first] * (not dropped) + rest))
    (dataset_copy / "test.txt").write_text((dataset_copy / "test.txt").read_text() + first * added)
    assert failures(dataset_copy) == {"splits": [first.strip()]}


@pytest.mark.parametrize(
    ("gate", "settings"),
    [
        ("coverage", {"kicks": {"enabled": False}, "seconds": 1}),
        ("action_std", {"oracle": {"normal": {"kp": 4, "cap": 0.3}, "slow": {"kp": 2, "cap": 0.2}}}),
        ("idle", {"oracle": {"normal": {"kp": 14, "cap": 6}}, "kicks": {"gap_s": (1, 1)}, "seconds": 4}),
    ],
)
def test_a_hundred_unbalanced_episodes(tmp_path, gate, settings):
    assert failures(make_dataset(tmp_path / "d", episodes=100, **{"seconds": 2} | settings)) == {gate: []}


def test_a_hundred_episodes_that_lack_a_planned_label(tmp_path):
    folder = Folder(make_dataset(tmp_path / "d", episodes=100, seconds=2, faces={"count": (1, 1)}))
    assert failures(folder.root) == {}
    (source,) = folder.metadata().sources
    source.labels.append("closest")
    write_index(folder, folder.features, folder.entries(), [source], extensible=True)
    assert failures(folder.root) == {"label_share": []}


def memory(dataset, tmp_path):
    return PassedFiles(tmp_path / "memory", Inspector(Folder(dataset).features, FollowFace.gates), "1.0")


def test_a_remembered_pass_is_dropped_when_the_file_changes(dataset_copy, tmp_path):
    first = check(dataset_copy, memory=memory(dataset_copy, tmp_path))
    assert check(dataset_copy, memory=memory(dataset_copy, tmp_path)).as_json() == first.as_json()
    flip_a_byte(dataset_copy / "episodes/ep_000003.h5")
    for _ in range(2):
        assert [gate.name for gate in check(dataset_copy, memory=memory(dataset_copy, tmp_path)).failed] == [
            "files"
        ]


def test_what_a_worker_learnt_spares_the_sound_files_a_second_reading(dataset_copy, tmp_path, monkeypatch):
    flip_a_byte(dataset_copy / "episodes/ep_000003.h5")
    folder, unaided, read = Folder(dataset_copy), check(dataset_copy), []
    for entry in folder.entries():
        memory(dataset_copy, tmp_path).learn(folder.path(entry.episode), entry)
    for journal in (tmp_path / "memory").iterdir():
        journal.write_bytes(journal.read_bytes() + b"a record that a kill cut short")
    inspect = Inspector.inspect
    monkeypatch.setattr(
        Inspector, "inspect", lambda self, job: read.append(job[0].stem) or inspect(self, job)
    )
    assert check(dataset_copy, memory=memory(dataset_copy, tmp_path)).as_json() == unaided.as_json()
    assert read == ["ep_000003"] and len(list((tmp_path / "memory").iterdir())) == 1


def test_the_report_command_reads_only_the_files_that_changed_since_they_passed(dataset_copy, monkeypatch):
    (passed := passed_folder(dataset_copy)).parent.mkdir()
    inspector, read, inspect = (
        Inspector(Folder(dataset_copy).features, FollowFace.gates),
        [],
        Inspector.inspect,
    )
    check(dataset_copy, memory=PassedFiles(passed, inspector, code_version()))
    journals = {path: path.read_bytes() for path in passed.iterdir()}
    flip_a_byte(dataset_copy / "episodes/ep_000003.h5")
    monkeypatch.setattr(
        Inspector, "inspect", lambda self, job: read.append(job[0].stem) or inspect(self, job)
    )
    report(dataset_copy)
    assert read == ["ep_000003"]
    assert "ep_000003: its checksum" in Folder(dataset_copy).beside("report.html").read_text()
    assert {path: path.read_bytes() for path in passed.iterdir()} == journals


def test_plain_files_get_the_gates_that_they_allow(sound_dataset, tmp_path):
    for number in range(3):
        signals, frames = read(sound_dataset, f"ep_00000{number}")
        with h5py.File(tmp_path / f"episode_{number}.h5", "w") as file:
            file.create_dataset("frames", data=np.array(frames) * (number != 1), compression="gzip")
            file["cmd"], file["metadata"] = signals.cmd, "{}"
            file["pan_vel"], file["tilt_vel"] = signals.action.T.astype(float)
    verdict = check(tmp_path)
    assert failures(tmp_path) == {"blank": ["episode_1"]}
    assert {g.name for g in verdict.gates if g.status != "not run"} == {
        "files",
        "finite",
        "blank",
        "duplicates",
        "action_std",
    }


def test_a_dataset_that_lost_its_index_is_not_taken_for_plain_files(dataset_copy):
    (dataset_copy / "index.parquet").unlink()
    with pytest.raises(InputError, match=r"no index\.parquet"):
        check(dataset_copy)
