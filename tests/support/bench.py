"""A robot on a bench: the PCA9685 stand-in's pulses turn a simulated camera, whose view picamera2's shows."""

import math
import threading
import time
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from ocelot.robot.policies.detector import HaarDetector
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.world.scenario import Finish
from ocelot.simulation.following.world.scenario import Room as Box
from ocelot.simulation.following.world.scene import Card, Light, Scene
from tests.support.devices.Adafruit_PureIO import Chip
from tests.support.photos import drawn
from tests.support.rigs import RIG
from tests.support.waiting import until

DEVICES = Path(__file__).with_name("devices")
BEHIND = (-2.0, 0.0, 1.0)
CENTRES_DEG = 90, 135


def sg90_deg(pulse_us):
    """The data sheet's 500 to 2400 µs for 180°."""
    return (pulse_us - 500) / 1900 * 180


@cache
def _people():
    """A well-lit room, and built-in people whom a whole-frame Haar pass finds, near and far."""
    library = open_library(["builtin"])
    wall, floor, ceiling = (
        Finish(asset=drawn(kind)[0].id, tint=(0.6,) * 3) for kind in ("background", "floor", "ceiling")
    )
    box = Box(wall_distance_m=4, height_m=3, yaw_rad=0, walls=(wall,) * 4, floor=floor, ceiling=ceiling)
    room = Scene(Light((-1.0, 0.0, 0.0), 0.4, 0.6), box.surfaces(library), (), ())
    engine, detector, cards = open_engine("planar", RIG.view.size), HaarDetector(), []
    for face in drawn("face"):
        centre = np.add(face.box[:2], face.box[2:]) / 2
        card = Card(library.path(face.id), tuple(0.002 * np.concatenate([-centre, face.size - centre])))
        views = (
            engine.load(replace(room, faces=(card,)), (0, 0), np.array([[x, 0, 1.0]])).frame for x in (1.2, 2)
        )
        if all(detector.everywhere(view[160:320, 240:400], 30, 12) for view in views):
            cards.append(card)
            if len(cards) == 2:
                return room, cards
    raise AssertionError("Haar finds no two built-in faces")


class Room:
    """People at places that a test chooses, before a camera that it turns."""

    def __init__(self, *face_pos):
        room, cards = _people()
        self.face_pos = np.array(face_pos, float)
        self._engine = open_engine("planar", RIG.view.size)
        self.seen = self._engine.load(
            replace(room, faces=tuple(cards[: len(face_pos)])), (0, 0), self.face_pos
        )

    def step(self, velocity=(0.0, 0.0)):
        self.seen = self._engine.step(velocity, np.array(self.face_pos, float))
        return self.seen.frame

    def error_px(self, person=0):
        seen = self.seen
        return math.dist(RIG.project(seen.face_pos, seen.joint_pos)[person], RIG.view.centre)

    def place_at_pixel(self, u, v, distance_m=1.5):
        ray = np.linalg.solve(RIG.view.intrinsics, [u, v, 1])
        towards = RIG.world_from_camera(self.seen.joint_pos)[:3, :3] @ ray
        self.face_pos = np.array([RIG.position + distance_m * towards / np.linalg.norm(towards)])


def show(folder, view):
    """Put a picture before the stand-in camera."""
    (folder / "view.new").write_bytes(view.tobytes())
    (folder / "view.new").replace(folder / "view")


def joint_pos(chip, channels=(0, 1), gains=(1, 1)):
    """The angles that the pulses have turned the rig to. Other channels or gains are faults in its build."""
    pulses = (chip.last_pulses_us[channel] for channel in channels)
    return tuple(
        gain * math.radians(sg90_deg(pulse) - centre) if pulse else 0.0
        for pulse, centre, gain in zip(pulses, CENTRES_DEG, gains, strict=True)
    )


class Bench:
    """Runs in real time while it is entered. `errors_px` grows by one a frame."""

    def __init__(self, folder):
        self.folder, self.chip, self.room = folder, Chip(folder), Room(BEHIND)
        self.errors_px, self.path, self.poster, self.camera_plugged = [], iter(()), None, True
        self._done, self._thread = threading.Event(), threading.Thread(target=self._run, daemon=True)

    def __enter__(self):
        cv2.setNumThreads(0)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()

    def frames(self, count):
        """The errors of the next frames."""
        start = len(self.errors_px)
        until(lambda: len(self.errors_px) >= start + count, f"{count} frames have passed")
        return self.errors_px[start : start + count]

    def until_centred(self, within_px=15):
        self.frames(2)
        start = len(self.errors_px)
        until(
            lambda: len(self.errors_px) >= start + 8 and max(self.errors_px[-8:]) < within_px,
            lambda: f"the face is centred; it is {self.errors_px[-1]:.0f} px off",
        )

    def _run(self):
        while not self._done.wait(-time.monotonic() % RIG.dt):
            room = self.room
            if (place := next(self.path, None)) is not None:
                room.face_pos = [place]
            # The engine holds the joints to an SG90's top speed.
            view = room.step(tuple(np.subtract(joint_pos(self.chip), room.seen.joint_pos) / RIG.dt))
            if self.camera_plugged:
                show(self.folder, view if self.poster is None else self.poster)
            else:
                (self.folder / "view").unlink(missing_ok=True)
            self.errors_px.append(room.error_px())
