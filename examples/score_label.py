"""Score a policy on a single label, which `ocelot evaluate` would sample only now and then.

python examples/score_label.py policy.onnx absent --episodes 96 --engine gazebo
"""

import argparse
from itertools import islice

from ocelot.robot.config.rig_settings import load_rig
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.episode.recording import load_driver
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.labels import LABELS
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe, KickRanges
from ocelot.simulation.following.scoring import score, trial


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a policy on one label's scenes of the test split.")
    parser.add_argument("policy")
    parser.add_argument("label", choices=LABELS)
    parser.add_argument("--episodes", type=int, default=96)
    parser.add_argument("--engine", choices=("planar", "gazebo"), default="planar")
    args = parser.parse_args()
    if args.episodes < 1:
        parser.error("--episodes must be 1 or more")

    rig = load_rig()
    recipe = FollowingRecipe(rig=rig, labels={args.label: 1}, kicks=KickRanges(enabled=False))
    planner = Planner(recipe, open_library(["builtin"]))
    scenarios = map(planner.scenario, planner.indices("test"))
    policy, size = load_driver(args.policy, rig)
    with open_engine(args.engine, size, rig) as engine:
        trials = [
            trial(rollout(engine, scenario, scenario.layout.scene(planner.library), driver=policy))
            for scenario in islice(scenarios, args.episodes)
        ]
    print(score(trials))


if __name__ == "__main__":
    main()
