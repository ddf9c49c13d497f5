"""The success criterion, shared by the gates, the evaluation and the Gymnasium environment."""

import numpy as np

from ocelot.simulation.picking.scene import Assignment

TOLERANCE_M = 0.02
REST_FRAMES, _REST_M = 6, 0.001


def shortfall(assignment: Assignment, object_pos: np.ndarray, touching: np.ndarray) -> str | None:
    """Return why the task is not done, or None. The arrays must cover the last `REST_FRAMES` frames."""
    recent, item = object_pos[-REST_FRAMES:, assignment.target], assignment.item
    if (off_m := np.linalg.norm(recent[-1] - assignment.goal)) > TOLERANCE_M:
        return f"the {item.name} ends {100 * off_m:.1f} cm from its place"
    if touching[-REST_FRAMES:].any():
        return f"the fingers have not let go of the {item.name}"
    if len(recent) < REST_FRAMES or np.linalg.norm(recent - recent[-1], axis=1).max() > _REST_M:
        return f"the {item.name} is not at rest"
    for other, position in zip(assignment.scene.items, object_pos[-1], strict=True):
        moved_m = np.linalg.norm(position - [*other.xy, other.height_m / 2])
        if other is not item and moved_m > TOLERANCE_M:
            return f"the {other.name} was moved by {100 * moved_m:.1f} cm"
    return None
