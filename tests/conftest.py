import shutil

import cv2
import pytest
from hypothesis import settings

from ocelot.flows.server.temporary_server import temporary_server
from ocelot.simulation.following.assets import open_library
from tests.support.checkout import make_checkout
from tests.support.datasets import make_dataset
from tests.support.terminal import Terminal

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")
cv2.setNumThreads(0)


@pytest.fixture(scope="session")
def library():
    return open_library(["builtin"])


@pytest.fixture(scope="session")
def sound_dataset(tmp_path_factory):
    """Enough episodes to hold every label. Read it only."""
    return make_dataset(tmp_path_factory.mktemp("sound") / "dataset", episodes=24)


@pytest.fixture
def dataset_copy(sound_dataset, tmp_path):
    return shutil.copytree(sound_dataset, tmp_path / "dataset")


@pytest.fixture(scope="session")
def prefect_api():
    with temporary_server() as address:
        yield address


@pytest.fixture
def terminal(tmp_path):
    """An empty folder whose name has a space and an accent, and no Prefect server."""
    with Terminal(tmp_path) as opened:
        yield opened


@pytest.fixture
def served(terminal, prefect_api):
    """The same with a server that is already up, which saves each run its start."""
    terminal.env["PREFECT_API_URL"] = prefect_api
    return terminal


@pytest.fixture
def checkout(served):
    """The same in a clone of this project, whose own code the commands run."""
    return make_checkout(served)
