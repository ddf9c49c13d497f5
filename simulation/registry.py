"""Looks up robot tasks by name. Tasks are imported lazily, so the shared pipeline depends on none of them."""

import pkgutil
from typing import TYPE_CHECKING

from ocelot.simulation.task import RobotTask
from ocelot_data.errors import InputError

if TYPE_CHECKING:
    from ocelot_data.dataset.folder import Folder

DEFAULT_TASK = "follow-face"
BUILT_IN = {
    DEFAULT_TASK: "ocelot.simulation.following.task:FollowFace",
    "pick-place": "ocelot.simulation.picking.task:PickPlace",
}


def find_task(spec: str) -> type[RobotTask]:
    """Return the task class for a built-in task's name or a `module:Class` string."""
    if spec not in BUILT_IN and ":" not in spec:
        raise InputError(f"unknown task `{spec}`; give {', '.join(BUILT_IN)} or module:Class")
    try:
        found = pkgutil.resolve_name(BUILT_IN.get(spec, spec))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the task `{spec}`: {error}; check the name and PYTHONPATH") from error
    if not (isinstance(found, type) and issubclass(found, RobotTask)):
        raise InputError(f"`{spec}` is not a task; make it a subclass of ocelot.simulation.task.RobotTask")
    return found


def task_of(dataset: "Folder", spec: str | None = None) -> type[RobotTask]:
    """Return the task that made a dataset.

    A custom task must be named in `spec`: importing a name stored in the dataset would let it run any code.
    """
    name = dataset.features.task
    if not spec and name not in BUILT_IN:
        raise InputError(
            f"{dataset.root} is of the task {name!r}, which is not built in; add --task module:Class"
        )
    if (task := find_task(spec or name)).name != name:
        raise InputError(f"{dataset.root} is of the task {name!r}, not {task.name!r}")
    return task
