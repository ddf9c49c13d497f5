import httpx
import pytest

from flows.temporary_server import temporary_server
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
