"""The worker image: what its tag follows, and what runs in it."""

import io
import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib import metadata
from pathlib import Path

import docker
import pytest

from ocelot.simulation.version import code_version
from ocelot.tasks.workers import image
from ocelot_data.errors import InputError
from tests.support.terminal import ROOT


def tag():
    return image.image_tag(image.build_context(), image.build_arguments())


@pytest.fixture
def code(tmp_path, monkeypatch):
    """A copy of the code, which the image is then built from."""
    shutil.copy(image.ROOT / "__init__.py", tmp_path)
    monkeypatch.setattr(image, "PACKAGES", {name: tmp_path / name for name in image.PACKAGES})
    for folder in "infra", "ocelot_data", "robot", "simulation", "tasks":
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(image, "ROOT", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "file",
    [
        "simulation/following/episode/oracle.py",
        "simulation/new.py",
        "simulation/following/engines/gazebo/shaders/matt_piece_ps.glsl",
        "robot/rig.urdf",
        "ocelot_data/episode/writer.py",
        "infra/environment.yml",
        "infra/worker.Dockerfile",
    ],
)
def test_the_tag_follows_every_file_that_goes_in(code, file):
    before = tag()
    with (code / file).open("a") as changed:
        changed.write("\n")
    assert tag() != before


def test_the_tag_follows_the_base_but_not_dates_modes_caches_or_other_code(code, monkeypatch):
    before = tag()
    os.utime(code / "robot/rig.py", (1, 1))
    (code / "robot/rig.py").chmod(0o600)
    (code / "robot/__pycache__").mkdir()
    for stray in "robot/__pycache__/rig.pyc", "robot/.env", "tasks/new.py":
        (code / stray).write_text("x")
    assert tag() == before
    monkeypatch.setenv("OCELOT_BASE_IMAGE", "another:1")
    assert tag() != before


def test_the_image_gets_the_installed_versions_and_none_of_the_orchestration():
    assert f"numpy=={metadata.version('numpy')}" in image.build_arguments()["REQUIREMENTS"].split()
    with tarfile.open(fileobj=io.BytesIO(image.build_context())) as context:
        assert {name.removeprefix("ocelot/").split("/")[0] for name in context.getnames()} == {
            "__init__.py",
            "infra",
            "ocelot_data",
            "robot",
            "simulation",
        }


@pytest.mark.real
def test_a_wheel_builds_the_same_image_as_the_checkout(tmp_path):
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    script = (
        "from ocelot.tasks.workers.image import *; print(ROOT, image_tag(build_context(), build_arguments()))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path / "site", text=True)
    assert printed == f"{tmp_path / 'site/ocelot'} {tag()}\n"


@pytest.mark.real
def test_both_engines_run_in_the_image_with_no_network_as_any_user():
    client = docker.from_env()
    script = """
import hashlib, importlib.util, numpy, ocelot.simulation.following.task
from ocelot.simulation.version import code_version
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.world.scene import Light, Scene, Surface
import cv2, pathlib, tempfile
with tempfile.TemporaryDirectory() as folder:
    file = pathlib.Path(folder, "wall.png")
    cv2.imwrite(str(file), numpy.random.default_rng(0).integers(256, size=(99, 99, 3), dtype="uint8"))
    wall = Surface(file, (4, 4, 5), (0, -8, 0), (0, 0, -8), (1, 1, 1))
    scene = Scene(Light((-1, 0, 0), 0.5, 0.3), (wall,), (), ())
    for name in "planar", "gazebo":
        with open_engine(name) as engine:
            frame = engine.load(scene, (0.1, 0.1), numpy.empty((0, 3))).frame
            print(hashlib.sha256(frame).hexdigest() if name == "planar" else "", round(frame.mean()))
print(code_version(), any(map(importlib.util.find_spec, ["prefect", "dvc"])))
"""
    inside = client.containers.run(
        image.ensure_image(client),
        ["python", "-c", script],
        init=True,
        network_mode="none",
        user="1234:1234",
        environment={"HOME": "/tmp"},
        stderr=True,
        remove=True,
    )
    outside = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert inside.decode().splitlines() == [*outside.splitlines()[:2], f"{code_version()} False"]


@pytest.mark.real
def test_egl_finds_nvidias_driver_in_the_image_only_on_a_gpu():
    """With no GPU here, it shows that EGL's loader asks for NVIDIA's library."""
    script = """
import contextlib
from ocelot.simulation.following.engines.gazebo import require
from ocelot.simulation.following.engines.gazebo.sandbox import Sandbox
with contextlib.closing(Sandbox(require())) as sandbox:
    load = "import ctypes; ctypes.CDLL('libEGL.so.1').eglGetDisplay(None)"
    sandbox.launch(["python3", "-c", load], variables={"LD_DEBUG": "libs"}).wait()
    print("libEGL_nvidia.so.0" in (sandbox.folder / "log").read_text())
"""
    client = docker.from_env()
    command = ["sh", "-c", 'python -c "$0"; OCELOT_GPU=1 python -c "$0"', script]
    printed = client.containers.run(image.ensure_image(client), command, network_mode="none", remove=True)
    assert printed.split() == [b"False", b"True"]


@pytest.mark.real
def test_a_failed_build_is_one_line_with_its_cause(code, monkeypatch):
    (code / "infra/worker.Dockerfile").write_text("FROM scratch\nCOPY no-such-file /\n")
    with pytest.raises(
        InputError, match=r"^cannot build the worker image .*no-such-file.*OCELOT_BASE_IMAGE.*$"
    ):
        image.ensure_image(docker.from_env())
