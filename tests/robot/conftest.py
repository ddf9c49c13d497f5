import pytest
from Adafruit_PureIO import smbus

from tests.support.devices.Adafruit_PureIO import Chip, SMBus


@pytest.fixture
def chip(tmp_path, monkeypatch):
    """A PCA9685 on this process's I2C bus."""
    monkeypatch.setenv("FAKE_DEVICES", str(tmp_path))
    monkeypatch.setenv("ROBOT_STATE", str(tmp_path))
    monkeypatch.setattr(smbus, "SMBus", SMBus)
    return Chip(tmp_path)


@pytest.fixture
def no_waiting(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
