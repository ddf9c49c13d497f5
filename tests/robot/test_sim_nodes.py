"""The unchanged tracker, and the oracle, against sim_node on real rclpy."""

import numpy as np
import pytest

from tests.support.ros import running_nodes
from tests.support.waiting import until

pytestmark = pytest.mark.real
SIM = "ocelot.simulation.following.nodes sim"


def follows(probe, within_px):
    """The mean error over three simulated seconds, once the face is first held."""
    until(lambda: probe.sim_errors_px(8).max() < within_px, "the face is held", 120)
    ((_, before),) = probe.next("/sim/face_poses")
    errors = probe.sim_errors_px(45)
    ((_, after),) = probe.next("/sim/face_poses")
    assert np.linalg.norm(np.subtract(after[0], before[0])) > 0.05, (
        "the face must move for this to show anything"
    )
    print(f"mean {errors.mean():.1f} px, worst {errors.max():.1f} px")
    return errors.mean()


def test_the_tracker_follows_a_face_in_gazebo(tmp_path):
    with running_nodes(tmp_path) as nodes:
        nodes.start(SIM, engine="gazebo")
        assert nodes.probe.sim_errors_px(4).min() > 80
        nodes.start("ocelot.robot.nodes.tracker", max_frame_age=5)
        assert follows(nodes.probe, 40) < 40
        assert nodes.stop(SIM) == 0


def test_the_oracle_follows_the_person_that_the_command_means(tmp_path):
    with running_nodes(tmp_path) as nodes:
        nodes.start(SIM)
        nodes.start("ocelot.simulation.following.nodes oracle")
        assert "no scene has the label nobody" in nodes.probe("set", "sim_node", "label", "nobody")
        assert nodes.probe("set", "sim_node", "label", "person_right") == ""
        _, faces = nodes.probe.next("/sim/face_poses", 3)[-1]
        bearings = [np.arctan2(y, x) for x, y, _ in faces]
        assert bearings[0] < min(bearings[1:])
        assert follows(nodes.probe, 8) < 5
        assert np.median(np.diff(nodes.probe.next("/clock", 5))) == pytest.approx(1 / 15)


def test_the_nodes_take_the_rig_from_the_settings(tmp_path):
    """The tracker centres the face only if it and the simulator agree on where the picture's centre is."""
    (tmp_path / "rig.yaml").write_text("rig: {camera: {fov_deg: 75, size: [960, 540], rate_hz: 10}}")
    with running_nodes(tmp_path) as nodes:
        nodes.environment["ROBOT_RIG"] = str(tmp_path / "rig.yaml")
        nodes.start(SIM)
        nodes.start("ocelot.robot.nodes.tracker", max_frame_age=5)
        assert nodes.probe.next("/camera/image_raw")[0]["shape"] == [540, 960, 3 * 960]
        assert follows(nodes.probe, 40) < 40
        assert np.median(np.diff(nodes.probe.next("/clock", 5))) == pytest.approx(1 / 10)
