"""Drawn footage, in which a face is a red square, with a detector and policies to match."""

import json
import math
import os
from fractions import Fraction

import av
import cv2
import numpy as np
from PIL import Image

from ocelot.robot.policies.yunet import FoundFace
from ocelot.simulation.following.footage.importer.importing import add_footage

FOCAL_PX = 320 / math.tan(math.radians(31.1))
"""Of the default camera, which sees 62.2° across 640 pixels."""
WALL, RED, DULL_RED = (90, 120, 150), (255, 0, 0), (180, 0, 0)


def square(x, y, side=60):
    return [x - side // 2, y - side // 2, x + side // 2, y + side // 2]


def drawn(boxes, size=(640, 480), colour=RED):
    picture = np.full((size[1], size[0], 3), WALL, np.uint8)
    for x0, y0, x1, y1 in boxes:
        picture[y0:y1, x0:x1] = colour
    return picture


def red_boxes(rgb):
    """From the left."""
    red = (rgb[..., 0] > 135) & (rgb[..., 1] < 70)
    _, _, figures, _ = cv2.connectedComponentsWithStats(red.astype(np.uint8))
    return sorted([x, y, x + w, y + h] for x, y, w, h, area in figures[1:].tolist() if area > 9)


def save_stills(folder, stills, size=(640, 480)):
    """`stills` gives each file's boxes, which faces.json then lists."""
    folder.mkdir(exist_ok=True)
    for name, boxes in stills.items():
        Image.fromarray(drawn(boxes, size)).save(folder / name)
    (folder / "faces.json").write_text(json.dumps([{"file": n, "faces": b} for n, b in stills.items()]))
    return folder


def still_library(scratch, stills, size=(640, 480)):
    add_footage(save_stills(scratch / "pictures", stills, size), scratch / "library")
    return scratch / "library"


def save_video(path, pictures, times_ms=None, rotation_deg=0, codec="libx264", transfer=1):
    """At 10 frames a second, unless each frame's time is given."""
    with av.open(str(path), "w") as video:
        options = {"preset": "ultrafast", "crf": "12"}
        if codec == "libx265":
            options["x265-params"] = "log-level=none:lossless=1"
        stream = video.add_stream(codec, 10, options, time_base=Fraction(1, 1000))
        stream.codec_context.height, stream.codec_context.width = pictures[0].shape[:2]
        stream.codec_context.color_trc = transfer
        stream.set_display_rotation(rotation_deg)
        for number, picture in enumerate(pictures):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = times_ms[number] if times_ms else 100 * number, Fraction(1, 1000)
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return path


class RedFinder:
    """Stands in for YuNet. It is unsure of a dull square."""

    def __init__(self, model):
        pass

    def find(self, rgb, min_score):
        return [
            FoundFace((x0, y0, x1, y1), 0.9 if rgb[(y0 + y1) // 2, (x0 + x1) // 2, 0] > 220 else 0.6, ())
            for x0, y0, x1, y1 in red_boxes(rgb)
        ]


class RedFollower:
    """Follows the leftmost square, or the rightmost if the command says so."""

    view_size = 160, 120

    def reset(self, command):
        print("a policy may print")
        self._which = -1 if "right" in command else 0

    def act(self, view):
        if not (boxes := red_boxes(view)):
            return 0.0, 0.0
        x0, y0, x1, y1 = boxes[self._which]
        return 4 * (160 - x0 - x1) * 2 / FOCAL_PX, 4 * (y0 + y1 - 120) * 2 / FOCAL_PX


class Panning:
    """Turns left at a steady rate, and keeps what it is given."""

    def __init__(self, deg_s=0.0):
        self._rate, self.commands, self.views = math.radians(deg_s), [], []

    def reset(self, command):
        self.commands.append(command)
        self.views.append([])

    def act(self, view):
        self.views[-1].append(view)
        return self._rate, 0.0


class Failing(Panning):
    def act(self, view):
        raise KeyError("no such layer")


class Crashing(Panning):
    def act(self, view):
        os._exit(9)


def room(seed, size=(320, 240)):
    """Blotches of blue and green, in which nothing looks like a red square."""
    blotches = np.random.default_rng(seed).integers((20, 90, 60), (100, 255, 255), (12, 16, 3), np.uint8)
    return cv2.resize(blotches, size, interpolation=cv2.INTER_CUBIC)


def peopled(picture, boxes, colour=RED):
    """With a darker mouth in each square, so that a face has some contrast."""
    picture = picture.copy()
    for x0, y0, x1, y1 in boxes:
        picture[y0:y1, x0:x1] = colour
        picture[(y0 + 2 * y1) // 3 : y1, x0:x1] = np.multiply(colour, 0.65)
    return picture
