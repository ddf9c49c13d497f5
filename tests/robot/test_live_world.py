import numpy as np
import pytest

from ocelot.robot.config.parameters import SimSettings
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.live import LiveWorld
from ocelot_data.errors import InputError
from tests.support.rigs import RIG


@pytest.fixture(autouse=True)
def no_pictures(monkeypatch):
    monkeypatch.setattr(
        "ocelot.simulation.following.live.open_engine", lambda _, size, rig: BlindEngine(size, rig)
    )
    monkeypatch.setattr("ocelot.simulation.following.live.CameraModel", lambda *_: lambda frame, _: frame)


def test_people_wait_for_the_first_command_then_move_for_ever_without_a_jump():
    world = LiveWorld(SimSettings(), RIG)
    start = world.face_pos
    world.step((0, 0))
    assert np.array_equal(world.face_pos, start)
    path = []
    for step in range(1000):  # past the end of the planned path, and back to its start
        world.step((0.0 if step else 0.1, 0.0))
        path.append(world.face_pos[0])
    strides = np.linalg.norm(np.diff(path, axis=0), axis=1)
    assert strides.min() > 0 and strides.max() < 0.51 / 15


@pytest.mark.parametrize(("label", "side"), [("person_left", 1), ("person_right", -1)])
def test_the_face_that_the_command_means_comes_first(label, side):
    for seed in range(3):
        x, y, _ = LiveWorld(SimSettings(label=label, seed=seed), RIG).face_pos.T
        assert np.argmax(side * np.arctan2(y, x)) == 0 and len(x) > 1


def test_an_empty_room_runs_and_an_unknown_label_is_named():
    world = LiveWorld(SimSettings(label="absent"), RIG)
    world.step((1, 0))
    assert world.face_pos.shape == (0, 3) and world.joint_vel == (1, 0)
    with pytest.raises(InputError, match=r"no scene has the label nobody; use .*closest"):
        LiveWorld(SimSettings(label="nobody"), RIG)
