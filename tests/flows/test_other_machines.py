"""Machines unlike this one: behind a proxy, without file locks, on macOS, with another kind of Docker."""

import errno
import fcntl
import os
import subprocess
import sys
from unittest.mock import MagicMock

import pytest

from ocelot.simulation.worker.job import Job
from ocelot.tasks.workers import containers
from tests.support.photos import serving
from tests.support.terminal import ROOT

TINY = "--episodes 2 --seconds 0.4 --frames jpeg --no-push"


@pytest.mark.real
def test_loopback_never_goes_through_a_proxy(terminal):
    asked = []
    with serving(lambda path, *_: (asked.append(path) or 503, b"")) as proxy:
        terminal.env = {k: v for k, v in terminal.env.items() if not k.lower().endswith("_proxy")}
        terminal.env |= {"http_proxy": proxy, "HTTPS_PROXY": proxy, "NO_PROXY": ".example.invalid"}
        terminal.env["all_proxy"] = proxy.replace("http:", "socks:")
        terminal.run(f"ocelot collect {TINY}")
    assert asked == []


def without_locks(terminal, code):
    """Every Python that the terminal starts meets a disk whose `flock` fails."""
    (terminal.home / "sitecustomize.py").write_text(
        f"import fcntl, os\ndef flock(*_): raise OSError({code}, os.strerror({code}))\nfcntl.flock = flock\n"
    )
    terminal.env["PYTHONPATH"] = os.pathsep.join([str(terminal.home), str(ROOT)])


@pytest.mark.parametrize(
    ("command", "code"), [(f"collect {TINY}", errno.ENOLCK), ("evaluate --episodes 1", errno.ENOSYS)]
)
def test_a_disk_without_file_locks_is_named_in_one_line(served, command, code):
    without_locks(served, code)
    assert "has no file locks" in served.refused(f"ocelot {command}")


def test_an_episode_opens_without_being_locked(sound_dataset, terminal):
    with (sound_dataset / "episodes/ep_000000.h5").open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert "byte for byte" in terminal.run(f"ocelot replay {sound_dataset} 0")


@pytest.mark.parametrize(
    ("engine", "user"),
    [
        ({"SecurityOptions": ["name=seccomp,profile=builtin", "name=rootless"]}, "0:0"),
        ({"OperatingSystem": "Docker Desktop", "KernelVersion": "6.10.14-linuxkit"}, "0:0"),
        (
            {"OperatingSystem": "Docker Desktop", "KernelVersion": "6.6.87-microsoft-standard-WSL2"},
            "1000:100",
        ),
        ({"SecurityOptions": ["name=apparmor"], "KernelVersion": "6.8.0"}, "1000:100"),
    ],
)
def test_a_worker_runs_as_whoever_the_engine_maps_to_the_user(monkeypatch, tmp_path, engine, user):
    client = MagicMock(**{"info.return_value": engine})
    monkeypatch.setattr(containers, "connect", lambda: client)
    monkeypatch.setattr(os, "getuid", lambda: 1000)
    monkeypatch.setattr(os, "getgid", lambda: 100)
    job = Job(settings={}, numbers=[0], shard=tmp_path, lifeline=tmp_path / "line")
    containers.ContainerWorker(job, "image", "run", 1, False)
    assert client.containers.create.call_args.kwargs["user"] == user


@pytest.mark.real
@pytest.mark.parametrize("processor", ["x86_64", "aarch64"])
def test_every_pinned_package_has_a_wheel_for_macos(processor):
    """DVC's parser of interpolations, antlr4, is pure Python and has no wheel anywhere."""
    command = "pip compile pyproject.toml --extra dev -c constraints.txt"
    command += f" --python-platform {processor}-apple-darwin"
    done = subprocess.run(
        [
            sys.executable,
            "-m",
            "uv",
            *command.split(),
            "--only-binary=:all:",
            "--no-binary=antlr4-python3-runtime",
        ],
        cwd=ROOT,
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"},
        capture_output=True,
        text=True,
    )
    assert "onnxruntime==" in done.stdout, done.stderr
