"""Ocelot as pip installs it, beside a project that has folders of the same names as this repository's."""

import json
import site
import subprocess
import sys
import zipfile
from itertools import islice
from pathlib import Path

import pytest

from tests.support.checkout import copy_project
from tests.support.terminal import ROOT, free_port

pytestmark = pytest.mark.real
UV = Path(sys.executable).with_name("uv")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """Of a Git repository with the code as it stands."""
    copy_project(folder := tmp_path_factory.mktemp("git"))
    script = (
        "git init -q && git add . && git -c user.name=Test -c user.email=test@example.invalid commit -qm all"
    )
    subprocess.run(script, shell=True, cwd=folder, check=True)
    return f"git+{folder.as_uri()}"


def install(folder, *requirement):
    """Returns the new environment's packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    options = "--quiet", "--python", folder, "--constraint", ROOT / "constraints.txt"
    subprocess.run([UV, "pip", "install", *options, *requirement], check=True)
    return next(folder.glob("lib/*/site-packages"))


def test_a_wheel_made_from_the_source_archive_adds_two_names(tmp_path):
    subprocess.run([UV, "build", "--quiet", "--out-dir", tmp_path, ROOT], check=True)
    names = zipfile.ZipFile(next(tmp_path.glob("ocelot_sim-*.whl"))).namelist()
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"ocelot", "ocelot_data"}
    assert {"ocelot/__init__.py", "ocelot/robot/rig.urdf", "ocelot/infra/prefect.yaml"} < set(names)


def test_an_editable_install_adds_the_same_two(tmp_path):
    script = """
from importlib.util import find_spec
print(*filter(find_spec, "ocelot ocelot_data robot tasks simulation flows infra tests".split()))
"""
    assert (
        subprocess.check_output([sys.executable, "-I", "-c", script], cwd=tmp_path) == b"ocelot ocelot_data\n"
    )


def test_it_works_beside_a_project_s_own_robot_tasks_simulation_and_flows(url, terminal, tmp_path):
    """The other packages are borrowed from this environment, which would take a minute to install again."""
    packages = install(tmp_path / "venv", "--no-deps", url)
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])
    terminal.env["PATH"] = f"{tmp_path / 'venv/bin'}:{terminal.env['PATH']}"
    assert terminal.run("python -c 'import ocelot; print(ocelot.__file__)'").startswith(str(packages))
    for name in "tasks.py", "simulation/__init__.py", "flows/__init__.py", "infra.py", "robot/policy.py":
        (terminal.folder / name).parent.mkdir(exist_ok=True)
        (terminal.folder / name).write_text("raise SystemExit('this belongs to the user')")
    (terminal.folder / "robot/__init__.py").touch()
    (terminal.folder / "robot/policy.py").write_text(
        "class P:\n    def reset(self, command): ...\n    def act(self, view): return 0, 0\n"
    )
    scores = terminal.run("ocelot evaluate --policy robot.policy:P --episodes 2 --seconds 2.2 --json")
    assert json.loads(scores)["mean_error_deg"] > 1

    server = terminal.start(f"ocelot serve --port {(port := free_port())}")
    assert any("UI is at" in line for line in islice(server.stdout, 5))
    terminal.env["PREFECT_API_URL"] = f"http://127.0.0.1:{port}/api"
    assert "Pushed" in terminal.run("ocelot collect --episodes 2 --seconds 1 --workers 1")
    assert "byte for byte" in terminal.run("ocelot replay dataset 1")
    choices = "-p episodes=1 -p seconds=1 -p push=false -p output=driven -p driver=robot.policy:P"
    rig = json.dumps({"camera": {"rate_hz": 10}, "frame": [96, 72]})
    terminal.run(
        f"prefect deployment run collect-dataset/planar {choices} -p 'rig={rig}' --watch --watch-interval 1"
    )
    metadata = json.loads((terminal.folder / "driven/metadata.json").read_text())
    assert (metadata["rate_hz"], metadata["cameras"]) == (10, {"head": [96, 72]})


def test_the_reader_alone_is_small_and_needs_no_fcntl(url, sound_dataset, tmp_path):
    packages = install(tmp_path / "venv", f"ocelot-data @ {url}#subdirectory=ocelot_data")
    assert len(list(packages.glob("*.dist-info"))) <= 15
    assert sum(path.stat().st_size for path in packages.rglob("*")) < 300e6
    script = """
import os, sys
sys.modules["fcntl"] = None  # as on Windows
del os.pread, os.preadv
from ocelot_data import Dataset
for path in sys.argv[1:]:
    print({sample["frame"].shape for sample in Dataset(path)[:20]})
"""
    datasets = sound_dataset, ROOT / "tests/fixtures/schema1/dataset"
    printed = subprocess.check_output(
        [tmp_path / "venv/bin/python", "-I", "-c", script, *datasets], text=True
    )
    assert printed == "{(224, 224, 3)}\n" * 2
