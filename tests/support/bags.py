"""Small bags. Frame n is noise of brightness 20 n, recorded at n tenths of a second."""

import cv2
import numpy as np
from mcap.writer import Writer as McapWriter
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

STORE = get_typestore(Stores.ROS2_JAZZY)
TOPIC, IMAGE = "/camera/image_raw", "sensor_msgs/msg/Image"
HEADER = STORE.types["std_msgs/msg/Header"](STORE.types["builtin_interfaces/msg/Time"](0, 0), "")
NOISE = np.random.default_rng(0).integers(1, 9, (10, 240, 320, 3), np.uint8)


def raw(n):
    return STORE.types[IMAGE](HEADER, 240, 320, "rgb8", 0, 960, (NOISE[n] + 20 * n).ravel())


def jpeg(n):
    return STORE.types["sensor_msgs/msg/CompressedImage"](HEADER, "jpeg", cv2.imencode(".jpg", NOISE[n])[1])


def record(path, storage="MCAP", mode=None, topics=None):
    """A finished bag, of five frames on the camera's topic unless told otherwise."""
    writer = Writer(path, version=9, storage_plugin=StoragePlugin[storage])
    if mode:
        writer.set_compression(CompressionMode[mode], CompressionFormat.ZSTD)
    with writer:
        for topic, (make, count) in (topics or {TOPIC: (raw, 5)}).items():
            connection = writer.add_connection(topic, kind := make(0).__msgtype__, typestore=STORE)
            for n in range(count):
                writer.write(connection, n * 10**8, STORE.serialize_cdr(make(n), kind))
    return path


def record_mcap(file, frames, **options):
    """One file, from MCAP's own writer. Its first chunk holds five frames."""
    with file.open("wb") as stream:
        writer = McapWriter(stream, **options)
        writer.start("ros2")
        channel = writer.register_channel(TOPIC, "cdr", writer.register_schema(IMAGE, "ros2msg", b""))
        for n in frames:
            writer.add_message(channel, n * 10**8, bytes(STORE.serialize_cdr(raw(n), IMAGE)), 0)
        writer.finish()
    return file


def cut(file, share, tail=b""):
    data = file.read_bytes()
    file.write_bytes(data[: int(len(data) * share)] + tail)
