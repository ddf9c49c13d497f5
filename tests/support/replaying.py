"""Running a stored episode's scenario again, to see where the oracle really goes from one of its frames."""

import numpy as np

from ocelot.simulation.following.engines.blind import BlindEngine
from ocelot.simulation.following.episode.rollout import begin
from ocelot.simulation.following.world.scenario import Scenario


def oracle_from(episode, step, count, actions=None):
    """The steps and the last pose, if the oracle takes over at `step` or `actions` are played there."""
    scenario = Scenario.of(episode).model_copy(update={"kicks": ()})
    run = begin(BlindEngine(scenario.rig.frame, scenario.rig), scenario, None)
    state = episode.column(episode.features.state).astype(float)
    for reached in state[1 : step + 1]:
        run.act(tuple((reached - run.commanded_pos) / scenario.rig.dt))
    for number in range(min(count, len(episode) - step)):
        run.act(None if actions is None else tuple(map(float, actions[number])))
    return run.steps[step:], np.array(run.seen.joint_pos)
