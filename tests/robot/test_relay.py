"""The stream's relay, as two processes in front of a small HTTP server. None of this needs Docker or ROS."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from http.client import HTTPConnection, HTTPException

import psutil
import pytest

from tests.support.ros import ROOT
from tests.support.waiting import until

PICTURE = bytes(range(251)) * 100_000  # more than all the sockets' buffers hold


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*arguments, **options):
        command = [sys.executable, "-m", "ocelot.robot.network.relay", *map(str, arguments)]
        environment = os.environ | {"ROBOT_STATE": str(tmp_path)}
        started.append(subprocess.Popen(command, cwd=ROOT, env=environment, **options))
        return started[-1]

    yield start
    for process in started:
        process.terminate()
        process.wait(60)


@pytest.fixture
def halves(start, tmp_path):
    """The viewers' port, and a function that starts each half."""
    (tmp_path / "picture").write_bytes(PICTURE)
    outer, inner = free_port(), free_port()
    server = sys.executable, "-m", "http.server", "--bind=127.0.0.1", f"--directory={tmp_path}", inner
    return outer, lambda: start("outside", "127.0.0.1", outer), lambda: start("inside", inner, *server)


def open_picture(port):
    with suppress(ConnectionError, HTTPException):
        connection = HTTPConnection("127.0.0.1", port, timeout=60)
        connection.request("GET", "/picture")
        return connection.getresponse()


def test_either_half_may_start_first_and_restart(halves):
    port, start_outside, start_inside = halves
    outside, inside = start_outside(), start_inside()
    assert until(lambda: open_picture(port)).read() == PICTURE
    for process, restart in (inside, start_inside), (outside, start_outside):
        process.terminate()
        process.wait(60)
        assert open_picture(port) is None
        restart()
        assert until(lambda: open_picture(port)).read() == PICTURE


def test_a_stalled_viewer_blocks_no_other_and_leaves_nothing_open(halves):
    port, start_outside, start_inside = halves
    relays = [psutil.Process(process.pid) for process in (start_outside(), start_inside())]
    stalled = until(lambda: open_picture(port))
    assert open_picture(port).read() == PICTURE
    stalled.close()
    until(
        lambda: [len(each.net_connections("all")) for each in relays] == [1, 1], "only the listeners are left"
    )


def test_the_inside_half_and_its_server_end_together(start, halves):
    assert start("inside", free_port(), "sh", "-c", "exit 3").wait(60) == 3
    assert start("inside", free_port(), "sh", "-c", "kill -9 $$").wait(60) == 128 + signal.SIGKILL
    port, start_outside, start_inside = halves
    start_outside()
    inside = start_inside()
    until(lambda: open_picture(port))
    (server,) = psutil.Process(inside.pid).children()
    inside.terminate()
    assert inside.wait(60) == 0
    assert not server.is_running()


def test_a_port_in_use_is_one_line(start):
    with socket.create_server(("127.0.0.1", 0)) as other:
        relay = start("outside", *other.getsockname(), stderr=subprocess.PIPE, text=True)
        (line,) = relay.communicate(timeout=60)[1].splitlines()
    assert relay.returncode == 1
    assert "cannot listen on 127.0.0.1" in line
