import pytest

from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.policy import load_policy as load_pan_tilt_policy
from ocelot.simulation.picking.policy import load_policy as load_arm_policy

either_robot = pytest.mark.parametrize("load", [load_pan_tilt_policy, load_arm_policy])


class Mine:
    def __init__(self, rig=None):
        self.rig = rig

    def reset(self, command):
        pass

    def act(self, *seen):
        pass


ready = Mine()


def make():
    return ready


@either_robot
def test_a_class_a_function_or_a_policy_may_be_named(load):
    assert isinstance(load(f"{__name__}:Mine"), Mine)
    assert load(f"{__name__}:make") is load(f"{__name__}:ready") is ready


def test_only_the_pan_tilt_robot_offers_its_rig():
    assert load_pan_tilt_policy(f"{__name__}:Mine", rig := make_rig()).rig is rig
    assert load_arm_policy(f"{__name__}:Mine").rig is None


@either_robot
@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ("no_such_module:Mine", "No module named 'no_such_module'; check the name and PYTHONPATH"),
        ("math:Mine", "has no attribute 'Mine'"),
        ("math:pi", "callable"),
        ("builtins:dict", r"is not a policy; give it the methods reset\(command\) and act"),
    ],
)
def test_a_wrong_name_is_explained(load, spec, cause):
    with pytest.raises(RobotError, match=cause):
        load(spec)
