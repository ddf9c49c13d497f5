"""Encodes language commands as model input."""

import unicodedata

import numpy as np

from ocelot.robot.errors import RobotError

COMMAND_BYTES = 128


def normalised(command: str) -> str:
    """Return the command in lower case and Unicode NFC, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", command).lower().split())


def encode_command(command: str) -> np.ndarray:
    """The normalised command in UTF-8, padded with zeros."""
    text = normalised(command).encode()
    if len(text) > COMMAND_BYTES:
        raise RobotError(f"the command is {len(text)} bytes long; shorten it to {COMMAND_BYTES}")
    return np.frombuffer(text.ljust(COMMAND_BYTES, b"\0"), np.uint8).copy()
