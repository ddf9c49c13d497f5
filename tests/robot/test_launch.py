"""What the robot's containers are built from, and how they start a command. None of this needs Docker."""

import os
import re
import subprocess
import sys

import pytest

from tests.support.ros import ROOT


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
    command = [sys.executable, "-m", "robot.network", "ros2", *typed.split()]
    assert subprocess.check_output(command, env=os.environ | {"PATH": str(tmp_path)}, text=True) == f"{run}\n"


@pytest.mark.parametrize("name", ["robot", "robot-picamera"])
def test_every_apt_install_follows_an_upgrade(name):
    steps = re.findall(r"apt-get (?:dist-)?(\w+)", (ROOT / f"infra/{name}.Dockerfile").read_text())
    assert steps == ["update", "upgrade", "install"] * steps.count("install") != []
