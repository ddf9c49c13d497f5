"""After any fault, the same command gives the bytes of an undisturbed run and leaves nothing behind."""

import json
import shutil
import signal
import sys
from pathlib import Path

import httpx
import pytest

from ocelot_data import Dataset
from tests.support.datasets import make_dataset
from tests.support.terminal import ROOT, digests, free_port
from tests.support.waiting import until

pytestmark = pytest.mark.real
FLAGS = "collect --episodes 24 --seconds 5 --frames jpeg --workers 2"
COLLECT = f"ocelot {FLAGS}"


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return digests(make_dataset(tmp_path_factory.mktemp("calm") / "dataset", episodes=24, seconds=5))


def under_way(terminal, command=COLLECT):
    run = terminal.start(command)
    until(lambda: len(terminal.unfinished()) >= 3 or run.poll() is not None)
    return run


def held(terminal):
    """A run and its workers, frozen so that it cannot finish before the fault lands."""
    run = terminal.start(COLLECT)
    # Found while they start, as a search through all processes can take as long as their work.
    workers = until(lambda: len(found := terminal.processes("ocelot.simulation.worker")) == 2 and found)
    until(lambda: len(terminal.unfinished()) >= 3)
    for worker in workers:
        worker.suspend()
    return run, workers


def assert_whole(terminal, undisturbed, output):
    assert "Pushed" in output and digests(terminal.folder / "dataset") == undisturbed
    assert set(undisturbed.values()) <= set(digests(terminal.store, "**/*").values())
    assert not list(terminal.folder.glob("**/*.partial"))
    until(lambda: not terminal.processes(), timeout_s=5)


def state_of_last_run(api):
    runs = httpx.post(f"{api}/flow_runs/filter", json={"sort": "START_TIME_DESC", "limit": 1}).json()
    return runs[0]["id"], runs[0]["state_name"]


def test_a_killed_worker_and_a_frozen_one_are_replaced(served, undisturbed):
    (served.folder / "params.yaml").write_text("timeout_s: 4\n")
    run, workers = held(served)
    workers[0].kill()
    assert_whole(served, undisturbed, served.finish(run))


def test_a_file_damaged_after_its_worker_passed_it_fails_the_gates(served):
    run, workers = held(served)
    oldest = min(served.unfinished(), key=lambda path: path.stat().st_mtime_ns)
    with oldest.open("r+b") as file:
        file.seek(100_000)
        file.write(b"rubbish")
    for worker in workers:
        worker.resume()
    output = served.finish(run, 1)
    assert "nothing was pushed" in output and oldest.stem in output


def test_a_second_run_on_the_same_output_is_refused(served, undisturbed):
    run, workers = held(served)
    assert "another run is writing" in served.refused(COLLECT)
    assert not (served.folder / "dataset").exists()
    for worker in workers:
        worker.resume()
    assert_whole(served, undisturbed, served.finish(run))


@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT", "SIGTERM", "Cancel"])
def test_a_stopped_run_takes_its_workers_along_and_resumes(served, undisturbed, prefect_api, stop):
    run = under_way(served, COLLECT.replace("24", "2400"))
    if stop == "Cancel":
        address = f"{prefect_api}/flow_runs/{state_of_last_run(prefect_api)[0]}/set_state"
        httpx.post(address, json={"state": {"type": "CANCELLING"}}).raise_for_status()
    else:
        run.send_signal(getattr(signal, stop))
    until(lambda: not served.processes("ocelot.simulation.worker"), timeout_s=5)
    assert "Traceback" not in run.communicate(timeout=60)[0] and run.returncode != 0
    until(lambda: state_of_last_run(prefect_api)[1] in ("Crashed", "Cancelled"))
    kept = sum(path.stem < "ep_000024" for path in served.unfinished())
    output = served.run(COLLECT)
    assert 24 - kept <= int(output.split(" new)")[0].rsplit("(", 1)[1]) <= 24 - kept + 1
    assert_whole(served, undisturbed, output)


def test_the_temporary_server_does_not_outlive_a_killed_run(terminal):
    run = under_way(terminal)
    assert terminal.processes("temporary_server")
    run.kill()
    run.communicate()
    until(lambda: not terminal.processes(), timeout_s=10)


def killed(terminal, point, flags=FLAGS):
    terminal.run(f"{sys.executable} {ROOT}/tests/support/killed_at.py {point} {flags}", -signal.SIGKILL)


def test_kills_in_the_merge_the_extension_and_the_push(served, undisturbed):
    killed(served, "os.link .partial 3", FLAGS.replace("24", "12"))
    assert not (served.folder / "dataset").exists()
    assert "(0 new)" in served.run(COLLECT.replace("24", "12") + " --no-push")
    killed(served, "os.link .partial 3")
    assert len(Dataset(served.folder / "dataset")) == 12 * 75
    killed(served, "os.rename ocelot/stores 3")
    output = served.run(COLLECT)
    assert "(0 new)" in output
    assert_whole(served, undisturbed, output)


@pytest.mark.parametrize("objects", [".dvc/cache/files", ".dir"])
def test_a_kill_while_an_object_is_written_leaves_nothing_behind(served, undisturbed, objects):
    killed(served, f"os.chmod {objects} 1")
    assert list(served.folder.glob(".dvc/cache/**/*.partial"))
    assert_whole(served, undisturbed, served.run(COLLECT))


def test_a_remote_that_vanishes_costs_only_the_push(served, undisturbed):
    run, workers = held(served)
    shutil.rmtree(served.store)
    served.store.write_text("not a folder")
    for worker in workers:
        worker.resume()
    assert "the dataset is kept" in served.finish(run, 2)
    assert "cannot write to the DVC remote" in served.refused(COLLECT)
    served.store.unlink()
    output = served.run(COLLECT)
    assert "(0 new)" in output
    assert_whole(served, undisturbed, output)


def test_a_disk_that_fills_up(served, undisturbed):
    """The disk is a small file system, in a mount namespace of the test's own."""
    holder = served.start(
        "unshare -rm sh -c 'mount -t tmpfs -o size=100m disk \"$PWD\" && echo ready && exec sleep 600'"
    )
    assert holder.stdout.readline() == "ready\n"
    served.prefix = [
        "nsenter",
        "-t",
        str(holder.pid),
        "-U",
        "-m",
        "--preserve-credentials",
        "env",
        "-C",
        str(served.folder),
    ]
    served.folder = Path(f"/proc/{holder.pid}/root{served.folder}")
    run, workers = held(served)
    with pytest.raises(OSError, match="No space"):
        (served.folder / "ballast").write_bytes(bytes(100 << 20))
    for worker in workers:
        worker.resume()
    output = served.finish(run, 2)
    assert "is full" in output and output.count("\n") == 1
    (served.folder / "ballast").unlink()
    served.run(COLLECT)
    assert digests(served.folder / "dataset") == undisturbed
    holder.kill()
    holder.communicate()
    until(lambda: not served.processes(), timeout_s=5)


def test_episodes_that_keep_failing_end_the_run_in_a_state_of_its_own(served, prefect_api):
    shutil.copy(ROOT / "tests/support/policies.py", served.folder / "mine.py")
    command = "ocelot collect --episodes 24 --seconds 0.4 --frames jpeg --driver mine:Fussy"
    served.env["FAULT"] = "raise"
    output = served.run(command, 1)
    failures = json.loads((served.folder / "dataset-failures.json").read_text())
    assert "Completed with failures" in output and set(failures.values()) == {"ValueError: too slow for me"}
    assert state_of_last_run(prefect_api)[1] == "CompletedWithFailures"
    assert not list(served.store.glob("**/files/*"))
    del served.env["FAULT"]
    assert f"({len(failures)} new)" in served.run(command)


def test_two_dask_workers_make_the_same_episodes(served, undisturbed):
    address = f"tcp://127.0.0.1:{free_port()}"
    served.start(f"dask scheduler --host {address} --no-dashboard --dashboard-address 127.0.0.1:0")
    quiet = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
    workers = [served.start(f"dask worker {address} {quiet}", cwd=served.home) for _ in range(2)]
    for worker in workers:
        next(line for line in worker.stdout if "Registered to" in line)
    run, parents = served.start(COLLECT.replace("--workers 2", f"--dask {address}")), set()
    until(
        lambda: (
            parents.update(p.ppid() for p in served.processes("ocelot.simulation.worker"))
            or len(parents) == 2
        )
    )
    assert "Pushed" in served.finish(run) and parents == {worker.pid for worker in workers}
    assert digests(served.folder / "dataset") == undisturbed
