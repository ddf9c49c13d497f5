"""Action chunks for any task, and the runs of frames in which the labelled actions were executed.

A task marks the frames in which a different action was executed in a bool array named `perturbed`.
"""

from collections.abc import Callable

import numpy as np

from ocelot_data.episode.features import Rows
from ocelot_data.episode.signals import Signals

PERTURBED = "perturbed"
Replan = Callable[[Rows, int, int], np.ndarray]
"""Takes an episode's arrays, a step and a count. Returns that many oracle actions from that step on."""


def carried_out(episode: Signals) -> list[range]:
    """The runs of frames that are not perturbed.

    If a policy drove, nearly every frame is perturbed, and those labels are why the episode was collected. A
    perturbed frame is then kept as the last of its run, where no later action can be invalidated by it.
    """
    perturbed = episode.arrays.get(PERTURBED, np.zeros(len(episode), bool))
    kept = int(episode.metadata.get("driver", "oracle") != "oracle")
    cuts = np.flatnonzero(perturbed).tolist()
    starts, stops = [0, *(cut + 1 for cut in cuts)], [*(cut + kept for cut in cuts), len(episode)]
    return [run for run in map(range, starts, stops) if run]


def chunk(
    action: np.ndarray, perturbed: np.ndarray | None, rows: Rows, replan: Replan | None, step: int, size: int
) -> tuple[np.ndarray, np.ndarray]:
    """The oracle's next `size` actions, and a mask of the padding, which repeats the last known action."""
    known, usable = action[step : step + size], size
    if perturbed is not None and (cuts := np.flatnonzero(perturbed[step : step + size])).size:
        cut = cuts.item(0)
        if replan:
            known = np.concatenate([known[: cut + 1], replan(rows, step + cut, len(known) - cut)[1:]])
        else:
            known, usable = known[: max(cut, 1)], cut
    places = np.arange(size)
    return known[places.clip(max=len(known) - 1)].astype(action.dtype), places >= min(len(known), usable)
