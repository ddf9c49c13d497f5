"""Real Git and DVC: the checkout's pipeline, clones, an installed wheel, and an S3 server."""

import json
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest

from tests.support.terminal import ROOT, digests, free_port
from tests.support.waiting import until

pytestmark = pytest.mark.real
SMALL = "--episodes 24 --seconds 1 --frames jpeg"


def set_params(folder, episodes, seed=0):
    """As an editor on Windows saves it."""
    text = f'episodes: "{episodes}"\r\nseconds: 1\r\nframes: jpeg\r\nseed: {seed}\r\n'
    (folder / "params.yaml").write_bytes(text.encode("utf-8-sig"))


@pytest.fixture
def checkout(served):
    tracked = subprocess.run(
        ["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True
    )
    for name in tracked.stdout.splitlines():
        if (ROOT / name).exists() and name not in ("dvc.lock", "dataset-metrics.json"):
            (served.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, served.folder / name, follow_symlinks=False)
    set_params(served.folder, 6)
    served.run("sh -c 'git init -q && git add . && git commit -qm start'")
    return served


def test_collect_then_repro_and_a_clone_pulls_either_version(checkout):
    dataset, clone = checkout.folder / "dataset", checkout.home / "clone"
    checkout.run("ocelot collect")
    assert "up to date" in checkout.run("dvc repro")
    first = digests(dataset, "**/*")
    checkout.run("git commit -qam six")

    set_params(checkout.folder, 9)
    assert "(3 new)" in checkout.run("dvc repro")
    assert "up to date" in checkout.run("dvc repro")
    assert "(0 new)" in checkout.run("ocelot collect")
    assert json.loads((checkout.folder / "dataset-metrics.json").read_text())["episodes"] == 9
    checkout.run("git commit -qam nine")
    assert checkout.run("git status --porcelain") == ""

    checkout.run(f"git clone -q . {clone}")
    checkout.run("dvc pull", cwd=clone)
    assert digests(clone / "dataset", "**/*") == digests(dataset, "**/*")
    checkout.run("sh -c 'git checkout -q HEAD~ && dvc pull'", cwd=clone)
    assert digests(clone / "dataset", "**/*") == first


def test_the_lock_never_passes_a_run_with_flags_off_as_that_of_the_file(checkout):
    checkout.run("ocelot collect --seed 7")
    assert "seed" in checkout.run("dvc status")
    assert "(6 new)" in checkout.run("dvc repro")
    assert json.loads((checkout.folder / "dataset/metadata.json").read_text())["settings"]["seed"] == 0


def test_the_wheel_alone_collects_in_an_empty_folder(checkout, sound_dataset):
    uv, venv, empty = (
        f"{sys.executable} -m uv --quiet",
        checkout.home / "venv",
        checkout.home / "empty",
    )
    checkout.env["UV_CACHE_DIR"] = subprocess.check_output(
        [sys.executable, "-m", "uv", "cache", "dir"], text=True
    ).strip()
    checkout.run(f"{uv} build --wheel --out-dir {checkout.home}")
    checkout.run(f"{uv} venv --python {sys.executable} {venv}")
    checkout.run(f"{uv} pip install --python {venv} -c constraints.txt {next(checkout.home.glob('*.whl'))}")
    empty.mkdir()
    assert "Pushed" in checkout.run(f"{venv}/bin/ocelot collect {SMALL}", cwd=empty)
    assert digests(empty / "dataset") == digests(sound_dataset)
    assert "collect_dataset" in next(venv.glob("lib/*/site-packages/infra/prefect.yaml")).read_text()


SECRET = "s3cr3t-Key-0f-the-test"


@pytest.fixture
def s3(tmp_path):
    keys = [{"accessKey": "ocelot-test", "secretKey": SECRET}]
    identity = {"name": "test", "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]}
    (tmp_path / "s3.json").write_text(json.dumps({"identities": [identity]}))
    (tmp_path / "volumes").mkdir()
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    command = [
        ROOT / ".envs/s3/bin/weed",
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-dir=volumes",
        "-s3.config=s3.json",
    ]
    command += [
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        *(f"-{k}={v}" for k, v in ports.items()),
    ]
    address = f"http://127.0.0.1:{ports['s3.port']}"

    def bucket_made():
        from botocore.session import Session

        client = Session().create_client("s3", "us-east-1", None, False, None, address, "ocelot-test", SECRET)
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0 and client.create_bucket(
                Bucket="data"
            )

    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(server.kill)
        until(bucket_made)
        yield address


def test_s3_push_and_pull_with_no_credential_in_sight(served, s3, sound_dataset, prefect_api):
    served.env |= {"AWS_ACCESS_KEY_ID": "ocelot-test", "AWS_SECRET_ACCESS_KEY": "wrong-" + SECRET}
    # One upload at a time: among parallel ones, SeaweedFS 4.18 drops its own connection and answers 500.
    served.run(
        "sh -c 'git init -q && dvc init -q && dvc remote add -d cloud s3://data/ocelot && "
        f"dvc remote modify cloud endpointurl {s3} && dvc remote modify cloud jobs 1'"
    )
    said = served.refused(f"ocelot collect {SMALL}")
    assert "cannot write to the DVC remote s3://data/ocelot" in said and not served.unfinished()

    served.env["AWS_SECRET_ACCESS_KEY"] = SECRET
    said += served.run(f"ocelot collect {SMALL}")
    served.run(f"sh -c 'git add . && git commit -qm data && git clone -q . {served.home}/clone'")
    served.run("dvc pull", cwd=served.home / "clone")
    assert digests(served.home / "clone/dataset") == digests(sound_dataset)

    for kind in ("logs", "artifacts", "flow_runs", "task_runs"):
        said += httpx.post(f"{prefect_api}/{kind}/filter", json={}).raise_for_status().text
    assert "s3://data/ocelot" in said and SECRET not in said
    assert not any(
        SECRET.encode() in path.read_bytes() for path in served.folder.rglob("*") if path.is_file()
    )
