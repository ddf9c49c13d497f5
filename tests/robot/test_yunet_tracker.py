"""The tracker on the real model, in the simulator and through the ROS nodes."""

import numpy as np
import pytest

from ocelot.robot.config.parameters import TrackerSettings
from ocelot.robot.config.rig_settings import load_rig
from ocelot.robot.policies.pilot import Pilot
from ocelot.robot.policies.policy import load_policy
from tests.support.bench import BEHIND, Bench, Room
from tests.support.outside import outside
from tests.support.photos import room, with_person
from tests.support.rigs import RIG
from tests.support.ros import running_nodes

pytestmark = pytest.mark.real
LEFT, RIGHT = (1.8, 0.45, 1.1), (1.2, -0.3, 1.0)


@pytest.fixture
def model():
    return str(outside("real/yunet.onnx"))


def drive(scene, pilot, frames):
    view = scene.seen.frame
    for _ in range(frames):
        view = scene.step(pilot.steer(view))


def test_each_new_command_takes_a_new_pick(model):
    scene, pilot = Room(LEFT, RIGHT), Pilot(TrackerSettings(policy="yunet", detector=model), RIG)
    for cue, person in ("leftmost", 0), ("closest", 1), ("left", 0), ("rightmost", 1):
        pilot.configure(pilot.settings.changed({"command": f"follow the {cue} person"}))
        drive(scene, pilot, 25)
        assert scene.error_px(person) < 15, cue


def test_it_stands_still_alone_and_waits_for_its_person_beside_a_newcomer(model):
    scene, pilot = Room(BEHIND, BEHIND), Pilot(TrackerSettings(policy="yunet", detector=model), RIG)
    drive(scene, pilot, 3)
    assert tuple(scene.seen.joint_pos) == (0, 0)
    for places, frames in (
        ((LEFT, BEHIND), 25),
        ((LEFT, RIGHT), 10),
        ((BEHIND, RIGHT), 10),
        ((LEFT, RIGHT), 10),
    ):
        scene.face_pos = places
        drive(scene, pilot, frames)
        assert RIG.project(np.array([LEFT]), scene.seen.joint_pos)[0] == pytest.approx(
            RIG.view.centre, abs=15
        )
        assert bool(pilot.face) == (places[0] == LEFT)


@pytest.mark.parametrize("size", [(320, 240), (1920, 1080), (480, 640), (642, 362)])
def test_the_face_is_placed_in_the_pixels_of_any_rig(model, tmp_path, size):
    (tmp_path / "rig.yaml").write_text(f"rig: {{camera: {{size: {list(size)}}}}}")
    tracker = load_policy(f"yunet:{model}", load_rig(tmp_path / "rig.yaml"))
    centre, face_px = (size[0] // 4, size[1] // 3), size[0] // 14
    view = np.array(with_person(room(size=size).convert("RGB"), 0, face_px, centre))
    for _ in "searched", "tracked":
        pan, tilt = tracker.act(view)
        assert pan > 0 > tilt
        assert (tracker.face.u, tracker.face.v) == pytest.approx(centre, abs=face_px / 6)


def test_the_node_follows_the_commanded_person_and_reports_their_face(model, tmp_path):
    with Bench(tmp_path) as bench, running_nodes(tmp_path) as nodes:
        bench.room = Room(LEFT, RIGHT)
        for module in "hardware.picamera", "nodes.camera", "nodes.servo":
            nodes.start(f"ocelot.robot.{module}")
        nodes.start(
            "ocelot.robot.nodes.tracker", policy="yunet", detector=model, command="left", max_frame_age=5
        )
        bench.until_centred()
        left, top, width, height = nodes.probe.next("/tracking/face_roi")[0]
        assert (left + width / 2, top + height / 2) == pytest.approx(RIG.view.centre, abs=20)
        assert "No such file" in nodes.probe("set", "tracker_node", "detector", "missing.onnx")
