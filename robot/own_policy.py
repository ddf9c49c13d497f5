"""A user's own policy, named as `module:name`, for any robot."""

import inspect
import pkgutil
from contextlib import suppress
from typing import Any

from ocelot.robot.errors import RobotError


def names_module(spec: str) -> bool:
    """Whether it has the form `module:name`. The text decides, not what is on the disk."""
    return ":" in spec and "/" not in spec


def has_parameter(function: Any, name: str) -> bool:
    with suppress(ValueError):  # What is written in C may have no signature.
        return name in inspect.signature(function).parameters
    return False


def load_own_policy(spec: str, protocol: type, act: str, **offered: Any) -> Any:
    """`spec` names a policy, or a class or function that makes one and is given what it takes of `offered`.

    `act` shows the protocol's method in the error for something that is no policy.
    """
    try:
        policy = pkgutil.resolve_name(spec)
        if isinstance(policy, type) or not isinstance(policy, protocol):
            policy = policy(**{name: value for name, value in offered.items() if has_parameter(policy, name)})
    except (ImportError, AttributeError, TypeError, ValueError) as error:
        raise RobotError(f"cannot load policy `{spec}`: {error}; check the name and PYTHONPATH") from error
    if not isinstance(policy, protocol):
        raise RobotError(f"`{spec}` is not a policy; give it the methods reset(command) and {act}")
    return policy
