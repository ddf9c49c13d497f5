import json
from types import SimpleNamespace

import av
import numpy as np
import pytest
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from typer.testing import CliRunner

from ocelot.flows.cli.bag import app
from ocelot.robot.errors import RobotError
from tests.support.bags import HEADER, STORE, TOPIC, raw, record, record_mcap
from tests.support.bench import BEHIND, Room
from tests.support.models import HOMING, HOMING_CHUNK, save_model
from tests.support.outside import outside
from tests.support.rigs import RIG

PLACES = [(1.5, 0.4 - 0.02 * step, 1.1) for step in range(6)] + [BEHIND] * 2


@pytest.fixture(scope="module")
def bag(tmp_path_factory):
    """MCAP with zstd chunks, as the record service writes it."""
    path, store, room = (
        tmp_path_factory.mktemp("bags") / "walk",
        get_typestore(Stores.ROS2_JAZZY),
        Room(BEHIND),
    )
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    with writer:
        connection = writer.add_connection("/camera/image_raw", "sensor_msgs/msg/Image", typestore=store)
        header = store.types["std_msgs/msg/Header"](store.types["builtin_interfaces/msg/Time"](0, 0), "")
        for step, place in enumerate(PLACES):
            room.face_pos = [place]
            image = store.types[connection.msgtype](header, 480, 640, "rgb8", 0, 1920, room.step().ravel())
            writer.write(
                connection, 10**18 + step * 10**9 // 15, store.serialize_cdr(image, connection.msgtype)
            )
    return path


def ocelot_bag(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_it_finds_the_face_where_it_was_and_writes_the_video(bag, tmp_path):
    rows = json.loads(ocelot_bag(bag, "--json", "--video", tmp_path / "out.mp4"))
    boxes = np.array([row["box"] for row in rows[:6]])
    assert boxes[:, :2] + boxes[:, 2:] / 2 == pytest.approx(RIG.project(np.array(PLACES[:6]), (0, 0)), abs=10)
    assert rows[-1] == {"time_s": pytest.approx(7 / 15), "box": None, "velocity": [0, 0]}
    with av.open(str(tmp_path / "out.mp4")) as video:
        pictures = [frame.to_ndarray(format="rgb24") for frame in video.decode()]
    left, top, side, _ = boxes[0]
    assert len(pictures) == 8
    assert pictures[0][top, left + side // 2].tolist() == pytest.approx((0, 255, 0), abs=100)


@pytest.mark.real
def test_yunet_reports_the_face_too(bag):
    detector = "--detector", outside("real/yunet.onnx")
    boxes = np.array([row["box"] for row in json.loads(ocelot_bag(bag, *detector, "--json"))[:6]])
    assert boxes[:, :2] + boxes[:, 2:] / 2 == pytest.approx(RIG.project(np.array(PLACES[:6]), (0, 0)), abs=10)
    assert "a face in 6," in ocelot_bag(bag, "--policy", "yunet", *detector)


def test_it_reads_a_bare_mcap_file_with_the_given_parameters(bag, tmp_path):
    (tmp_path / "wide.yaml").write_text("tracker_node: {ros__parameters: {deadband: 0.4}}")
    summary = ocelot_bag(bag / "walk.mcap", "--params", tmp_path / "wide.yaml")
    assert summary == "8 frames over 0.5 s: a face in 6, a command to move in 0\n"


def test_bad_input_is_named_and_leaves_no_video(bag, tmp_path):
    (tmp_path / "cut.mcap").write_bytes((bag / "walk.mcap").read_bytes()[:5000])
    for arguments, message in [
        ([tmp_path / "nothing"], "does not exist"),
        ([tmp_path / "cut.mcap"], r"holds no frames .*cut.mcap is cut short"),
        ([bag.parent], "cannot read .* no .mcap or .db3 file"),
        ([bag, "--topic", "/image"], "for --topic: /camera/image_raw"),
    ]:
        with pytest.raises(RobotError, match=message):
            ocelot_bag(*arguments, "--video", tmp_path / "out.mp4")
    assert [path.name for path in tmp_path.iterdir()] == ["cut.mcap"]


def joint_state(n):
    names, nothing = ["pan_joint", "tilt_joint"], np.array([])
    return STORE.types["sensor_msgs/msg/JointState"](HEADER, names, np.array([n / 4, 0]), nothing, nothing)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_a_policy_gets_the_recorded_joint_angles_and_its_chunks_are_played(tmp_path, storage):
    path = record(tmp_path / "bag", storage, topics={TOPIC: (raw, 8), "/joint_states": (joint_state, 8)})
    result = CliRunner().invoke(app, [str(path), "--policy", save_model(HOMING_CHUNK, tmp_path), "--json"])
    pans = [row["velocity"][0] for row in json.loads(result.stdout)]
    assert (pans, result.stderr) == ([0, 0, 0, -0.75, -0.375, -0.1875, -1.5, -0.75], "")


@pytest.mark.parametrize(("readings", "without", "last_pan"), [(0, 8, 0), (3, 3, -0.5)])
def test_it_warns_of_frames_with_no_joint_angles(tmp_path, readings, without, last_pan):
    path = record(tmp_path / "bag", topics={TOPIC: (raw, 8), "/joint_states": (joint_state, readings)})
    result = CliRunner().invoke(app, [str(path), "--policy", save_model(HOMING, tmp_path), "--json"])
    assert f"has none on /joint_states for {without} of its 8 frames" in result.stderr
    assert json.loads(result.stdout)[-1]["velocity"] == [last_pan, 0]


def test_a_gap_in_the_bag_ends_the_chunk(tmp_path, monkeypatch):
    chunk = SimpleNamespace(reset=lambda _: None, act=lambda _: [(0.1, 0), (0.2, 0), (0.3, 0)])
    monkeypatch.setattr("ocelot.robot.policies.pilot.load_policy", lambda *_: chunk)
    rows = json.loads(ocelot_bag(record_mcap(tmp_path / "gap.mcap", [0, 1, 5, 6]), "--json"))
    assert [row["velocity"][0] for row in rows] == [0.1, 0.2, 0.1, 0.2]
