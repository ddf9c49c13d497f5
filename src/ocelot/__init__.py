"""Ocelot: synthetic, language-labelled episodes for robot learning.

In a checkout, the packages beside this file are links to the repository's top-level folders.
"""

from contextlib import suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ocelot.robot.policies.policy import load_policy

__all__ = ["load_policy"]
ENVIRONMENTS = {"ocelot/FollowFace-v0": "follow-face", "ocelot/PickPlace-v0": "pick-place"}
"""Gymnasium's name for each built-in task."""

# The robot's containers and the workers' have no Gymnasium.
with suppress(ImportError):
    import gymnasium

    for _name, _task in ENVIRONMENTS.items():
        # It checks the order of calls itself, and a wrapper would hide `task_description` from LeRobot.
        gymnasium.register(_name, "ocelot.simulation.environment:TaskEnv", order_enforce=False, kwargs={"task": _task})


def __getattr__(name: str) -> Any:
    """Import on first use: the camera's container has this package, and only the standard library."""
    if name != "load_policy":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ocelot.robot.policies.policy import load_policy

    return load_policy
