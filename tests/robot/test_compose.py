"""compose.yaml as Compose reads it, and its services in containers, on a stand-in for ros:jazzy."""

import json
import os
import re
import subprocess
import uuid
from contextlib import ExitStack, contextmanager
from functools import cache

import numpy as np
import pytest

from ocelot.simulation.following.assets import builtin_folder
from ocelot_data.report.movie import write_video
from tests.support.bags import cut, record_mcap
from tests.support.bench import Bench, joint_pos
from tests.support.devices.Adafruit_PureIO import Chip
from tests.support.ros import ROOT, Probe
from tests.support.waiting import until

pytestmark = pytest.mark.real
COMPOSE = [ROOT / ".envs/compose/bin/docker-compose", "--file", ROOT / "compose.yaml"]
ENVIRONMENT = {name: os.environ[name] for name in os.environ if name in ("PATH", "HOME") or "DOCKER" in name}
ALWAYS, ROBOT = {"robot-image", "visualizer", "stream", "relay"}, {"picamera", "camera", "tracker", "servo"}
PROFILES = {
    "robot": ROBOT,
    "record": ROBOT | {"record"},
    "replay": {"tracker", "replay"},
    "sim": {"tracker", "sim", "sim-image"},
    "oracle": {"oracle", "sim", "sim-image"},
    "check": {"picamera", "check"},
    "tools": {"ros2", "fetch-yunet"},
}
LEASE = """
import fcntl, socket, struct, sys
request = struct.pack("16sH2x4s16x", b"lo:1", socket.AF_INET, socket.inet_aton(sys.argv[1]))
fcntl.ioctl(socket.socket(), 0x8916, request)  # SIOCSIFADDR
"""
WATCH = """
import http.client, sys
connection = http.client.HTTPConnection(sys.argv[1], 8080, timeout=60)
try:
    connection.request("GET", "/stream?topic=/camera/image_raw")
    print(len(connection.getresponse().read(int(sys.argv[2]))))
except ConnectionError:
    print(0)
"""
FRAME_BYTES = 640 * 480 * 3
WEB_VIDEO_SERVER = "/opt/ros/jazzy/lib/web_video_server/web_video_server"


def output(*command, **variables):
    done = subprocess.run(command, env=ENVIRONMENT | variables, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def services(*options, named=(), **variables):
    config = output(*COMPOSE, *options, "config", "--format", "json", *named, **variables)
    return json.loads(config)["services"]


def test_each_profile_is_valid_and_starts_what_it_should():
    assert services().keys() == ROBOT | ALWAYS
    assert set(output(*COMPOSE, "config", "--profiles").split()) == PROFILES.keys()
    for profile, expected in PROFILES.items():
        assert services("--profile", profile).keys() == expected | ALWAYS


def test_nothing_is_open_to_the_network_until_the_owner_says_so():
    closed, opened = services("--profile", "*"), services(STREAM_ADDRESS="0.0.0.0", VISUALIZE="true")
    assert not any(service.get("ports") for service in closed.values())
    assert {each.get("environment", {}).get("ROS_NETWORK") for each in closed.values()} == {"loopback", None}
    networked = {
        name: each["network_mode"] for name, each in closed.items() if each["network_mode"] != "none"
    }
    assert networked == {"relay": "host", "fetch-yunet": "bridge"}
    assert [name for name, each in closed.items() if {"privileged", "cap_add"} & each.keys()] == ["picamera"]
    assert "127.0.0.1" in closed["relay"]["command"]
    assert "0.0.0.0" in opened["relay"]["command"]
    assert "enabled:=false" in closed["visualizer"]["command"]
    assert "enabled:=true" in opened["visualizer"]["command"]


def test_yunet_is_downloaded_to_where_the_tracker_looks():
    every = services("--profile", "*")
    fetcher, tracker = every["fetch-yunet"], every["tracker"]
    (volume,) = fetcher["volumes"]
    assert volume in tracker["volumes"]
    assert fetcher["environment"]["HF_HOME"] == tracker["environment"]["HF_HOME"]
    assert fetcher["environment"]["HF_HOME"].startswith(f"{volume['target']}/")
    assert "HF_HUB_OFFLINE" not in fetcher["environment"]


def test_lan_puts_every_ros_service_on_the_hosts_network():
    every = services("--profile", "*", ROS_NETWORK="lan").values()
    nodes = [
        service for service in every if "ocelot.robot.network.launch" in (service.get("entrypoint") or ())
    ]
    assert {(each["network_mode"], each["environment"]["ROS_NETWORK"]) for each in nodes} == {("host", "lan")}


@pytest.fixture(scope="module")
def images():
    """The project's own Dockerfiles, less the stage that needs the Raspberry Pi's archive."""

    def build(tag, dockerfile, *options, context="."):
        tag = f"ocelot-robot-test:{tag}"
        output("docker", "build", "--network=host", "--tag", tag, "--file", dockerfile, *options, context)
        return tag

    base = f"--build-arg=BASE_IMAGE={os.environ.get('OCELOT_BASE_IMAGE') or 'debian:bookworm-slim'}"
    ros = build("ros", "tests/support/ros-stand-in.Dockerfile", base, context="infra")
    on_ros, on_debian = f"--build-arg=ROS_IMAGE={ros}", f"--build-arg=DEBIAN_IMAGE={ros}"
    return {
        "ros": ros,
        "robot": build("robot", "infra/robot.Dockerfile", on_ros, "--target=robot"),
        "planar": build("planar", "infra/robot.Dockerfile", on_ros, "--target=planar"),
        None: build("picamera", "infra/robot-picamera.Dockerfile", on_debian, "--target=server"),
    }


def image_of(name, service):
    return service.get("image", f"ocelot-robot-{name}")


def built_by_up(*profile, named=()):
    """The build target of each image that `up` makes."""
    started = services(*profile, named=named).items()
    targets = [
        (image_of(name, each), each["build"].get("target")) for name, each in started if "build" in each
    ]
    assert len(dict(targets)) == len(targets), "two builds of one name can collide"
    return dict(targets)


@pytest.mark.parametrize("profile", ["", "robot", "record", "replay", "sim", "oracle"])
def test_up_builds_all_that_it_and_the_tools_need_and_nothing_is_pulled(profile):
    options, every = ["--profile", profile] if profile else [], services("--profile", "*")
    needed = {*services(*options), "ros2", "check", "record", "replay"}
    assert {image_of(name, every[name]) for name in needed} <= built_by_up(*options).keys()
    assert {service.get("pull_policy") for service in every.values() if "image" in service} == {"never"}


def test_up_of_any_one_service_builds_its_image_and_the_emergency_stops():
    every = services("--profile", "*")
    for name in every.keys() - {"sim-image"}:
        needed = {image_of(name, every[name]), image_of("ros2", every["ros2"])}
        assert needed <= built_by_up(named=[name]).keys(), name


class Pi:
    """A container whose network stands in for the host's."""

    def __init__(self, name):
        self.name = name

    def lease(self, address):
        """Take this address in place of the last."""
        output("docker", "exec", self.name, "python3", "-c", LEASE, address)

    def gets_stream(self, address="127.0.0.1"):
        size = str(3 * FRAME_BYTES)
        return output("docker", "exec", self.name, "python3", "-c", WATCH, address, size).strip() == size


@contextmanager
def stack(images, folder, profile, parameters="", built=True):
    """Compose with the real file, on stand-ins for the Pi's devices and network.

    If `built`, it has the images that `up` would have built, and can build no other. If not, it has none.
    """
    # The machine may be busy.
    (folder / "robot.yaml").write_text(f"tracker_node: {{max_frame_age: 5}}\n{parameters}")
    project = f"ocelot-test-{uuid.uuid4().hex[:8]}"

    def changed(name, service):
        volumes = [each for each in service.get("volumes", ()) if each["target"] not in ("/dev", "/run/udev")]
        changes = {
            "image": f"{project}:{image_of(name, service)}",
            "pull_policy": "never",
            "network_mode": service["network_mode"].replace("host", f"container:{project}"),
            "environment": {
                "FAKE_DEVICES": "/bench",
                "OCELOT_CACHE": "/cache",
                "PYTHONPATH": "/opt/ocelot:/devices",
                "ROBOT_PARAMS": "/bench/robot.yaml",
            },
            "working_dir": "/bench",
            "volumes": [
                *volumes,
                f"{folder}:/bench",
                f"{ROOT}/tests/support:/support:ro",
                f"{ROOT}/tests/support/devices:/devices:ro",
                f"{ROOT}/tests/support/ros2_stand_in.py:/usr/local/bin/ros2:ro",
                f"{ROOT}/tests/support/ros_web_stand_in.py:{WEB_VIDEO_SERVER}:ro",
                f"{builtin_folder().parent}:/cache:ro",
            ],
        }
        if "build" in service and not built:
            changes["build"] = {"args": {"ROS_IMAGE": images["ros"]}, "network": "host"}
        return changes

    @cache
    def command(network):
        every = services("--profile", "*", ROS_NETWORK=network)
        changes = json.dumps({"services": {name: changed(name, each) for name, each in every.items()}})
        dropped = ["privileged", "device_cgroup_rules", *(["build"] if built else [])]
        resets = "".join(f"{key}: !reset null, " for key in dropped) + "volumes: !override "
        (folder / f"{network}.yaml").write_text(changes.replace('"volumes": ', resets))
        return [*COMPOSE, "--file", folder / f"{network}.yaml", "--project-name", project, *profile]

    variables = {"ROS_DOMAIN_ID": "7", "VISUALIZE": "true"}

    def compose(*arguments, **more):
        return output(*command(more.get("ROS_NETWORK", "loopback")), *arguments, **variables | more)

    def probe():
        run = ["run", "--rm", "--no-deps", "-T", "visualizer", "python3", "/support/ros_probe.py"]
        return Probe([*command("loopback"), *run], env=ENVIRONMENT | variables)

    def remove_tags():
        for tag in output("docker", "images", "--format={{.Repository}}:{{.Tag}}", project).split():
            output("docker", "rmi", tag)

    with ExitStack() as cleanup:
        cleanup.callback(remove_tags)
        if built:
            for image, target in built_by_up(*profile).items():
                output("docker", "tag", images[target], f"{project}:{image}")
        pi = "--detach", f"--name={project}", "--network=none", "--cap-add=NET_ADMIN"
        output("docker", "run", *pi, images[None], "sleep", "infinity")
        cleanup.callback(output, "docker", "rm", "--force", project)
        cleanup.callback(compose, "--profile", "*", "down", "--volumes", "--remove-orphans", "--timeout", "0")
        cleanup.callback(lambda: print(compose("logs")))
        yield compose, probe, Pi(project)


def documented(word):
    """The `docker compose` command in docs/robot.md that holds this word."""
    (line,) = re.findall(
        rf"^docker compose (.*{word}.*)$", (ROOT / "docs/robot.md").read_text(), re.MULTILINE
    )
    return line.split()


def test_the_robot_tracks_in_containers_centres_on_down_and_passes_its_check(images, tmp_path):
    with Bench(tmp_path) as bench, stack(images, tmp_path, []) as (compose, _, _):
        bench.room.place_at_pixel(80, 80)
        compose("up", "--detach", "--no-build", "--scale", "stream=0")
        bench.until_centred()
        assert joint_pos(bench.chip) == pytest.approx((0.42, -0.27), abs=0.05)
        assert "[visualizer_node]: ready" in compose("logs", "visualizer")
        compose("down")
        assert joint_pos(bench.chip) == pytest.approx((0, 0), abs=0.012)
        assert (bench.chip.pulse_us(0), bench.chip.pulse_us(1)) == (None, None)
        report = compose("run", "--rm", "-T", "check")
        print(report)
        assert report.count("it turns the right way") == 2


@pytest.mark.parametrize("network", ["loopback", "lan"])
def test_the_documented_emergency_stop_works_with_only_what_up_built(images, tmp_path, network):
    chip = Chip(tmp_path)
    with stack(images, tmp_path, []) as (compose, _, pi):
        pi.lease("192.0.2.1")
        compose("up", "--detach", "servo", ROS_NETWORK=network)
        until(lambda: chip.pulse_us(0), "the servos are on")
        assert "success=True" in compose(*documented("/emergency_stop"))
        assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)
        pi.lease("192.0.2.2")
        assert "success=True" in compose(*documented("/emergency_release"), ROS_NETWORK=network)
        until(lambda: chip.pulse_us(0), "the servos are on again")
        # The stand-in for `ros2` itself, which goes through ROS and not the servo node's socket.
        through_ros = "run", "--rm", "servo", "python3", "/support/ros2_stand_in.py", "service", "call"
        reply = compose(*through_ros, "/emergency_stop", "std_srvs/srv/Trigger", ROS_NETWORK=network)
        assert "success=True" in reply
        assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)


def test_up_servo_on_a_new_machine_builds_what_it_and_the_emergency_stop_need(images, tmp_path):
    chip = Chip(tmp_path)
    with stack(images, tmp_path, [], built=False) as (compose, _, _):
        compose("up", "--detach", "servo")
        until(lambda: chip.pulse_us(0), "the servos are on")
        assert compose("ps", "--all", "--services").split() == ["servo"]
        # From here on any build fails, as it would offline.
        changes = tmp_path / "loopback.yaml"
        changes.write_text(changes.read_text().replace(images["ros"], "NOT AN IMAGE"))
        assert "success=True" in compose(*documented("/emergency_stop"))
        assert (chip.pulse_us(0), chip.pulse_us(1)) == (None, None)


@pytest.fixture
def camera_alone(images, tmp_path):
    write_video(tmp_path / "grey.mp4", [np.full((48, 64, 3), 99, np.uint8)] * 15, 15)
    with stack(images, tmp_path, [], "camera_node: {source: grey.mp4}") as started:
        yield started


def start_camera(compose):
    starts = compose("logs", "camera").count("ready")
    compose("up", "--detach", "camera")
    until(lambda: compose("logs", "camera").count("ready") > starts, "the camera node is ready")


def test_frames_stay_in_shared_memory_after_the_pis_address_changes(camera_alone):
    compose, start_probe, pi = camera_alone
    start_camera(compose)  # before the Wi-Fi is up
    pi.lease("192.0.2.1")
    probe = start_probe()

    def frames_over_udp():
        """Of the next 15. UDP drops some of what it carries, by chance; shared memory drops none."""
        probe.next("/camera/image_raw")
        before = probe("loopback_bytes")
        probe.next("/camera/image_raw", 15)
        return (probe("loopback_bytes") - before) / FRAME_BYTES

    assert frames_over_udp() < 5  # discovery sends a little
    pi.lease("192.0.2.2")
    compose("kill", "camera")
    start_camera(compose)
    assert frames_over_udp() < 5
    probe.close()


@pytest.mark.parametrize("network", ["loopback", "lan"])
def test_the_stream_is_on_the_hosts_loopback_until_the_owner_opens_it(camera_alone, network):
    compose, _, pi = camera_alone
    pi.lease("192.0.2.1")
    compose("up", "--detach", "camera", "stream", ROS_NETWORK=network)
    until(pi.gets_stream, "the stream is up")
    assert not pi.gets_stream("192.0.2.1")
    compose("up", "--detach", "camera", "stream", ROS_NETWORK=network, STREAM_ADDRESS="0.0.0.0")
    until(lambda: pi.gets_stream("192.0.2.1"), "the stream is open")


def test_the_stream_survives_a_kill_of_any_service_and_any_order_of_starts(camera_alone):
    compose, _, pi = camera_alone
    compose("up", "--detach", "camera", "stream")
    containers = {name: compose("ps", "--quiet", name).strip() for name in ("camera", "stream", "relay")}
    orders = [[name] for name in containers] + [["stream", "relay", "camera"], ["camera", "relay", "stream"]]
    for number, order in enumerate(orders, 1):
        # Docker's own commands, since at boot it knows nothing of Compose's dependencies.
        output("docker", "kill", *(containers[name] for name in order))
        for name in order:
            output("docker", "wait", containers[name])
            pi.lease(f"192.0.2.{number}")
            output("docker", "start", containers[name])
        until(pi.gets_stream, f"the stream is back after a kill of {order}")


def test_a_paused_subscriber_blocks_neither_the_camera_nor_a_newcomer(camera_alone):
    """Nothing is promised after the pause: Fast DDS can leave a node listening on a port that it deleted."""
    compose, start_probe, pi = camera_alone
    compose("up", "--detach", "camera", "stream")
    until(pi.gets_stream, "the stream is up")
    compose("pause", "stream")
    try:
        probe = start_probe()
        assert len(probe.next("/camera/image_raw", 45)) == 45  # five times what the camera's segment holds
        probe.close()
    finally:
        compose("unpause", "stream")


def test_killed_nodes_leave_no_shared_memory_and_live_ones_keep_theirs(camera_alone):
    compose, _, _ = camera_alone
    # Any container keeps the tmpfs mounted, as the robot's other nodes do.
    compose("run", "--detach", "--no-deps", "visualizer", "sleep", "infinity")
    start_camera(compose)
    for _ in range(2):
        compose("kill", "camera")
        start_camera(compose)
    segments = compose("run", "--rm", "--no-deps", "-T", "visualizer", "find", "/dev/shm", "-size", "+1M")
    assert len(segments.split()) == 1


def test_the_replay_profile_plays_a_bag_that_a_power_cut_ended(images, tmp_path):
    (tmp_path / "bags/cut off").mkdir(parents=True)
    cut(record_mcap(tmp_path / "bags/cut off/run_0.mcap", range(10)), 0.38)
    with stack(images, tmp_path, ["--profile", "replay"]) as (compose, start_probe, _):
        compose("up", "--detach", "replay", BAG="cut off")
        probe, seen = start_probe(), set()

        def all_seen():
            seen.add(probe.next("/camera/image_raw")[0]["first_pixel"][0] // 20)
            return seen == {0, 1, 2}

        until(all_seen, "each whole frame has been shown")
        probe.close()


def test_the_robot_image_upgrades_the_bases_packages(images):
    query = "dpkg-query", "--show", "--showformat=${Version}", "ros-jazzy-rclcpp"
    assert output("docker", "run", "--rm", "--network=none", images["robot"], *query) == "1"


def test_the_sim_profile_tracks_and_draws_in_containers(images, tmp_path):
    with stack(images, tmp_path, ["--profile", "sim"]) as (compose, start_probe, _):
        compose("up", "--detach", "--no-build", "--scale", "stream=0")
        probe = start_probe()
        until(lambda: probe.sim_errors_px(15).max() < 40, "the face is held")
        assert probe.next("/tracking/face_roi")[0][2] > 25
        assert probe.next("/camera/image_annotated")[0]["shape"] == [480, 640, 1920]
        probe.close()


def test_the_robot_image_holds_no_orchestrator_or_simulator(images):
    listing = "ls /opt/ocelot; pip list --format=freeze"
    held = output("docker", "run", "--rm", "--network=none", images["robot"], "sh", "-c", listing).lower()
    assert "onnxruntime" in held
    assert not [name for name in ("prefect", "dvc", "gz", "simulation") if name in held]
