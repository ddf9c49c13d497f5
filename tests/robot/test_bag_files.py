"""Bags as recorders leave them."""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import islice

import numpy as np
import pytest
from mcap.writer import CompressionType
from rosbags import rosbag1
from rosbags.typesys import Stores, get_typestore
from typer.testing import CliRunner

from ocelot.flows.cli.bag import app
from ocelot.robot.config.parameters import CameraSettings
from ocelot.robot.errors import RobotError
from ocelot.robot.hardware import sources
from tests.support.bags import HEADER, IMAGE, STORE, TOPIC, cut, jpeg, raw, record, record_mcap
from tests.support.rigs import RIG


def read(*arguments):
    """The numbers of the frames that `ocelot bag` reads, and its warning."""
    result = CliRunner().invoke(app, [*map(str, arguments), "--json"], catch_exceptions=False)
    return [round(row["time_s"] * 10) for row in json.loads(result.stdout)], result.stderr


def frames(count):
    return list(range(count))


@pytest.mark.parametrize("topic", [TOPIC, f"{TOPIC}/compressed", "camera/image_raw"])
@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_compressed_topic_is_read_by_either_name(tmp_path, storage, topic):
    bag = record(tmp_path / "bag", storage, topics={TOPIC: (raw, 0), f"{TOPIC}/compressed": (jpeg, 3)})
    assert read(bag, "--topic", topic) == (frames(3), "")


def test_the_raw_topic_is_preferred_and_a_wrong_name_lists_both(tmp_path):
    bag = record(tmp_path / "bag", topics={f"{TOPIC}/compressed": (jpeg, 3), TOPIC: (raw, 2)})
    assert read(bag) == (frames(2), "")
    with pytest.raises(RobotError, match=f"--topic: {TOPIC}, {TOPIC}/compressed$"):
        read(bag, "--topic", "/image")


@pytest.mark.parametrize("metadata", ["whole", "missing", "empty", "half", "no storage id"])
@pytest.mark.parametrize(
    ("storage", "mode"), [("MCAP", "STORAGE"), ("MCAP", "MESSAGE"), ("SQLITE3", None), ("SQLITE3", "FILE")]
)
def test_a_bag_is_read_whatever_became_of_its_metadata(tmp_path, storage, mode, metadata):
    file = record(tmp_path / "bag", storage, mode) / "metadata.yaml"
    text = file.read_text()
    file.unlink()
    texts = {
        "whole": text,
        "empty": "",
        "half": text[: len(text) // 2],
        "no storage id": text.replace(f"identifier: {storage.lower()}", "identifier: ''"),
    }
    if metadata in texts:
        file.write_text(texts[metadata])
    assert read(file.parent) == (frames(5), "")


@pytest.mark.parametrize("tail", [b"", bytes(3_000_000)], ids=["cut", "zeros"])
@pytest.mark.parametrize(("share", "whole"), [(0.38, 3), (0.78, 7), (0.99999, 10)])
@pytest.mark.parametrize("chunks", ["ZSTD", "LZ4", "NONE", None])
def test_an_mcap_file_cut_short_gives_its_whole_frames_and_says_so(tmp_path, chunks, share, whole, tail):
    options = {"compression": CompressionType[chunks]} if chunks else {"use_chunking": False}
    cut(file := record_mcap(tmp_path / "run_0.mcap", range(10), **options), share, tail)
    assert read(tmp_path) == (
        frames(whole),
        f"warning: {file} is cut short; read the {whole} whole frames that remain\n",
    )


def test_a_hole_ends_an_unfinished_file_but_is_refused_in_a_finished_one(tmp_path):
    file = record_mcap(tmp_path / "run.mcap", range(10), compression=CompressionType.NONE)
    with file.open("r+b") as stream:
        stream.seek(file.stat().st_size * 3 // 4)
        stream.write(bytes(4096))
    with pytest.raises(RobotError, match=r"cannot read .*run\.mcap \(crc"):
        read(file)
    cut(file, 0.99999)
    assert read(file)[0] == frames(5)


def test_a_split_bag_is_read_in_order_up_to_its_empty_last_file(tmp_path):
    for n, part in enumerate([0, 1, 2, 10]):
        record_mcap(tmp_path / f"rosbag2_2027_01_02-10_00_00_{part}.mcap", [n])
    (tmp_path / "rosbag2_2027_01_02-10_00_00_10.mcap.zstd").touch()
    (tmp_path / "rosbag2_2027_01_02-10_00_00_11.mcap").touch()
    (tmp_path / "._rosbag2_2027_01_02-10_00_00_0.mcap").write_text("a Mac's sidecar")
    numbers, warning = read(tmp_path)
    assert numbers == frames(4) and "_11.mcap is cut short" in warning


def test_the_metadata_tells_a_bags_files_from_others_and_names_a_missing_one(tmp_path):
    bag = record(tmp_path / "bag")
    record_mcap(bag / "recovered.mcap", range(2))
    metadata = bag / "metadata.yaml"
    metadata.write_text(metadata.read_text().replace("  - bag.mcap\n", "  - bag.mcap\n  - bag_1.mcap\n"))
    numbers, warning = read(bag)
    assert numbers == frames(5) and "bag_1.mcap is missing" in warning
    metadata.unlink()
    with pytest.raises(RobotError, match="files of several bags"):
        read(bag)


def test_a_database_cut_short_gives_its_whole_frames(tmp_path):
    bag = record(tmp_path / "bag", "SQLITE3", topics={TOPIC: (raw, 10)}).rename(tmp_path / "bag #1?")
    (bag / "metadata.yaml").unlink()
    cut(bag / "bag.db3", 0.78)
    (bag / "bag_1.db3").write_bytes(bytes(4096))
    numbers, warning = read(bag)
    # A frame may lie before the cut while the page that lists it lies after.
    assert numbers in (frames(6), frames(7)) and warning.count("is cut short") == 2


def test_frames_still_in_a_databases_write_ahead_log_are_read_and_the_bag_is_left_alone(tmp_path):
    with closing(sqlite3.connect(record(tmp_path / "live", "SQLITE3") / "live.db3")) as database:
        database.execute("PRAGMA journal_mode = WAL")
        row = 5 * 10**8, bytes(STORE.serialize_cdr(raw(5), IMAGE))
        with database:
            database.execute("INSERT INTO messages (topic_id, timestamp, data) VALUES (1, ?, ?)", row)
        bag = shutil.copytree(tmp_path / "live", tmp_path / "bag", ignore=shutil.ignore_patterns("*.yaml"))
    before = {file: file.read_bytes() for file in bag.iterdir()}
    assert read(bag) == (frames(6), "")
    assert {file: file.read_bytes() for file in bag.iterdir()} == before


def test_a_ros_1_bag_is_read(tmp_path):
    store = get_typestore(Stores.ROS1_NOETIC)
    image = raw(0)
    image.header = store.types["std_msgs/msg/Header"](0, HEADER.stamp, "")
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        connection = writer.add_connection(TOPIC, IMAGE, typestore=store)
        writer.write(connection, 1, store.serialize_ros1(image, IMAGE))
    assert read(tmp_path / "old.bag") == (frames(1), "")


@pytest.mark.parametrize("name", ["notes.mcap", "notes.db3", "notes.mcap.zstd", "notes.txt"])
def test_a_file_that_is_no_bag_is_named(tmp_path, name):
    (tmp_path / name).write_text("These are my notes. " * 100)
    with pytest.raises(RobotError, match=f"^cannot read .*{name} .*$"):
        read(tmp_path / name)


def test_a_bag_cut_short_loops_as_the_camera_at_its_recorded_pace(tmp_path, monkeypatch):
    cut(record_mcap(tmp_path / "run_0.mcap", range(10)), 0.38)
    monkeypatch.setattr("time.monotonic", lambda: 0.0)
    monkeypatch.setattr("time.sleep", (due := []).append)
    with pytest.warns(UserWarning, match="cut short"):
        shown = list(islice(sources.views(CameraSettings().changed({"source": str(tmp_path)}), RIG), 5))
    assert [int(view.mean() // 20) for view in shown] == [0, 1, 2, 0, 1]
    assert np.diff(due) == pytest.approx([0.1, 0.1, 1 / 15, 0.1])
