"""Scores a policy on a footage library, in closed loop."""

import sys
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import redirect_stdout
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from ocelot.robot.config.rig_settings import make_rig
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.policy import Policy, load_policy
from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.engines.footage.engine import FootageEngine
from ocelot.simulation.following.episode.rollout import Rollout, Script
from ocelot.simulation.following.footage.film import film
from ocelot.simulation.following.footage.library import FootageLibrary
from ocelot.simulation.following.footage.scores import FootageScores, TrialResult
from ocelot.simulation.following.footage.trials import FootageTrial, plan_trials
from ocelot.simulation.following.planning import surroundings
from ocelot.simulation.following.recipe import FollowingRecipe, Gains, OracleGains
from ocelot_data.errors import InputError
from ocelot_data.pan_tilt.oracle import Orders
from ocelot_data.parallel import in_parallel
from ocelot_data.progress import Progress, unwatched
from ocelot_data.report.movie import require_mp4, write_video


def run_trial(
    policy: Policy | None, library: FootageLibrary, rig: Rig, gains: Gains, trial: FootageTrial
) -> TrialResult:
    """Run one trial. If `policy` is None the oracle drives, and nothing is rendered."""
    size = getattr(policy, "view_size", rig.view.size)
    engine = FootageEngine(size, rig) if policy else BlindEngine(size, rig)
    # Seed by the trial, so that every policy gets the same servo parameters.
    rng = np.random.default_rng([int(trial.item.id, 16), trial.frames.item(0), int(trial.start[0] > 0)])
    paths, servo = trial.plane.centres(trial.boxes, rig), surroundings.servo(rng, rig.servo)
    script = Script(trial.command, Orders(**dict(gains)), paths, trial.target, servo)
    scene: Any = trial.screening(library)
    first = engine.load(scene, trial.start, script.paths[0])
    steps = Rollout(engine, first, script).run(policy)
    joint_pos, executed = np.array([(step.joint_pos, step.executed) for step in steps]).swapaxes(0, 1)
    return TrialResult(trial, rig, joint_pos, executed)


def _plan(
    library: FootageLibrary, rig: Rig, command: str | None, oracle: bool
) -> tuple[list[FootageTrial], list[tuple[str, str]]]:
    if command is not None and not command.strip():
        raise InputError("the command is empty; say whom to follow")
    if command is not None and oracle:
        raise InputError("the oracle cannot know whom your command means; name a --policy")
    trials, left_out = plan_trials(library, rig, command)
    if not trials:
        cause = "{}: {}".format(*left_out[0]) if left_out else "it is empty"
        raise InputError(f"{library.folder} gives no trial ({cause}); add other footage")
    return trials, left_out


def score_policy(
    policy: Policy | None, library: Path | str, rig: Rig | None = None, command: str | None = None
) -> FootageScores:
    """Score a policy object, or the oracle for None, in this process. The rig is the default one if None."""
    held, rig = FootageLibrary.open(Path(library)), rig or make_rig()
    trials, left_out = _plan(held, rig, command, policy is None)
    results = [run_trial(policy, held, rig, OracleGains().normal, trial) for trial in trials]
    return FootageScores(
        "oracle" if policy is None else type(policy).__name__, str(library), results, left_out
    )


@cache
def _driver(spec: str, rig: Rig) -> Policy | None:
    """Load a policy, once per process. None stands for the oracle."""
    return None if spec == "oracle" else load_policy(spec, rig)


def _run_named(recipe: FollowingRecipe, library: FootageLibrary, trial: FootageTrial) -> TrialResult:
    # Keep the policy's prints out of stdout, which may carry JSON.
    with redirect_stdout(sys.stderr):
        try:
            policy = _driver(recipe.driver, recipe.rig)
            return run_trial(policy, library, recipe.rig, recipe.oracle.normal, trial)
        except (InputError, RobotError):
            raise
        except Exception as error:  # A user's policy can raise anything.
            cause = " ".join(f"{type(error).__name__}: {error}".split())
            raise InputError(f"the trial on {trial.name} failed ({cause}); mend the policy") from error


def _run_all(
    recipe: FollowingRecipe, library: FootageLibrary, trials: list[FootageTrial], workers: int
) -> Iterator[TrialResult]:
    try:
        # Send an empty library: each trial carries its own item, and the whole list is costly to pickle.
        yield from in_parallel(
            partial(_run_named, recipe, FootageLibrary(library.folder, ())), trials, workers
        )
    except BrokenExecutor as error:
        raise InputError("a worker crashed or ran out of memory; try the policy with --workers 1") from error
    finally:
        _driver.cache_clear()


def evaluate_footage(
    library: Path,
    recipe: FollowingRecipe,
    workers: int = 1,
    command: str | None = None,
    video: Path | None = None,
    progress: Progress = unwatched,
    split: str | None = None,
) -> FootageScores:
    """Score the recipe's `driver` on its `rig`. One worker runs in this process."""
    if video:
        require_mp4(video)
    held = FootageLibrary.open(library)
    if (
        split
        and not (held := FootageLibrary(library, tuple(i for i in held.items if i.split == split))).items
    ):
        raise InputError(f"{library} has nothing in {split}; add footage with --split {split}")
    trials, left_out = _plan(held, recipe.rig, command, recipe.driver == "oracle")
    results = list(progress(_run_all(recipe, held, trials, workers), len(trials)))
    if video:
        films = (film(held, result) for result in progress(results, len(results)))
        write_video(video, chain.from_iterable(films), recipe.rig.rate_hz)
    return FootageScores(recipe.driver, str(library), results, left_out)
