"""Score a policy on one label alone, of which `ocelot evaluate` would take many episodes to see enough.

python examples/score_label.py policy.onnx absent --episodes 96 --engine gazebo
"""

import argparse
from itertools import islice

from ocelot_data.labels import LABELS
from simulation.assets import open_library
from simulation.engines import open_engine
from simulation.planner import Planner
from simulation.recording import load_driver
from simulation.rollout import rollout
from simulation.scoring import score, trial
from simulation.settings import Kicks, Recipe


def main() -> None:
    parser = argparse.ArgumentParser(description="Score a policy on one label's scenes of the test split.")
    parser.add_argument("policy")
    parser.add_argument("label", choices=LABELS)
    parser.add_argument("--episodes", type=int, default=96)
    parser.add_argument("--engine", choices=("planar", "gazebo"), default="planar")
    args = parser.parse_args()
    if args.episodes < 1:
        parser.error("--episodes must be 1 or more")

    planner = Planner(Recipe(kicks=Kicks(enabled=False)), open_library(["builtin"]))
    groups = ((n, planner.group(n)) for n in planner.indices("test"))
    scenarios = (planner.scenario(n) for n, group in groups if group.labels[n - group.first] == args.label)
    policy, size = load_driver(args.policy)
    with open_engine(args.engine, size) as engine:
        trials = [
            trial(rollout(engine, scenario, scenario.layout.scene(planner.library), driver=policy))
            for scenario in islice(scenarios, args.episodes)
        ]
    print(score(trials))


if __name__ == "__main__":
    main()
