import os
import sqlite3
from contextlib import closing
from importlib.metadata import version

import httpx
import pytest

from ocelot.flows.server.temporary_server import temporary_server
from tests.support.waiting import until

pytestmark = pytest.mark.real


def flows_after_adding(name):
    with temporary_server() as address, httpx.Client(base_url=address, timeout=120) as api:
        # A busy SQLite is a 503, which Prefect's own client also answers by asking again.
        until(lambda: api.post("flows/", json={"name": name}).is_success)
        return [flow["name"] for flow in api.post("flows/filter").json()]


def test_each_server_starts_blank_from_one_kept_database(tmp_path, monkeypatch):
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path))
    assert flows_after_adding("first") == ["first"]
    (kept,) = tmp_path.iterdir()
    made = kept.stat().st_ino, kept.stat().st_mtime_ns
    assert flows_after_adding("second") == ["second"]
    assert (kept.stat().st_ino, kept.stat().st_mtime_ns) == made


def test_it_starts_where_nothing_can_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path / "file"))
    assert flows_after_adding("only") == ["only"]


@pytest.mark.parametrize("kept_bytes", [0, 100_000])
def test_a_kept_database_that_was_cut_is_made_again(tmp_path, monkeypatch, kept_bytes):
    monkeypatch.setenv("OCELOT_CACHE", str(tmp_path))
    name = f"prefect-{version('prefect')}.db"
    with closing(sqlite3.connect(tmp_path / name)) as database:
        database.executescript("CREATE TABLE filler (a); INSERT INTO filler VALUES (zeroblob(500000))")
    os.truncate(tmp_path / name, kept_bytes)
    with temporary_server() as address:
        assert httpx.post(f"{address}/flows/filter", timeout=120).json() == []
    assert (tmp_path / name).stat().st_size > 100_000
