"""Restarting `ocelot serve`."""

import subprocess
import sys

import pytest

from tests.support.serving import serving
from tests.support.terminal import ROOT
from tests.support.waiting import until


def production(api):
    return api.get("deployments/name/collect-dataset/production").json()


@pytest.mark.real
def test_what_was_set_in_the_ui_is_kept_even_when_the_deployments_change(terminal):
    with serving(terminal, terminal.folder) as api:
        address, edited = f"deployments/{production(api)['id']}", {"episodes": 7, "frames": "jpeg", "seed": 3}
        until(lambda: api.patch(address, json={"parameters": edited}).is_success)
        until(lambda: api.post(f"{address}/schedules", json=[{"schedule": {"cron": "0 3 1 1 *"}}]).is_success)
    with serving(terminal, terminal.home) as api:
        deployment = production(api)
    assert deployment["job_variables"]["working_dir"] == str(terminal.home)
    assert (deployment["parameters"], len(deployment["schedules"])) == (edited, 1)


@pytest.mark.real
def test_it_serves_on_a_python_without_waitid_as_on_macos(terminal):
    (terminal.home / "sitecustomize.py").write_text("import os\ndel os.waitid\n")
    terminal.env["PYTHONPATH"] = f"{terminal.home}:{ROOT}"
    with serving(terminal, terminal.folder) as api:
        assert production(api)["parameters"] == {"episodes": 50000, "frames": "jpeg"}


def test_a_busy_database_is_logged_in_one_line_and_any_other_error_in_full(tmp_path):
    """A module of Prefect's name stands in for the server, whose services meet this only by chance."""
    (tmp_path / "prefect.py").write_text(
        "import logging, sqlite3\n"
        "first, second = (sqlite3.connect('db', timeout=0) for _ in range(2))\n"
        "first.execute('BEGIN IMMEDIATE')\n"
        "for statement in 'BEGIN IMMEDIATE', 'nonsense':\n"
        "    try: second.execute(statement)\n"
        "    except sqlite3.Error: logging.getLogger('prefect.server').exception('failed')\n"
    )
    said = subprocess.run(
        [sys.executable, "-m", "ocelot.flows.server.prefect_server"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    ).stderr
    assert said.startswith("failed (the database was busy)\nfailed\nTraceback") and "syntax error" in said
