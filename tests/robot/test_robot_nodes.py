"""The nodes on real rclpy, a process each, between the stand-in camera and the stand-in PCA9685."""

import ipaddress
import math
import signal

import numpy as np
import onnx
import psutil
import pytest

from tests.support.bench import BEHIND, Bench, joint_pos
from tests.support.devices.Adafruit_PureIO import Chip
from tests.support.models import HOMING_CHUNK, save_model
from tests.support.rigs import RIG
from tests.support.ros import running_nodes
from tests.support.waiting import until

pytestmark = pytest.mark.real
CAMERA, TRACKER, SERVO, VISUALIZER = (
    f"ocelot.robot.nodes.{name}" for name in ("camera", "tracker", "servo", "visualizer")
)
PATIENT = {"max_frame_age": 5}  # a busy machine must not count as a slow policy

# Pans left at the command's first byte over 100, and gives NaN for an empty command.
SPELLER = """
<ir_version: 8, opset_import: ["": 17]>
speller (uint8[1,224,224,3] frame, uint8[1,128] command) => (float[1,2] action)
<int64[2] first = {0, 0}, float[1,2] scale = {0.01, 0}> {
    numbers = Cast<to = 1>(command)
    letters = Gather<axis = 1>(numbers, first)
    unless_empty = Div(letters, letters)
    scaled = Mul(letters, scale)
    action = Mul(scaled, unless_empty)
}"""


def rests(nodes, chip):
    """Whether the pulses stay the same for half a second of the node's own steps."""
    before = chip.pulse_us(0), chip.pulse_us(1)
    nodes.probe.next("/joint_states", 15)
    return before == (chip.pulse_us(0), chip.pulse_us(1))


@pytest.fixture(scope="class")
def robot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("robot")
    with Bench(folder) as bench, running_nodes(folder) as nodes:
        for module in "ocelot.robot.hardware.picamera", CAMERA, SERVO:
            nodes.start(module)
        nodes.start(TRACKER, **PATIENT)
        yield bench, nodes


class TestWholeRobot:
    @pytest.fixture
    def centred(self, robot):
        bench, _ = robot
        bench.room.place_at_pixel(380, 240)
        bench.until_centred()
        return robot

    @pytest.mark.parametrize(("u", "v"), [(60, 60), (580, 420), (580, 60), (60, 420)])
    def test_centres_a_face_from_each_corner(self, robot, u, v):
        bench, _ = robot
        bench.room.place_at_pixel(u, v)
        start = len(bench.errors_px) - 2
        bench.until_centred()
        assert max(bench.errors_px[max(start, 0) :]) > 280
        print(f"settled {bench.errors_px[-1]:.1f} px off")

    def test_follows_a_moving_face(self, robot):
        bench, _ = robot
        times = np.arange(75) * RIG.dt
        path = np.stack([0 * times + 1.8, 0.5 * np.sin(0.8 * times), 1 + 0.2 * np.sin(times)], axis=1)
        bench.room.face_pos = path[:1]
        bench.until_centred()
        bench.path = iter(path)
        errors = bench.frames(len(path))
        unfollowed = np.linalg.norm(RIG.project(path, (0, 0)) - RIG.view.centre, axis=1)
        print(f"mean {np.mean(errors):.1f} px, worst {max(errors):.1f}; unfollowed {unfollowed.mean():.1f}")
        assert np.mean(errors) < 45 < unfollowed.mean() / 2

    def test_stops_when_the_face_is_lost(self, centred):
        bench, nodes = centred
        assert nodes.probe.next("/tracking/face_roi")[0][2] > 30
        bench.room.face_pos = [BEHIND]
        until(lambda: nodes.probe.next("/tracking/face_roi") == [[0, 0, 0, 0]], "the face is lost")
        assert nodes.probe.next("/cmd_vel") == [[0, 0]]
        assert rests(nodes, bench.chip)

    def test_red_stays_red_from_picamera2_to_the_topic(self, robot):
        bench, nodes = robot
        bench.poster = np.full((480, 640, 3), (255, 10, 0), np.uint8)
        red = {"shape": [480, 640, 1920], "encoding": "rgb8", "first_pixel": [255, 10, 0]}
        try:
            until(lambda: nodes.probe.next("/camera/image_raw") == [red], "the topic is red")
        finally:
            bench.poster = None
            nodes.probe("forget", "/camera/image_raw")

    def test_reconnects_when_the_camera_or_its_service_drops(self, robot):
        bench, nodes = robot
        bench.camera_plugged = False
        until(lambda: "gives no picture" in nodes.log(CAMERA), "the node says that the camera is gone")
        assert rests(nodes, bench.chip)
        assert nodes.stop("ocelot.robot.hardware.picamera") == 0
        bench.camera_plugged = True
        nodes.start("ocelot.robot.hardware.picamera")
        bench.room.place_at_pixel(200, 240)
        bench.until_centred()

    def test_parameters_change_while_it_runs_and_bad_ones_are_refused(self, centred):
        bench, nodes = centred
        for node, name, value, reason in [
            ("tracker_node", "kp_pan", -1.0, "kp_pan is -1.0"),
            ("tracker_node", "max_velocity", math.nan, "max_velocity is nan"),
            ("tracker_node", "policy", "missing.onnx", "cannot run missing.onnx"),
            ("servo_node", "tilt.centre_deg", 45, "must lie between"),
            ("camera_node", "source", "missing.mp4", "a video file that exists"),
        ]:
            assert reason in nodes.probe("set", node, name, value)
        assert nodes.probe("set", "tracker_node", "enabled", False) == ""
        bench.room.place_at_pixel(440, 240)
        assert min(bench.frames(15)[2:]) > 100
        assert nodes.probe("set", "tracker_node", "max_velocity", 0.25) == ""
        nodes.probe("heard", "/cmd_vel")
        assert nodes.probe("set", "tracker_node", "enabled", True) == ""
        assert min(pan for pan, _ in nodes.probe.next("/cmd_vel", 5)) == -0.25
        assert nodes.probe("set", "tracker_node", "max_velocity", 2) == ""
        bench.until_centred()

    def test_an_onnx_policy_takes_over_hears_new_commands_and_is_guarded(self, centred):
        bench, nodes = centred
        onnx.save(onnx.parser.parse_model(SPELLER), bench.folder / "speller.onnx")

        def commands(expected, **parameters):
            for name, value in parameters.items():
                assert nodes.probe("set", "tracker_node", name, value) == ""
            until(
                lambda: nodes.probe.next("/cmd_vel")[0] == pytest.approx(expected), f"it commands {expected}"
            )

        commands([0.33, 0], command="!", policy=str(bench.folder / "speller.onnx"))
        commands([0.1, 0], max_velocity=0.1)
        commands([0, 0], command="")
        assert rests(nodes, bench.chip)
        assert "shorten" in nodes.probe("set", "tracker_node", "command", "x" * 200)
        commands([0.1, 0], command="a")
        commands([0, 0], max_frame_age=1e-6)
        for name, value in {"policy": "haar", "max_velocity": 2.0, **PATIENT}.items():
            assert nodes.probe("set", "tracker_node", name, value) == ""

    def test_a_policy_with_joint_angles_and_chunks_brings_the_head_home(self, robot):
        bench, nodes = robot
        while abs(joint_pos(bench.chip)[0]) < 0.3:
            bench.room.place_at_pixel(520, 240)
            bench.until_centred()
        try:
            assert nodes.probe("set", "tracker_node", "policy", save_model(HOMING_CHUNK, bench.folder)) == ""
            until(lambda: abs(joint_pos(bench.chip)[0]) < 0.2, "it turns back")
        finally:
            assert nodes.probe("set", "tracker_node", "policy", "haar") == ""

    def test_a_tracker_that_falls_behind_skips_to_the_newest_frame(self, centred):
        bench, nodes = centred
        until(lambda: nodes.probe.next("/tracking/face_roi")[0][2], "the face is found")
        nodes.processes[TRACKER].send_signal(signal.SIGSTOP)
        try:
            bench.frames(15)
            bench.room.face_pos = [BEHIND]
            bench.frames(10)
            nodes.probe("heard", "/tracking/face_roi")
        finally:
            nodes.processes[TRACKER].send_signal(signal.SIGCONT)
        rois = []
        until(
            lambda: rois.extend(nodes.probe("heard", "/tracking/face_roi")) or [0, 0, 0, 0] in rois,
            "it catches up",
        )
        assert rois.index([0, 0, 0, 0]) <= 5  # of 15 that showed the face

    def test_the_visualizer_draws_only_when_on(self, centred):
        bench, nodes = centred
        nodes.start(VISUALIZER, enabled="false")
        nodes.probe("heard", "/camera/image_annotated")
        assert nodes.probe("set", "tracker_node", "deadband", 0.1) == ""
        assert nodes.probe("set", "visualizer_node", "enabled", False) == ""
        bench.frames(5)
        assert nodes.probe("heard", "/camera/image_annotated") == []
        assert nodes.probe("set", "visualizer_node", "enabled", True) == ""

        def drawn():
            nodes.probe.next("/camera/image_annotated")
            nodes.probe("save", "/camera/image_annotated", str(bench.folder / "annotated"))
            picture = np.fromfile(bench.folder / "annotated", np.uint8).reshape(480, 640, 3)
            green = (picture[160:320, 240:400] == (0, 255, 0)).all(axis=2).sum()
            return green > 200 and (picture[240 - 53, 270:275] == (255, 255, 0)).all()  # 530 px * tan(0.1)

        until(drawn, "the box and the tracker's new deadband are drawn")
        assert nodes.probe("set", "tracker_node", "deadband", 0.01) == ""
        assert nodes.stop(VISUALIZER) == 0

    def test_every_socket_is_on_loopback(self, centred):
        for module in CAMERA, TRACKER, SERVO:
            sockets = psutil.Process(centred[1].processes[module].pid).net_connections("inet")
            assert sockets
            assert [
                each.laddr for each in sockets if not ipaddress.ip_address(each.laddr.ip).is_loopback
            ] == []


@pytest.fixture(scope="class")
def servo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("servo")
    chip = Chip(folder)
    with running_nodes(folder) as nodes:
        yield chip, nodes


class TestServoNode:
    @pytest.fixture
    def moving(self, servo):
        chip, nodes = servo
        if SERVO not in nodes.processes:
            nodes.start(SERVO)
        start = joint_pos(chip)[0]
        nodes.probe("drive", [0.1, -0.03])
        until(lambda: chip.pulse_us(0) and joint_pos(chip)[0] > start + 0.03, "the head turns left")
        return servo

    @pytest.mark.parametrize("command", [None, [math.nan, 0.5], [0.5, math.inf]])
    def test_silence_or_nonsense_stops_it_where_joint_states_says(self, moving, command):
        chip, nodes = moving
        nodes.probe("drive", command)
        until(lambda: rests(nodes, chip), "it stops")
        ((_, angles),) = nodes.probe.next("/joint_states")
        assert (angles["pan_joint"], angles["tilt_joint"]) == pytest.approx(joint_pos(chip), abs=0.012)
        assert -0.4 < angles["tilt_joint"] < 0 < angles["pan_joint"] < 1.2  # well short of the limits

    def test_survives_i2c_errors(self, moving):
        chip, nodes = moving
        chip.unplug()
        until(lambda: "no answer from the PCA9685" in nodes.log(SERVO), "the node reports the fault")
        stuck = joint_pos(chip)[0]
        chip.unplug(False)
        until(lambda: joint_pos(chip)[0] > stuck + 0.02, "it moves again")

    def test_the_emergency_stop_latches_through_a_crash(self, moving):
        chip, nodes = moving
        assert nodes.probe("call", "/emergency_stop")
        assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)
        crashed = nodes.processes[SERVO]
        crashed.kill()
        crashed.wait()
        nodes.start(SERVO)
        assert rests(nodes, chip) and rests(nodes, chip) and chip.pulse_us(0) is None
        assert nodes.probe("call", "/emergency_release")
        until(lambda: chip.pulse_us(0) and abs(joint_pos(chip)[0]) < 0.1, "the pulses are back")

    @pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGINT])
    def test_centres_and_cuts_the_pulses_when_asked_to_end(self, moving, ending):
        chip, nodes = moving
        process = nodes.processes.pop(SERVO)
        process.send_signal(ending)
        assert process.wait(60) == 0
        assert joint_pos(chip) == pytest.approx((0, 0), abs=0.012)
        assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)

    def test_a_mistyped_parameter_is_one_line_and_exit_2(self, servo):
        _, nodes = servo
        assert nodes.start(TRACKER, kp_pna=2).wait(60) == 2
        assert nodes.log(TRACKER) == "error: kp_pna is not a parameter; use kp_pan\n"


class TestHungNode:
    """The middleware deadlocks while it holds the GIL, so no Python signal handler can run."""

    @staticmethod
    def start_turning(nodes, chip, hang_in):
        module = f"tests.support.ros_hanging_servo {hang_in}"
        nodes.start(module)
        # Channel 5 is set while it runs, so the settings that the node started with would miss it.
        assert nodes.probe("set", "servo_node", "tilt.channel", 5) == ""
        nodes.probe("drive", [0.3, 0])
        until(lambda: chip.pulse_us(5) and joint_pos(chip)[0] > 0.07, "the head turns left")
        return module

    @staticmethod
    def assert_ends_safely(nodes, chip, module):
        nodes.processes[module].terminate()
        assert nodes.processes[module].wait(30) == -signal.SIGKILL
        assert (chip.pulse_us(0), chip.pulse_us(5)) == (None, None)
        assert "did not end" in nodes.log(module)

    @pytest.mark.parametrize("hang_in", ["destroy_node", "exit"])
    def test_a_hang_after_closing_ends_with_the_head_centred(self, tmp_path, hang_in):
        chip = Chip(tmp_path)
        with running_nodes(tmp_path) as nodes:
            self.assert_ends_safely(nodes, chip, self.start_turning(nodes, chip, hang_in))
            assert joint_pos(chip)[0] == pytest.approx(0, abs=0.012)

    def test_a_hang_before_closing_ends_with_the_pulses_cut_and_the_stack_in_the_log(self, tmp_path):
        chip = Chip(tmp_path)
        with running_nodes(tmp_path) as nodes:
            module = self.start_turning(nodes, chip, "publish")
            until(lambda: "hanging" in nodes.log(module), "the node hangs")
            assert chip.pulse_us(0) and chip.pulse_us(5)
            self.assert_ends_safely(nodes, chip, module)
            assert "in _step" in nodes.log(module)
