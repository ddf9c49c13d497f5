"""Several writers in one shard, as when Dask replaces a host that is cut off but still working."""

import hashlib
import os

import pytest

from ocelot.simulation.settings import validated
from ocelot.simulation.worker.collection import fill_shard
from ocelot_data.dataset.shard import Shard


@pytest.fixture
def shard(tmp_path):
    list(fill_shard(validated({"episodes": 1, "seconds": 0.2, "frames": "jpeg"}), tmp_path / "shard"))
    return Shard(tmp_path / "shard")


def write_again(shard, entry, content):
    """As another host does, with a journal of its own."""
    row = entry._replace(sha256=hashlib.sha256(content).hexdigest(), bytes=len(content))
    Shard(shard.folder).add(row, memoryview(content))
    return row


def test_an_episode_made_twice_gets_the_row_of_the_file_that_stayed(shard):
    (first_journal,) = (shard.folder / "journals").iterdir()
    second = write_again(shard, shard.entries()[0], b"rounded by another processor")
    # The first host goes on to other episodes, so its journal is the one written last.
    later = first_journal.stat().st_mtime + 100
    os.utime(first_journal, (later, later))
    assert shard.entries() == [second]


def test_a_sealed_shard_has_no_drafts_and_takes_no_episode_until_it_is_resumed(shard):
    (entry,) = shard.entries()
    (shard.folder / "drafts/of-a-killed-host.partial").touch()
    shard.seal()
    with pytest.raises(FileNotFoundError):
        write_again(shard, entry, b"too late")
    assert shard.entries() == [entry] and not list(shard.folder.rglob("*.partial"))
    shard.begin(shard.plan())
    assert [write_again(shard, entry, b"in time")] == shard.entries()


def test_a_late_writer_does_not_bring_a_merged_shard_back(shard):
    (entry,) = shard.entries()
    shard.discard([entry])
    with pytest.raises(FileNotFoundError):
        write_again(shard, entry, b"too late")
    assert not shard.folder.exists()
