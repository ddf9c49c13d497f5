"""How YuNet's file is named, fetched and refused. The hub is a server on loopback."""

import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from ocelot.flows.cli.bag import app
from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.policies.policy import load_policy, model_file, names_code
from ocelot_data.errors import InputError
from tests.support.rigs import RIG


@contextmanager
def hub(status):
    """Yields its address, and a list of each request's path and headers."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append((self.path, self.headers))
            self.send_response(status)
            for header in ("Content-Length", "7"), ("ETag", '"abc"'), ("X-Repo-Commit", "1" * 40):
                self.send_header(*header)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"weights")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", asked
        finally:
            server.shutdown()


def fetch(home, endpoint, **variables):
    """In a process of its own, as the client reads its settings on import."""
    own = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("HF_", "DO_NOT_", "OCELOT_YUNET"))
    }
    return subprocess.run(
        [sys.executable, "-m", "ocelot.robot.policies.yunet_model"],
        env=own | {"HF_HOME": str(home), "HF_ENDPOINT": endpoint, "no_proxy": "127.0.0.1"} | variables,
        capture_output=True,
        text=True,
    )


def test_it_is_downloaded_once_with_no_token_or_telemetry(tmp_path):
    with hub(200) as (address, asked):
        first = fetch(tmp_path, address, HF_TOKEN="made-up")
        assert Path(first.stdout.strip()).read_bytes() == b"weights", first.stderr
        # The user agent's three parts name the caller, the client and Python.
        path = "/opencv/face_detection_yunet/resolve/main/face_detection_yunet_2023mar.onnx"
        sent = {(url, headers["Authorization"], headers["User-Agent"].count(";")) for url, headers in asked}
        assert sent == {(path, None, 2)}
        asked.clear()
        assert fetch(tmp_path, address).stdout == first.stdout
        assert fetch(tmp_path, address, HF_HUB_OFFLINE="1").stdout == first.stdout
        assert not asked


@pytest.mark.parametrize(("variables", "cause"), [({}, "403"), ({"HF_HUB_OFFLINE": "1"}, "offline")])
def test_a_failed_download_says_why_and_what_to_do(tmp_path, variables, cause):
    with hub(403) as (address, _):
        done = fetch(tmp_path, address, **variables)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2
    assert cause in line and "--detector FILE.onnx" in line and "fetch-yunet" in line


@pytest.mark.parametrize(
    ("spec", "file", "code"),
    [
        ("haar", None, False),
        ("oracle", None, False),
        ("mine:Policy", None, True),
        ("a/policy.onnx", Path("a/policy.onnx"), False),
        ("yunet.onnx", Path("yunet.onnx"), False),
        ("YuNet:a:b/Y.onnx", Path("a:b/Y.onnx"), False),
        ("yunet:~/weights", Path.home() / "weights", False),
    ],
)
def test_a_spec_says_which_file_it_reads(spec, file, code):
    assert (model_file(spec), names_code(spec)) == (file, code)


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such"), (b"", "not a YuNet"), (b"<p>", "not a YuNet")]
)
def test_a_bad_file_is_refused_and_the_robot_keeps_its_policy(tmp_path, content, cause):
    file, pilot = tmp_path / "y.onnx", Pilot(TrackerSettings(), RIG)
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(RobotError, match=cause):
        pilot.configure(pilot.settings.changed({"policy": "YuNet", "detector": str(file)}))
    assert pilot.settings.policy == "haar"


def test_the_environment_may_name_the_file_that_plain_yunet_reads(monkeypatch):
    monkeypatch.setenv("OCELOT_YUNET", "mine.onnx")
    assert [model_file(spec) for spec in ("yunet", "yunet:b.onnx")] == [Path("mine.onnx"), Path("b.onnx")]


def test_a_detector_that_is_no_model_or_has_no_use_is_refused():
    with pytest.raises(RobotError, match="is empty"):
        load_policy("yunet:")
    with pytest.raises(RobotError, match="detector is 'haar'"):
        TrackerSettings().changed({"detector": "haar"})
    with pytest.raises(InputError, match="is for --policy yunet"):
        CliRunner().invoke(app, ["bag", "--policy", "haar", "--detector", "y.onnx"], catch_exceptions=False)
