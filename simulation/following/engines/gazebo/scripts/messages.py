"""Gazebo's messages, from whichever binding is installed."""

import importlib
import importlib.util
from typing import Any

# Harmonic's own bindings are 13 and 10. conda-forge has only the next ones, which speak the same protocol.
TRANSPORT, MSGS = (13, 10) if importlib.util.find_spec("gz.transport13") else (14, 11)


def message(module: str) -> Any:
    """The class in a module such as `entity_factory`."""
    name = module.title().replace("_", "")
    return getattr(importlib.import_module(f"gz.msgs{MSGS}.{module}_pb2"), name)
