"""Test data that is not part of the project. docs/development.md says what the folder holds."""

import os
from pathlib import Path


def outside(name):
    folder = os.environ.get("OCELOT_TEST_DATA")
    assert folder, f"set OCELOT_TEST_DATA to a folder that holds {name}; see docs/development.md"
    path = Path(folder, name).absolute()
    assert path.exists(), f"OCELOT_TEST_DATA has no {name}; see docs/development.md"
    return path
