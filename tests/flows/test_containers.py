"""Real Docker, Gazebo and `ocelot serve`."""

import json
import os
import shutil
import signal
import socket
import sys
from itertools import islice

import httpx
import psutil
import pytest

from ocelot.simulation.following.assets import builtin_folder
from ocelot.simulation.following.assets.library import Manifest
from ocelot.tasks.workers.containers import connect
from ocelot.tasks.workers.image import ensure_image
from tests.support.datasets import make_dataset
from tests.support.terminal import digests, free_port
from tests.support.waiting import until

pytestmark = pytest.mark.real
GAZEBO = "ocelot collect --engine gazebo --runner docker --workers 2 --episodes 10 --seconds 3 --frames jpeg"


@pytest.fixture(autouse=True)
def image():
    ensure_image(connect())


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    return digests(
        make_dataset(tmp_path_factory.mktemp("calm") / "dataset", episodes=10, seconds=3, engine="gazebo")
    )


def test_planar_in_a_container_makes_the_same_bytes_from_a_library_with_an_awkward_path(
    served, sound_dataset
):
    shutil.copytree(builtin_folder(), served.folder / "mes visages")
    served.run(
        "ocelot collect --runner docker --assets 'mes visages' --no-push "
        "--episodes 24 --seconds 1 --frames jpeg"
    )
    assert digests(served.folder / "dataset") == digests(sound_dataset)
    assert not served.containers()


def test_killing_a_server_a_container_and_the_run_changes_no_byte(served, undisturbed):
    run = served.start(GAZEBO.replace("--workers 2 --episodes 10", "--workers 1 --episodes 1600"))
    seen = set()

    def fresh_container_at_work():
        (container,) = until(
            lambda: [c for c in served.containers(status="running") if c.id not in seen], timeout_s=200
        )
        made = len(served.unfinished())
        until(lambda: len(served.unfinished()) > made + 1, timeout_s=200)
        seen.add(container.id)
        container.reload()
        return container

    inside = psutil.Process(fresh_container_at_work().attrs["State"]["Pid"])
    next(p for p in inside.children(recursive=True) if "lockstep" in " ".join(p.cmdline())).kill()
    fresh_container_at_work().kill()
    fresh_container_at_work()
    run.kill()
    run.communicate()
    until(lambda: not served.containers() and not served.processes(), timeout_s=15)

    assert "Pushed" in served.run(GAZEBO)
    assert digests(served.folder / "dataset") == undisturbed
    assert not served.containers()


@pytest.mark.parametrize("engine", ["planar", "gazebo --runner docker"])
def test_the_robot_s_tracker_follows_a_slow_face(terminal, library, engine):
    """Faces start near the picture's rim, and a wrong sign on either axis would lose them."""
    shutil.copytree(builtin_folder(), terminal.folder / "frontal")
    kept = [a for a in library.assets.values() if a.kind != "face" or a.notes["pose"] == "frontal"]
    (terminal.folder / "frontal/library.json").write_text(Manifest(assets=kept).model_dump_json())
    (terminal.folder / "params.yaml").write_text(
        "labels: [track, slow, face_left, face_right]\n"
        "assets: frontal\nfaces: {count: [1, 1], x_m: [1.5, 2], y_m: [-0.5, 0.5], z_m: [0.8, 1.2],\n"
        "  roll_deg: 0, nod_deg: 0, side_light: 0, back_light: 0}\n"
        "sensor: {exposure_ev: 0.5, defocus_deg: 0}\n"
        "motion: {kinds: linear_drift, speed_m_s: [0.05, 0.1]}\nlight: {ambient: [0.8, 0.8]}\n"
    )
    command = f"ocelot evaluate --policy haar --engine {engine} --episodes 5 --seconds 3.4 --workers 1 --json"
    errors = [score["mean_error_deg"] for score in json.loads(terminal.run(command))["labels"].values()]
    # The cascade never finds some faces at the rim, so one label may fail. A wrong sign fails them all.
    assert sum(error < 2 for error in errors) >= max(2, len(errors) - 1)


def test_deployments_run_cancel_and_resume(terminal, undisturbed):
    port = free_port()
    server, api = terminal.start(f"ocelot serve --port {port}"), f"http://127.0.0.1:{port}/api"
    assert any("UI is at" in line for line in islice(server.stdout, 5))
    terminal.env["PREFECT_API_URL"] = api

    def listed(kind, **query):
        return httpx.post(f"{api}/{kind}/filter", json=query, timeout=60).raise_for_status().json()

    listening = [
        c.laddr.ip for p in terminal.processes() for c in p.net_connections() if c.status == "LISTEN"
    ]
    assert set(listening) == {"127.0.0.1"}
    foreign = httpx.get(f"{api}/health", headers={"Origin": "http://elsewhere.invalid"})
    assert "access-control-allow-origin" not in foreign.headers
    deployments = {deployment["name"]: deployment for deployment in listed("deployments")}
    assert deployments["production"]["parameters"] == {"episodes": 50000, "frames": "jpeg"}
    form = deployments["planar"]["parameter_openapi_schema"]["properties"]
    assert (form["episodes"]["type"], form["engine"]["enum"]) == ("integer", ["planar", "gazebo"])

    terminal.run(
        "prefect deployment run collect-dataset/gazebo "
        "-p episodes=40 -p seconds=3 -p frames=jpeg -p workers=2"
    )
    containers = until(
        lambda: len(found := terminal.containers(status="running")) == 2 and found, timeout_s=200
    )
    for container in containers:
        container.reload()
        config, host = container.attrs["Config"], container.attrs["HostConfig"]
        assert (host["NetworkMode"], host["Memory"]) == ("none", 3 << 30)
        assert config["User"] == f"{os.getuid()}:{os.getgid()}"
    assert len({v for c in containers for v in c.attrs["Config"]["Env"] if "GZ_PARTITION" in v}) == 2
    until(lambda: len(terminal.unfinished()) >= 2, timeout_s=200)
    (run,) = listed("flow_runs")
    httpx.post(
        f"{api}/flow_runs/{run['id']}/set_state", json={"state": {"type": "CANCELLING"}}
    ).raise_for_status()
    until(lambda: not terminal.containers(), timeout_s=5)
    until(
        lambda: (
            listed("flow_runs")[0]["state_name"] == "Cancelled" and not terminal.processes("prefect.engine")
        )
    )

    terminal.run(f"prefect flow-run retry {run['id']}")
    until(lambda: listed("flow_runs")[0]["state_name"] == "Completed", timeout_s=200)
    (dataset,) = terminal.folder.glob(f"datasets/{run['name']}-{run['id'][:8]}/")
    assert undisturbed.items() < digests(dataset).items()
    assert "(40 new)" not in listed("flow_runs")[0]["state"]["message"]
    assert {"gates", "plots", "samples", "dvc-version"} <= {
        artifact["key"] for artifact in listed("artifacts")
    }
    assert {"episodes 0 to 19", "episodes 20 to 39"} <= {task["name"] for task in listed("task_runs")}

    terminal.run("prefect deployment run evaluate-policy/evaluate -p episodes=2 -p seconds=3 --watch")
    (table,) = listed("artifacts", artifacts={"key": {"any_": ["evaluation"]}})
    assert "| all | 2 |" in table["data"]

    server.send_signal(signal.SIGTERM)
    terminal.finish(server)
    until(lambda: not terminal.processes(), timeout_s=10)


def test_a_port_in_use_is_refused(terminal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in terminal.refused(f"ocelot serve --port {taken.getsockname()[1]}")


def test_a_cpu_quota_limits_the_workers():
    script = "from ocelot.simulation.settings import validated; print(validated({}).worker_count)"
    command, client = ["python", "-c", script], connect()
    options = {"nano_cpus": 500_000_000, "network_mode": "none", "remove": True}
    assert client.containers.run(ensure_image(client), command, **options) == b"1\n"


def test_a_worker_needs_no_lock_to_stay_and_ends_with_its_supervisor(terminal, tmp_path):
    """Docker Desktop's file sharing passes no lock on, so to a container the lifeline looks unheld."""
    (terminal.folder / "line").touch()
    script = """
import os, pathlib, time
from ocelot_data.dataset.shard import Shard
from ocelot.simulation.worker.collection import plan_shard
from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers.containers import ContainerWorker, connect
from ocelot.tasks.workers.image import ensure_image
here = pathlib.Path.cwd()
paths = {"shard": here / "shard", "lifeline": here / "line"}
job = Job(settings={"frames": "jpeg"}, numbers=range(5000), **paths)
Shard(job.shard).begin(plan_shard(job.settings.open_task(), 5000, job.shard))
worker = ContainerWorker(job, ensure_image(connect()), "test", 1, False)
print(any(b"done" in line for line in worker.lines()), flush=True)
time.sleep(600)
"""
    (tmp_path / "supervisor.py").write_text(script)
    supervisor = terminal.start(f"{sys.executable} {tmp_path}/supervisor.py")
    assert supervisor.stdout.readline() == "True\n" and terminal.containers(status="running")
    supervisor.kill()
    supervisor.communicate()
    until(lambda: not terminal.containers(), timeout_s=15)
