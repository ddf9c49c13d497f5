import shutil

import pytest

from tests.support.stored import make_uneven


@pytest.fixture(scope="session")
def uneven(tmp_path_factory):
    """Has every split, and episodes with no face, one and several."""
    return make_uneven(tmp_path_factory.mktemp("exports") / "uneven", {3: 24, 8: 2}, frames="raw")


@pytest.fixture
def spoilable(uneven, tmp_path):
    return shutil.copytree(uneven, tmp_path / "dataset")
