#!/usr/bin/env python3
"""Stands in for web_video_server, on real rclpy. Any GET gets the camera's raw frames, without end."""

import queue
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import rclpy
from sensor_msgs.msg import Image

frames = queue.Queue(1)


def on_image(image):
    with suppress(queue.Full):
        frames.put_nowait(image.data.tobytes())


class Stream(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        with suppress(ConnectionError):
            while True:
                self.wfile.write(frames.get())


rclpy.init()
node = rclpy.create_node("web_video_server")
address = node.declare_parameter("address", "0.0.0.0").value, node.declare_parameter("port", 8080).value
node.create_subscription(Image, "/camera/image_raw", on_image, 1)
threading.Thread(target=ThreadingHTTPServer(address, Stream).serve_forever, daemon=True).start()
rclpy.spin(node)
