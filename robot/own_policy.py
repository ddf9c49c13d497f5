"""A user's own policy, named as `module:name`, for any robot."""

import inspect
import pkgutil
from contextlib import suppress
from typing import Any

from ocelot.robot.errors import RobotError


def names_module(spec: str) -> bool:
    """Whether `spec` has the form `module:name`. The file system is not consulted."""
    return ":" in spec and "/" not in spec


def has_parameter(function: Any, name: str) -> bool:
    with suppress(ValueError):  # Functions written in C may have no signature.
        return name in inspect.signature(function).parameters
    return False


def load_own_policy(spec: str, protocol: type, act: str, **offered: Any) -> Any:
    """Import the policy that `spec` names.

    If it names a class or factory, that is called with the arguments in `offered` that it accepts. `act` is
    the expected method signature, for the error message.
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
