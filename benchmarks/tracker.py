"""The tracker against a whole-frame Haar pass on the same frames, on one core.

The tracker steers one-face episodes, kicks included. The whole-frame pass has the same cascade, scale step,
smallest face and `min_neighbors`. A face is found when a detection's centre lies in its true box.
"While tracking" is every frame that follows one in which the tracker held a face.

    python -m benchmarks.tracker [EPISODES] [--seconds 4] [--assets DIR] [--seed 0]
"""

import argparse
import time
from itertools import count, islice

import cv2
import numpy as np

from ocelot.robot.policies.detector import Detection, HaarDetector
from ocelot.robot.policies.tracker import HaarTracker
from ocelot.simulation.following.assets import open_library
from ocelot.simulation.following.engines import open_engine
from ocelot.simulation.following.episode.rollout import rollout
from ocelot.simulation.following.planning.planner import Planner
from ocelot.simulation.following.recipe import FollowingRecipe
from tests.support.rigs import RIG


class Both:
    """A policy that steers by the tracker, and notes what each method found and cost."""

    def __init__(self) -> None:
        self._tracker, self._detector = HaarTracker(RIG), HaarDetector()

    def reset(self, command: str) -> None:
        self._tracker.reset(command)
        self.faces: list[tuple[list[Detection], list[Detection]]] = []
        self.costs_ms: list[tuple[float, float]] = []
        self.locked: list[bool] = []

    def act(self, view: np.ndarray) -> tuple:
        settings = self._tracker.settings
        self.locked.append(self._tracker.face is not None)
        start = time.process_time()
        velocity = self._tracker.act(view)
        middle = time.process_time()
        everywhere = self._detector.everywhere(view, settings.min_face_size, settings.min_neighbors)
        self.costs_ms.append((1e3 * (middle - start), 1e3 * (time.process_time() - middle)))
        self.faces.append(([self._tracker.face] if self._tracker.face else [], everywhere))
        return velocity


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("episodes", type=int, nargs="?", default=20)
    parser.add_argument("--seconds", type=float, default=4)
    parser.add_argument("--assets", default="builtin")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cv2.setNumThreads(0)
    library = open_library([arguments.assets])
    planner = Planner(FollowingRecipe(seconds=arguments.seconds, seed=arguments.seed), library)
    scenarios = (each for each in map(planner.scenario, count()) if len(each.layout.faces) == 1)
    both, engine = Both(), open_engine("planar", RIG.view.size)
    costs_ms, locked, hits = [], [], []
    for scenario in islice(scenarios, arguments.episodes):
        signals = rollout(engine, scenario, scenario.layout.scene(library), driver=both, rescue=True)
        boxes = (signals.face_box[:, 0] + 0.5) * np.tile(
            np.divide(RIG.view.size, RIG.frame_camera.size), 2
        ) - 0.5
        for (x0, y0, x1, y1), methods in zip(boxes, both.faces, strict=True):
            hits.append([any(x0 < face.u < x1 and y0 < face.v < y1 for face in faces) for faces in methods])
        costs_ms += both.costs_ms
        locked += both.locked
    tracking, whole = np.array(costs_ms)[locked].T
    found, found_whole = np.sum(hits, axis=0)
    print(f"{len(hits)} frames, {len(tracking)} of them while tracking; CPU time a frame")
    print(f"while tracking: mean {tracking.mean():.2f} ms, 99% under {np.percentile(tracking, 99):.2f} ms")
    print(
        f"whole-frame Haar: mean {whole.mean():.1f} ms, {whole.mean() / tracking.mean():.0f}x the tracker's"
    )
    print(f"tracker, searching included: mean {np.mean(costs_ms, axis=0)[0]:.1f} ms")
    print(f"face found: tracker {found} frames, whole-frame {found_whole}")


if __name__ == "__main__":
    main()
