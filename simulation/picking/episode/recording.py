"""Records episodes. Physics runs first, so that only the episodes that are kept are rendered."""

from ocelot.simulation.picking.arm import RATE_HZ
from ocelot.simulation.picking.engine import ENGINE
from ocelot.simulation.picking.episode.rollout import Rollout, demonstrate
from ocelot.simulation.picking.features import FAILURE
from ocelot.simulation.picking.gates.outcomes import failures
from ocelot.simulation.picking.planner import plan, split_of
from ocelot.simulation.picking.policy import ArmPolicy, checked
from ocelot.simulation.picking.recipe import PickingRecipe
from ocelot.simulation.picking.scene import Assignment
from ocelot_data.episode.codec import Encoding
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import EpisodeWriter, Recording

DRAWS = 5
"""The most scenes to try for one episode. If all fail, the settings are probably too hard."""


def simulate(recipe: PickingRecipe, index: int) -> tuple[Rollout, Signals]:
    """Run the oracle without rendering. If no scene succeeds, return the first, marked as a failure."""
    failed: list[tuple[Rollout, Signals, str]] = []
    for draw in range(DRAWS if recipe.failures == "redraw" else 1):
        rollout = demonstrate(recipe, plan(recipe, index, draw))
        signals = _signals_with_metadata(rollout, recipe, index)
        if not (cause := next(iter(failures(signals).values()), None)):
            notes = {"redrawn": [earlier for *_, earlier in failed]}
            return rollout, signals.replace(metadata=signals.metadata | notes)
        failed.append((rollout, signals, cause))
    rollout, signals, cause = failed[0]
    marks = {"label": FAILURE, "failure": cause, "redrawn": [later for *_, later in failed[1:]]}
    return rollout, _as_failure(signals.replace(metadata=signals.metadata | marks))


def record(recipe: PickingRecipe, index: int) -> Recording:
    return _rendered(*simulate(recipe, index), recipe.frames)


def record_again(stored: Signals, encoding: Encoding) -> Recording:
    """Regenerate an episode from its stored scene, which also works for merged datasets."""
    recipe = PickingRecipe(seconds=len(stored) / RATE_HZ, cameras=stored.metadata["cameras"])
    rollout = demonstrate(recipe, Assignment.of(stored))
    signals = rollout.signals().replace(metadata=stored.metadata)
    return _rendered(rollout, _as_failure(signals) if failures(signals) else signals, encoding)


def record_trial(recipe: PickingRecipe, index: int, policy: ArmPolicy | None) -> Recording:
    """Record an evaluation episode, by the oracle if `policy` is None.

    A failed scene is not resampled, because that would inflate the score.
    """
    rollout = Rollout(recipe, plan(recipe, index))
    writer = EpisodeWriter(rollout.features, recipe.frames)
    if policy:
        policy.reset(rollout.command)
    writer.add_frames(*rollout.frames.values())
    while not (rollout.success or rollout.out_of_time):
        rollout.act(checked(policy.act(rollout.frames, rollout.state)) if policy else rollout.oracle_action)
        writer.add_frames(*rollout.frames.values())
    return writer.finish(_signals_with_metadata(rollout, recipe, index))


def _as_failure(signals: Signals) -> Signals:
    return signals.replace(success=False, perturbed=[True] * len(signals))


def _rendered(rollout: Rollout, signals: Signals, encoding: Encoding) -> Recording:
    writer = EpisodeWriter(signals.features, encoding)
    for frames in rollout.film():
        writer.add_frames(*frames.values())
    return writer.finish(signals)


def _signals_with_metadata(rollout: Rollout, recipe: PickingRecipe, index: int) -> Signals:
    signals = rollout.signals()
    facts = {"label": rollout.assignment.item.shape, "split": split_of(index), "engine": ENGINE}
    run = recipe.model_dump(mode="json", include={"seed", "driver", "failures", "cameras"})
    return signals.replace(metadata=signals.metadata | facts | run)
