"""What the robot's containers are built from, and how they start a command. None of this needs Docker."""

import os
import re
import subprocess
import sys
from contextlib import closing

import pytest

from ocelot.robot.network.stop_sockets import RELEASE, STOP, ServiceSocket
from tests.support.ros import ROOT
from tests.support.waiting import until


@pytest.mark.parametrize(
    ("typed", "run"),
    [
        ("topic list", "topic list --no-daemon"),
        ("param set /servo_node pan.direction -1", "param set --no-daemon /servo_node pan.direction -1"),
        ("topic hz /cmd_vel", "topic hz /cmd_vel"),
        ("service call /emergency_stop", "service call /emergency_stop"),
        ("bag info bags/walk", "bag info bags/walk"),
        ("--help", "--help"),
    ],
)
def test_ros2_gets_no_daemon_where_its_verb_accepts_that(tmp_path, typed, run):
    (tmp_path / "ros2").write_text('#!/bin/sh\necho "$@"')
    (tmp_path / "ros2").chmod(0o755)
    command = [sys.executable, "-m", "ocelot.robot.network.launch", "ros2", *typed.split()]
    assert subprocess.check_output(command, env=os.environ | {"PATH": str(tmp_path)}, text=True) == f"{run}\n"


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Start a command as a container does. `ros2` only says that it ran."""
    (tmp_path / "ros2").write_text("#!/bin/sh\necho ros2 ran")
    (tmp_path / "ros2").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("ROBOT_STATE", str(tmp_path))
    monkeypatch.setenv("ROS_DOMAIN_ID", "7")

    def launch(typed, **variables):
        command = [sys.executable, "-m", "ocelot.robot.network.launch", *typed.split()]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=os.environ | variables, text=True, **pipes)

    return launch


@pytest.mark.parametrize(
    ("typed", "domain", "success", "printed", "status"),
    [
        ("/emergency_stop std_srvs/srv/Trigger", "7", True, "success=True: a reason", 0),
        ("emergency_stop std_srvs/srv/Trigger {}", "7", False, "success=False: a reason", 1),
        ("/emergency_stop std_srvs/srv/Trigger", "8", True, "ros2 ran", 0),
        ("/other/emergency_stop std_srvs/srv/Trigger", "7", True, "ros2 ran", 0),
        ("/emergency_release std_srvs/srv/Trigger", "7", True, "ros2 ran", 0),
    ],
)
def test_the_stop_takes_the_servo_nodes_socket_if_it_has_one(launch, typed, domain, success, printed, status):
    ServiceSocket(RELEASE, lambda: (True, "released")).close()  # as a killed node leaves it
    with closing(ServiceSocket(STOP, lambda: (success, "a reason"))) as node:
        caller = launch(f"ros2 service call {typed}", ROS_DOMAIN_ID=domain)
        until(lambda: node.answer_caller() or caller.poll() is not None, "the command ends")
    assert (caller.communicate()[0], caller.returncode) == (f"{printed}\n", status)


@pytest.mark.parametrize(("running", "other"), [("lan", "loopback"), ("loopback", "lan")])
def test_a_command_is_warned_only_while_nodes_run_on_the_other_network(launch, running, other):
    def warning(network):
        return launch("ros2 topic list", ROS_NETWORK=network, ROBOT_ISOLATED="1").communicate()[1]

    node = launch("cat", ROS_NETWORK=running, ROBOT_ISOLATED="1")
    print("started", file=node.stdin, flush=True)
    assert node.stdout.readline() == "started\n"
    assert warning(running) == ""
    assert f"ROS_NETWORK={running};" in warning(other)
    node.kill()
    node.communicate()
    assert warning(other) == ""


@pytest.mark.parametrize("name", ["robot", "robot-picamera"])
def test_every_apt_install_follows_an_upgrade(name):
    steps = re.findall(r"apt-get (?:dist-)?(\w+)", (ROOT / f"infra/{name}.Dockerfile").read_text())
    assert steps == ["update", "upgrade", "install"] * steps.count("install") != []
