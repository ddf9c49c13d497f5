"""Real Git and DVC: the checkout's pipeline, clones, an installed wheel, and an S3 server."""

import json
import socket
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
from botocore.session import Session

from tests.support.checkout import set_params
from tests.support.terminal import ROOT, digests, free_port
from tests.support.waiting import until

pytestmark = pytest.mark.real
SMALL = "--episodes 24 --seconds 1 --frames jpeg"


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
    assert not list(checkout.folder.glob("dataset-unrecorded-*"))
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
    del checkout.env["PYTHONPATH"]
    checkout.run(f"{uv} build --wheel --out-dir {checkout.home}")
    checkout.run(f"{uv} venv --python {sys.executable} {venv}")
    checkout.run(f"{uv} pip install --python {venv} -c constraints.txt {next(checkout.home.glob('*.whl'))}")
    empty.mkdir()
    assert "Pushed" in checkout.run(f"{venv}/bin/ocelot collect {SMALL}", cwd=empty)
    assert digests(empty / "dataset") == digests(sound_dataset)
    assert "collect_dataset" in next(venv.glob("lib/*/site-packages/ocelot/infra/prefect.yaml")).read_text()


SECRET = "s3cr3t-Key-0f-the-test"


def client(address):
    return Session().create_client("s3", "us-east-1", None, False, None, address, "ocelot-test", SECRET)


def use_bucket(terminal, address):
    # One upload at a time: among parallel ones, SeaweedFS 4.18 drops its own connection and answers 500.
    terminal.run(
        "sh -c 'git init -q && dvc init -q && dvc remote add -d cloud s3://data/ocelot && "
        f"dvc remote modify cloud endpointurl {address} && dvc remote modify cloud jobs 1'"
    )


@pytest.fixture
def s3(tmp_path):
    identities = [
        {
            "name": name,
            "credentials": [{"accessKey": name, "secretKey": SECRET}],
            "actions": ["Read", "Write", "List", *more],
        }
        for name, more in {"ocelot-test": ["Admin"], "ocelot-writer": []}.items()
    ]
    (tmp_path / "s3.json").write_text(json.dumps({"identities": identities}))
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
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0 and client(address).create_bucket(
                Bucket="data"
            )

    with ExitStack() as stack:
        server = stack.enter_context(subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL))
        stack.callback(server.kill)
        until(bucket_made)
        yield address


def test_s3_push_and_pull_with_no_credential_in_sight(served, s3, sound_dataset, prefect_api):
    served.env |= {"AWS_ACCESS_KEY_ID": "ocelot-test", "AWS_SECRET_ACCESS_KEY": "wrong-" + SECRET}
    use_bucket(served, s3)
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

    damaged, missing = sorted(
        served.folder.glob(".dvc/cache/files/md5/*/*"), key=lambda p: -p.stat().st_size
    )[:2]
    keys = [f"ocelot/files/md5/{path.parent.name}/{path.name}" for path in (damaged, missing)]
    for command, told in (f"ocelot collect {SMALL}", "(2 files sent)"), ("ocelot verify dataset", "2 mended"):
        client(s3).put_object(Bucket="data", Key=keys[0], Body=bytes(damaged.stat().st_size))
        client(s3).delete_object(Bucket="data", Key=keys[1])
        assert told in served.run(command)
        for key, path in zip(keys, (damaged, missing), strict=True):
            assert client(s3).get_object(Bucket="data", Key=key)["Body"].read() == path.read_bytes()


def test_a_bucket_that_allows_no_deletion_takes_a_push(served, s3):
    rule = {
        "Effect": "Deny",
        "Principal": "*",
        "Action": "s3:DeleteObject",
        "Resource": "arn:aws:s3:::data/*",
    }
    client(s3).put_bucket_policy(
        Bucket="data", Policy=json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    )
    served.env |= {"AWS_ACCESS_KEY_ID": "ocelot-writer", "AWS_SECRET_ACCESS_KEY": SECRET}
    use_bucket(served, s3)
    assert "Pushed" in served.run("ocelot collect --episodes 2 --seconds 1 --frames jpeg")
    keys = [item["Key"] for item in client(s3).list_objects_v2(Bucket="data")["Contents"]]
    assert any("probe" in key for key in keys), "the bucket should have refused to delete the probe"
