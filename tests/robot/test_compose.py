"""compose.yaml as Compose reads it, and its services in containers, on a stand-in for ros:jazzy."""

import json
import os
import subprocess
import uuid
from contextlib import contextmanager

import pytest

from simulation.assets import builtin_folder
from tests.support.bench import Bench, joint_pos
from tests.support.ros import ROOT, Probe, own_domain
from tests.support.waiting import until

pytestmark = pytest.mark.real
COMPOSE = [ROOT / ".envs/compose/bin/docker-compose", "--file", ROOT / "compose.yaml"]
ENVIRONMENT = {name: os.environ[name] for name in os.environ if name in ("PATH", "HOME") or "DOCKER" in name}
VIEWING, ROBOT = {"visualizer", "stream"}, {"picamera", "camera", "tracker", "servo"}
PROFILES = {
    "robot": ROBOT,
    "record": ROBOT | {"record"},
    "replay": {"tracker", "replay"},
    "sim": {"tracker", "sim"},
    "oracle": {"oracle", "sim"},
    "check": {"picamera", "check"},
    "tools": {"ros2"},
}


def output(*command, **variables):
    done = subprocess.run(command, env=ENVIRONMENT | variables, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def services(*options, **variables):
    return json.loads(output(*COMPOSE, *options, "config", "--format", "json", **variables))["services"]


def test_each_profile_is_valid_and_starts_what_it_should():
    assert services().keys() == ROBOT | VIEWING
    assert set(output(*COMPOSE, "config", "--profiles").split()) == PROFILES.keys()
    for profile, expected in PROFILES.items():
        assert services("--profile", profile).keys() == expected | VIEWING


def test_nothing_is_open_to_the_network_until_the_owner_says_so():
    closed, opened = services("--profile", "*"), services(STREAM_ADDRESS="0.0.0.0", VISUALIZE="true")
    assert not any(service.get("ports") for service in closed.values())
    assert {service["environment"].get("ROS_NETWORK") for service in closed.values()} == {"loopback", None}
    assert "address:=127.0.0.1" in closed["stream"]["command"]
    assert "address:=0.0.0.0" in opened["stream"]["command"]
    assert "enabled:=false" in closed["visualizer"]["command"]
    assert "enabled:=true" in opened["visualizer"]["command"]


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
        "robot": build("robot", "infra/robot.Dockerfile", on_ros, "--target=robot"),
        "planar": build("planar", "infra/robot.Dockerfile", on_ros, "--target=planar"),
        None: build("picamera", "infra/robot-picamera.Dockerfile", on_debian, "--target=server"),
    }


@contextmanager
def stack(images, folder, profile):
    """Compose with the real file, but built images, and the stand-in devices for this machine's."""
    (folder / "robot.yaml").write_text("tracker_node: {max_frame_age: 5}")  # the machine may be busy
    changes = {}
    for name, service in services("--profile", "*").items():
        changes[name] = {
            "image": images[service["build"].get("target")],
            "environment": {
                "FAKE_DEVICES": "/bench",
                "OCELOT_CACHE": "/cache",
                "PYTHONPATH": "/opt/ocelot:/devices",
                "ROBOT_PARAMS": "/bench/robot.yaml",
            },
            "volumes": [
                *(volume for volume in service["volumes"] if volume["target"] not in ("/dev", "/run/udev")),
                f"{folder}:/bench",
                f"{ROOT}/tests/support:/support:ro",
                f"{ROOT}/tests/support/devices:/devices:ro",
                f"{builtin_folder().parent}:/cache:ro",
            ],
        }
    resets = '"privileged": !reset null, "device_cgroup_rules": !reset [], "volumes": !override '
    (folder / "changes.yaml").write_text(json.dumps({"services": changes}).replace('"volumes": ', resets))
    project = f"ocelot-test-{uuid.uuid4().hex[:8]}"
    command = [*COMPOSE, "--file", folder / "changes.yaml", "--project-name", project, *profile]
    with own_domain() as domain:
        variables = {"ROS_DOMAIN_ID": domain, "VISUALIZE": "true"}

        def compose(*arguments):
            return output(*command, *arguments, **variables)

        def probe():
            run = ["run", "--rm", "--no-deps", "-T", "visualizer", "python3", "/support/ros_probe.py"]
            return Probe([*command, *run], env=ENVIRONMENT | variables)

        try:
            yield compose, probe
        finally:
            print(compose("logs"))
            compose("--profile", "*", "down", "--volumes", "--remove-orphans", "--timeout", "0")


def test_the_robot_tracks_in_containers_centres_on_down_and_passes_its_check(images, tmp_path):
    with Bench(tmp_path) as bench, stack(images, tmp_path, []) as (compose, _):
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


def test_the_sim_profile_tracks_and_draws_in_containers(images, tmp_path):
    with stack(images, tmp_path, ["--profile", "sim"]) as (compose, start_probe):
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
