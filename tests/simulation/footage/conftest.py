import pytest

from ocelot.simulation.following.footage.importer import labelling
from tests.support.footage import RedFinder


@pytest.fixture
def red_finder(monkeypatch):
    monkeypatch.setattr(labelling, "YuNet", RedFinder)
