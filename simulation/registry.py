"""Robot tasks by name. They are imported only when asked for, so that the machinery depends on none."""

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
    """A built-in task's name, or `module:Class`."""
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
    """The task that made a dataset. A dataset may not choose code to run, so `spec` names a user's own."""
    name = dataset.features.task
    if not spec and name not in BUILT_IN:
        raise InputError(
            f"{dataset.root} is of the task {name!r}, which is not built in; add --task module:Class"
        )
    if (task := find_task(spec or name)).name != name:
        raise InputError(f"{dataset.root} is of the task {name!r}, not {task.name!r}")
    return task
