"""The `ocelot` command, as typed."""

import json
import shutil
from collections import Counter

import cv2
import pytest

from ocelot.simulation.following.assets import builtin_folder
from ocelot_data.dataset.folder import Folder
from tests.support.datasets import make_dataset
from tests.support.stored import stored
from tests.support.terminal import ROOT, digests
from tests.support.waiting import until

SMALL = "--episodes 24 --seconds 1 --frames jpeg"


def test_collect_in_an_empty_folder_sets_up_checks_and_pushes(terminal, sound_dataset):
    output = terminal.run(f"ocelot collect {SMALL} --workers 2")
    assert all(words in output for words in ("Made a Git repository", "Set up DVC", "13 passed", "Pushed"))
    assert len(output.splitlines()) < 12
    assert digests(terminal.folder / "dataset") == digests(sound_dataset)
    assert set(digests(sound_dataset).values()) <= set(digests(terminal.store, "**/*").values())
    assert "<h2>Gates</h2>" in (terminal.folder / "dataset-report.html").read_text()
    until(lambda: not terminal.processes(), timeout_s=5)


def test_more_episodes_extend_a_dataset_and_anything_else_is_refused(served, sound_dataset):
    served.run("ocelot collect --episodes 10 --seconds 1 --frames jpeg --workers 1")
    first = served.folder / "dataset/episodes/ep_000000.h5"
    before = first.stat().st_ino, first.stat().st_mtime_ns
    output = served.run(f"ocelot collect {SMALL}")
    assert "(14 new)" in output and int(output.split("(")[-1].split()[0]) <= 14 + 6
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == before
    refusal = served.refused("ocelot collect --episodes 30 --seconds 1 --seed 4")
    assert "frames (jpeg, not raw), seed (0, not 4)" in refusal
    assert "holds 24 episodes" in served.refused("ocelot collect --episodes 5 --seconds 1 --frames jpeg")
    assert digests(served.folder / "dataset") == digests(sound_dataset)


def test_a_dataset_that_fails_a_gate_is_kept_and_not_pushed(served, sound_dataset):
    shutil.copytree(sound_dataset, served.folder / "dataset")
    (served.folder / "dataset/episodes/ep_000005.h5").write_bytes(b"rubbish")
    output = served.run(f"ocelot collect {SMALL}", 1)
    assert "nothing was pushed" in output and "ep_000005" in output
    assert not list(served.store.glob("**/files/*")) and not (served.folder / "dataset.dvc").exists()
    verdict = json.loads(served.run("ocelot check dataset --json", 1))
    assert [list(gate["offenders"]) for gate in verdict["gates"] if gate["status"] == "failed"] == [
        ["ep_000005"]
    ]
    (served.folder / "dataset/episodes/ep_000005.h5").unlink()
    assert "(1 new)" in served.run(f"ocelot collect {SMALL} --no-push")
    assert digests(served.folder / "dataset") == digests(sound_dataset)


def test_a_dry_run_foretells_the_dataset_and_writes_nothing(terminal, sound_dataset):
    output, entries = terminal.run(f"ocelot collect {SMALL} --dry-run"), Folder(sound_dataset).entries()
    for name, number in Counter([e.label for e in entries] + [e.split for e in entries]).items():
        assert f" {name} {number}" in output
    assert f"std {Folder(sound_dataset).metadata().statistics['action_std'][0]:.2f} pan" in output
    megabytes = float(output.split("about ")[1].split()[0])
    assert 1 <= megabytes * 1e6 / sum(entry.bytes for entry in entries) < 1.4
    assert not list(terminal.folder.iterdir())


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("collect --episodes many", "`episodes` is 'many'"),
        ("collect --config none.yaml", "cannot read none.yaml"),
        ("collect --assets nowhere", "not an asset library"),
        ("collect --output ../home", "is not a dataset"),
        ("collect --output . --episodes 1", "working folder"),
        ("collect --episodes 10.000", "ambiguous"),
        ("verify dataset", "DVC has no version"),
        ("collect --episodes 9000000 --no-push", "use --frames jpeg"),
        ("collect --epsodes 3", "--episodes"),
        ("check", "DATASET"),
        ("check .", "is not a dataset"),
        ("shard --output s --index 2 --count 2", "no shard 2 of 2"),
        ("evaluate --policy nowhere:Policy --episodes 1", "No module named 'nowhere'"),
        ("evaluate --seconds 1", "give more --seconds"),
    ],
)
def test_bad_input_is_refused_in_one_line(served, arguments, cause):
    assert cause in served.refused(f"ocelot {arguments}")


def test_a_missing_gazebo_or_docker_is_refused_with_the_remedy(served):
    served.env |= {"OCELOT_GAZEBO": str(served.home), "DOCKER_HOST": f"unix://{served.home}/none"}
    assert "sim-env" in served.refused("ocelot collect --engine gazebo")
    assert "--runner process" in served.refused("ocelot collect --runner docker")
    assert not list(served.folder.iterdir())


def test_the_slurm_script_s_jobs_make_the_same_dataset(terminal, sound_dataset):
    for index in range(2):
        terminal.env["SLURM_ARRAY_TASK_ID"] = str(index)
        terminal.run(f"bash {ROOT}/infra/collect.slurm --shard 2 'big set' {SMALL}")
    assert " passed, 4 not" in terminal.run(f"bash {ROOT}/infra/collect.slurm --merge 'big set'")
    assert digests(terminal.folder / "big set") == digests(sound_dataset)
    terminal.run(f"bash {ROOT}/infra/collect.slurm --shard 2 'big set' {SMALL}")
    assert "nothing was submitted" in terminal.run(f"bash {ROOT}/infra/collect.slurm 2 'big set' {SMALL}")
    assert [path.name for path in terminal.folder.iterdir()] == ["big set"]
    assert "byte for byte" in terminal.run("ocelot replay 'big set' 3")
    assert terminal.run("ocelot report 'big set'").strip().endswith("big set-report.html")


def test_replay_runs_a_user_s_module_only_when_the_user_names_it(terminal):
    shutil.copy(ROOT / "tests/support/policies.py", terminal.folder / "mine.py")
    terminal.env["PYTHONPATH"] = "."
    terminal.run("ocelot shard --episodes 1 --seconds 0.4 --driver mine:Still --output shard")
    terminal.run("ocelot merge driven shard")
    assert "name it with --driver" in terminal.refused("ocelot replay driven 0")
    assert "byte for byte" in terminal.run("ocelot replay driven 0 --driver mine:Still")


def test_evaluate_tells_the_oracle_from_a_user_s_policy_that_never_moves(terminal):
    shutil.copy(ROOT / "tests/support/policies.py", terminal.folder / "mine.py")
    oracle, still = (
        json.loads(
            terminal.run(f"ocelot evaluate --policy {policy} --episodes 4 --seconds 3 --workers 1 --json")
        )
        for policy in ("oracle --video run.mp4", "mine:Still")
    )
    assert oracle["mean_error_px"] < 3 and oracle["mean_error_deg"] < 0.3 and still["mean_error_px"] > 80
    assert cv2.VideoCapture(str(terminal.folder / "run.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 45 * len(
        oracle["labels"]
    )


def test_evaluate_obeys_the_file_that_it_is_given(terminal):
    shutil.copy(ROOT / "tests/support/policies.py", terminal.folder / "mine.py")
    (terminal.folder / "run.yaml").write_text("driver: mine:Still\nepisodes: 1\nseconds: 2.2\n")
    scored = json.loads(terminal.run("ocelot evaluate --config run.yaml --json"))
    assert (scored["policy"], scored["episodes"]) == ("mine:Still", 1)


def test_the_summary_counts_the_episodes_that_the_oracle_took_over(served):
    shutil.copy(ROOT / "tests/support/policies.py", served.folder / "mine.py")
    output = served.run(
        "ocelot collect --episodes 24 --seconds 3 --frames jpeg --driver mine:Fussy --no-push"
    )
    drivers = Counter(
        stored(served.folder / "dataset", f"ep_{n:06d}")["metadata"]["driver"] for n in range(24)
    )
    assert drivers.keys() == {"oracle", "mine:Fussy"}
    assert f"the oracle drove {drivers['oracle']} of the episodes" in output


def test_a_library_whose_pictures_were_blanked_extends_nothing(served):
    shutil.copytree(builtin_folder(), served.folder / "faces")
    make_dataset(served.folder / "dataset", episodes=2, assets=[str(served.folder / "faces")])
    for path in served.folder.glob("faces/faces/*.png"):
        cv2.imwrite(str(path), cv2.imread(str(path), cv2.IMREAD_UNCHANGED) * 0)
    assert "has changed since" in served.refused(f"ocelot collect {SMALL} --assets faces --no-push")
