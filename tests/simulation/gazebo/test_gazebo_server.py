"""Real Gazebo servers: what they depend on, how they fail and what they leave behind."""

import ctypes
import ipaddress
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import numpy as np
import psutil
import pytest

from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.engines.base import EngineError
from ocelot.simulation.following.engines.gazebo import engine as gazebo_engine
from ocelot.simulation.following.engines.gazebo import require, server
from ocelot.simulation.following.engines.gazebo.installation import MEDIA
from ocelot.simulation.following.engines.gazebo.sandbox import SCRIPTS, Sandbox
from tests.support.datasets import make_dataset
from tests.support.gazebo_scenes import film, first_view, planned
from tests.support.waiting import until

pytestmark = pytest.mark.real


def server_process(engine):
    return engine.server.sandbox.processes[0]


def episode_bytes(engine, scenario, scene):
    frames, signals = film(engine, scenario, scene)
    return frames.tobytes(), signals.joint_pos.tobytes(), signals.pan_vel.tobytes()


def test_an_episode_does_not_depend_on_those_before_it(monkeypatch):
    episodes = planned(8, seed=5)
    # Cards that overlap at one distance: only the order of drawing decides which is in front.
    scenario, scene = episodes[0]
    place = tuple(scenario.face_positions()[0, 0] * (1.1, 1.1, 1))
    pile = tuple((card, place) for _, other in episodes for card, _ in other.distractors[:1])
    episodes.append((scenario, replace(scene, distractors=pile)))
    with open_engine("gazebo") as engine:
        forwards = [episode_bytes(engine, *episode) for episode in episodes]
        first = server_process(engine)
        monkeypatch.setattr(gazebo_engine, "SCENES_A_SERVER", len(episodes) + 3)
        backwards = [episode_bytes(engine, *episode) for episode in [*episodes, episodes[-1]][::-1]]
        assert first.poll() is not None, "a fresh server took over part of the way"
        assert [a == b for a, b in zip(forwards, backwards[:0:-1], strict=True)] == [True] * len(episodes)
        assert episode_bytes(engine, *episodes[-1]) == backwards[0] == forwards[-1]


def test_two_runs_at_once_write_what_each_does_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_PARTITION", "shared")

    def files(name, seed):
        dataset = make_dataset(
            tmp_path / f"{name}{seed}", engine="gazebo", frames="raw", episodes=4, seed=seed
        )
        return [path.read_bytes() for path in sorted(dataset.glob("episodes/*.h5"))]

    alone = [files("alone", seed) for seed in (1, 2)]
    with ThreadPoolExecutor() as pool:
        together = list(pool.map(files, ["together"] * 2, (1, 2)))
    assert len(alone[0]) == 4
    assert [a == b for a, b in zip(alone, together, strict=True)] == [True, True]


def test_a_dead_or_frozen_server_is_an_error_and_the_next_load_starts_another(monkeypatch):
    ((scenario, scene),) = planned(1)
    with open_engine("gazebo") as engine:
        expected = first_view(engine, scenario, scene)
        for fault, words in (signal.SIGKILL, "died"), (signal.SIGSTOP, "did not answer within 1 s"):
            process, folder = server_process(engine), engine.server.sandbox.folder
            process.send_signal(fault)
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WSTOPPED | os.WNOWAIT)
            with monkeypatch.context() as patch, pytest.raises(EngineError, match=words):
                patch.setattr(server, "DEADLINE_S", 1)
                engine.step((1.0, 0.0), expected.face_pos)
            assert process.poll() is not None
            assert not folder.exists()
            with pytest.raises(EngineError, match="load one first"):
                engine.step((1.0, 0.0), expected.face_pos)
            assert np.array_equal(first_view(engine, scenario, scene).frame, expected.frame)


@pytest.fixture
def newer_ogre(tmp_path):
    """Preloaded, this is the Ogre that the renderer gets."""
    return str(shutil.copy(require() / "lib/libOgreNextMain.so", tmp_path / "libOgreNextMain.so.2.4.0"))


def test_only_a_known_ogre_is_called_into(newer_ogre):
    script = """
import ctypes, sys, native
native.use_one_ogre_thread()
native.installed("libgz-rendering8-ogre2.so")
print(ctypes.CDLL(native.loaded("libOgreNextMain"))._ZN4Ogre19PlatformInformation18getNumLogicalCoresEv())
if sys.argv[1]:
    native.drop_lamp_grid()  # with no scene, a call into Ogre would crash
"""

    def cores(preloaded):
        command = [require() / "bin/python3", "-c", script, preloaded]
        return int(subprocess.check_output(command, cwd=SCRIPTS, env={"LD_PRELOAD": preloaded}))

    assert (cores(""), cores(newer_ogre)) == (1, os.cpu_count())


def test_an_unknown_ogre_draws_the_same_pixels_without_the_savings(newer_ogre, monkeypatch):
    ((scenario, scene),) = planned(1)

    class WithNewerOgre(Sandbox):
        def __init__(self, prefix):
            super().__init__(prefix)
            self.environment["LD_PRELOAD"] = newer_ogre
            # As for an unknown renderer, so that no saving is left.
            (copy := next(self.folder.rglob("Common/GLSL/Copyback_4xFP32_ps.glsl"))).unlink()
            copy.symlink_to(prefix / MEDIA / copy.relative_to(self.folder / "ogre2/media"))

    def run():
        with open_engine("gazebo") as engine:
            episode = episode_bytes(engine, scenario, scene)
            process = psutil.Process(server_process(engine).pid)
            ogres = {part.path for part in process.memory_maps() if "libOgreNextMain" in part.path}
            return episode, ogres

    expected, _ = run()
    monkeypatch.setattr(gazebo_engine, "Sandbox", WithNewerOgre)
    episode, ogres = run()
    assert ogres == {newer_ogre}
    assert episode == expected


def test_the_window_is_not_started_through_a_function_that_has_changed(tmp_path):
    declared = (require() / "lib/ruby/gz/cmdsim8.rb").read_text()
    (tmp_path / "lib/ruby/gz").mkdir(parents=True)
    (tmp_path / "lib/ruby/gz/cmdsim8.rb").write_text(declared.replace("int runGui(", "int runGui(int, "))
    (tmp_path / "lib/libgz-sim8-gz.so").symlink_to(require() / "lib/libgz-sim8-gz.so")
    start = "import gui, sys; sys.prefix = sys.argv[1]; gui.main()"
    with closing(Sandbox(require())) as sandbox:
        variables = {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": str(SCRIPTS)}
        assert sandbox.launch(["python3", "-c", start, tmp_path], variables=variables).wait(60) == 1
        assert "unknown way" in sandbox.last_words()


def udp_device(process, fd):
    """The device that another process's socket is tied to, through the system call pidfd_getfd."""
    with os.fdopen(os.pidfd_open(process.pid)) as handle:
        borrowed = ctypes.CDLL(None).syscall(438, handle.fileno(), fd, 0)
    with socket.socket(fileno=borrowed) as copy:
        return copy.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16)


def test_the_window_hears_discovery_on_loopback_alone():
    with closing(Sandbox(require())) as sandbox:
        window = sandbox.launch(["python3", SCRIPTS / "gui.py"], variables={"QT_QPA_PLATFORM": "offscreen"})
        process = psutil.Process(window.pid)
        until(lambda: any("libqoffscreen" in part.path for part in process.memory_maps()), "Qt has started")
        assert {udp_device(process, c.fd) for c in process.net_connections("udp")} == {b"lo\0"}


def test_a_server_keeps_to_itself_and_dies_with_its_owner(tmp_path):
    script = (
        "from ocelot.simulation.following.engines import open_engine;"
        "from tests.support.gazebo_scenes import *;"
        "engine = open_engine('gazebo'); first_view(engine, *planned(1)[0]); print('up', flush=True); input()"
    )
    variables = os.environ | {"TMPDIR": str(tmp_path), "GZ_PARTITION": "run7"}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], env=variables, **pipes) as owner:
        assert owner.stdout.readline() == b"up\n"
        family = psutil.Process(owner.pid).children(recursive=True)
        servers = [process for process in family if "python" in process.name()]
        listening = [c.laddr.ip for process in servers for c in process.net_connections("tcp")]
        devices = [udp_device(p, c.fd) for p in servers for c in p.net_connections("udp")]
        partitions = {process.environ()["GZ_PARTITION"] for process in servers}
        assert any(tmp_path.iterdir())
        servers[0].suspend()
        owner.kill()
        assert owner.stderr.read() == b""
    assert listening and set(devices) == {b"lo\0"}
    assert all(ipaddress.ip_address(address).is_loopback for address in listening)
    assert [partition[:5] for partition in partitions] == ["run7-"]

    def gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    until(lambda: all(map(gone, family)), "the servers have gone")
    assert not any(tmp_path.iterdir())


def test_awkward_paths_change_nothing(tmp_path, monkeypatch):
    ((scenario, scene),) = planned(1, "track")
    odd = tmp_path / 'Zoë\'s <b>"x" & y</b> #1 100%'
    odd.mkdir(parents=True)

    def moved(item):
        return replace(item, texture=shutil.copy(item.texture, odd / item.texture.name))

    (face,) = scene.faces
    head = shutil.copy(face.texture.head, odd / face.texture.head.name)
    face = replace(face, texture=replace(face.texture, head=head))
    monkeypatch.setattr(tempfile, "tempdir", str(odd))
    with open_engine("gazebo") as engine:
        frame = first_view(
            engine, scenario, replace(scene, faces=(face,), room=tuple(map(moved, scene.room)))
        ).frame
        assert odd in engine.server.sandbox.folder.parents
    assert np.abs(frame - first_view(open_engine("planar"), scenario, scene).frame.astype(int)).mean() < 2
