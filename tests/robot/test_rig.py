import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ocelot.robot import control
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.policy import load_policy
from tests.support.rigs import RIG


def test_the_urdf_holds_the_rig_of_the_manual():
    assert np.degrees(
        [RIG.joints[0].lower, RIG.joints[0].upper, RIG.joints[1].lower, RIG.joints[1].upper]
    ) == pytest.approx([-90, 90, -45, 45])
    assert (RIG.view.size, RIG.rate_hz, RIG.position.tolist()) == ((640, 480), 15, [0, 0, 1])
    assert RIG.view.fx == RIG.view.fy == pytest.approx(320 / math.tan(math.radians(31.1)))
    assert (RIG.frame_camera.fx, RIG.frame_camera.fy) == pytest.approx((185.66, 247.55), abs=0.01)


def test_positive_pan_looks_left_and_positive_tilt_looks_down():
    assert RIG.aim(np.array([1, 1, 1.0])) == pytest.approx((math.pi / 4, 0))
    assert RIG.aim(np.array([1, 0, 0.0])) == pytest.approx((0, math.pi / 4))


def test_a_point_to_the_left_and_above_is_seen_left_and_above():
    ((u, v),) = RIG.project(np.array([[2, 0.5, 1.25]]), (0, 0))
    assert (u, v) == pytest.approx((319.5 - 530.47 / 4, 239.5 - 530.47 / 8), abs=0.01)


@given(st.floats(1, 3), st.floats(-1, 1), st.floats(0.5, 1.5), st.floats(0, 639), st.floats(0, 479))
def test_aiming_puts_a_point_on_the_chosen_pixel(x, y, z, u, v):
    point = np.array([x, y, z])
    assert RIG.project(point[None], RIG.aim(point, RIG.view.ray(u, v)))[0] == pytest.approx((u, v), abs=1e-6)


def test_joints_stop_at_their_limits_and_come_back():
    at_limit = RIG.advance((1.55, -0.77), (2, -2))
    assert at_limit == pytest.approx((math.pi / 2, -math.pi / 4))
    assert RIG.advance(at_limit, (-1.5, 1.5)) == pytest.approx((math.pi / 2 - 0.1, 0.1 - math.pi / 4))


@pytest.mark.parametrize(("error", "expected"), [(0.1, 0.4), (0.005, 0), (1, 2), (-1, -2)])
def test_the_control_law_has_a_deadband_and_a_cap(error, expected):
    assert control.velocity(error, kp=4, deadband_rad=0.01, cap=2) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("har", "unknown policy"),
        ("no_such:P", "No module"),
        ("builtins:dict", "not a policy"),
        ("no.onnx", "No such"),
    ],
)
def test_a_bad_policy_is_refused_with_the_cause(spec, cause):
    with pytest.raises(RobotError, match=cause):
        load_policy(spec)
