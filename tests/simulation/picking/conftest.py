from importlib.util import find_spec

import pytest

from tests.support.arm import SMALL
from tests.support.datasets import make_dataset

# MuJoCo has no wheel for Intel Macs.
collect_ignore_glob = [] if find_spec("mujoco") else ["test_*.py"]


@pytest.fixture(scope="session")
def arm_dataset(tmp_path_factory):
    """Ten episodes, so every split, with some misses. It needs OpenGL. Read it only."""
    folder = tmp_path_factory.mktemp("arm") / "dataset"
    return make_dataset(folder, **SMALL, episodes=10, seconds=15, frames="raw", misses=0.4)
