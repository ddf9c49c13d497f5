"""A whole robot task in one file: a dot of any colour goes to its goal, seen from above and from the side."""

import cv2
import numpy as np

from ocelot.simulation.task import Origin, Recipe, RobotTask
from ocelot_data.episode.features import Array, Column, Features
from ocelot_data.episode.signals import Signals
from ocelot_data.episode.writer import EpisodeWriter
from ocelot_data.gates.task_gates import TaskGates

CAMERAS = {"top": (96, 64), "side": (51, 37)}


class ReachRecipe(Recipe):
    gain: float = 3.0


class ReachGates(TaskGates):
    rules = {"arrives": "the dot ends at its goal"}  # noqa: RUF012

    def faults(self, episode, pictures):
        miss = np.abs(episode.position[-1] - episode.goal).max()
        return {"arrives": f"it ends {miss:.2f} m away" if miss > 0.1 else None}


class Reach(RobotTask):
    name, recipe_type, gates = "reach", ReachRecipe, ReachGates()
    features = Features(
        task="reach",
        rate_hz=20,
        cameras=CAMERAS,
        arrays={
            "position": Array(shape=("N", 3), dtype="float32"),
            "velocity": Array(shape=("N", 3), dtype="float32"),
            "glow": Array(shape=("N", 2), dtype="float32"),
            "goal": Array(shape=(3,), dtype="float32"),
            "near": Array(shape=("N",), dtype="bool"),
        },
        state=Column(arrays=("position",), names=("x", "y", "z"), units=("m",) * 3),
        action=Column(
            arrays=("velocity", "glow"),
            names=("vx", "vy", "vz", "red", "green"),
            units=("m/s",) * 3 + ("", ""),
        ),
        extras={"near": Column(arrays=("near",))},
        split_keys={"tables": "table"},
    )

    def origin(self):
        return Origin(labels=["reach"])

    def make(self, index):
        rng = np.random.default_rng([self.recipe.seed, index])
        start, goal = rng.uniform(0.1, 0.9, (2, 3))
        length = self.length - index % 3
        left = (1 - self.recipe.gain / self.features.rate_hz) ** np.arange(length)[:, None]
        position, glow = goal + (start - goal) * left, np.tile(rng.uniform(0.5, 1, 2), (length, 1))
        writer = EpisodeWriter(self.features, self.recipe.frames)
        for x, y, z in position:
            writer.add_frames(_view(CAMERAS["top"], (x, y), glow[0]), _view(CAMERAS["side"], (x, z), glow[0]))
        arrays = {"position": position, "velocity": self.recipe.gain * (goal - position), "glow": glow}
        arrays |= {"goal": goal, "near": left[:, 0] < 0.2}
        split = {0: "val", 1: "test"}.get(index % 5, "train")
        metadata = {"scenario_id": f"{self.recipe.seed}-{index}", "label": "reach", "split": split}
        metadata["tables"] = [f"the {split} table"]
        return writer.finish(Signals(self.features, "go to the goal", metadata, arrays))


def _view(size, where, glow):
    frame = np.empty((size[1], size[0], 3), np.uint8)
    frame[:] = np.linspace(20, 120, size[0])[:, None]
    centre = np.multiply(where, size).astype(int).tolist()
    return cv2.circle(frame, centre, 5, (255 * glow[0], 255 * glow[1], 0), -1)
