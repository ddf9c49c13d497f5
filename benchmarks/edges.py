"""How well a small network finds a target by the picture's edge alone. Needs PyTorch.

    python -m benchmarks.edges ROOMS

Each photo of an empty room gets an unseen target where people's faces mostly are: in the middle, a third of
the way down. The network learns how far left or right of the frame's centre that is, and is scored on other
rooms. R² is 0 if the frames say nothing of it, and 1 if they give it away.
"""

import sys
from itertools import pairwise, repeat
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import nn

from ocelot.robot.rig import Rig
from ocelot.simulation.following.engines.footage.engine import FootageEngine, Screening
from ocelot.simulation.following.engines.footage.patchwork import PatchedScreening, PatchworkEngine
from ocelot.simulation.following.episode.kicks import pose_for
from ocelot.simulation.following.footage.episodes.placing import draw_plane
from ocelot.simulation.following.footage.episodes.shots import Cut
from ocelot.simulation.following.footage.library import Still
from ocelot.simulation.following.recipe import FollowingRecipe

SIZE, FRAMES_A_ROOM, STEPS = (48, 48), 24, 1200
PICTURE = 320, 240
BOX = np.array([[[148.0, 65, 172, 95]]])


def frames(rooms: list[np.ndarray], decoys: bool) -> tuple[torch.Tensor, torch.Tensor]:
    recipe, rng = (
        FollowingRecipe.model_validate({"rig": {"camera": {"size": (128, 96)}}}),
        np.random.default_rng(0),
    )
    rig: Rig = recipe.rig
    engine = PatchworkEngine(SIZE, rig) if decoys else FootageEngine(SIZE, rig)
    still = Still(id="0" * 32, name="", size=PICTURE, labelled_by="faces.json", faces=())
    cut, views, offsets = Cut(still, np.zeros(1, int), BOX, np.empty((0, 5))), [], []
    for room in np.repeat(rooms, FRAMES_A_ROOM, axis=0):
        plane, patchwork = draw_plane(rng, cut, recipe), cut.patchwork(rng)
        assert patchwork
        target = plane.centres(BOX[0], rig)
        pose = pose_for(rig, target[0], 0.1, tuple(rng.random(2)))
        scene = PatchedScreening(plane, repeat(room), patchwork) if decoys else Screening(plane, repeat(room))
        views.append(engine.load(scene, pose, target).frame)
        offsets.append(rig.project(target, pose)[0, 0] / rig.view.centre[0] - 1)
    return torch.tensor(np.array(views)).permute(0, 3, 1, 2) / 64 - 2, torch.tensor(offsets).float()


def explained(views: torch.Tensor, offsets: torch.Tensor) -> float:
    torch.manual_seed(0)
    widths, taught = (3, 16, 32, 32, 32), len(views) * 4 // 5
    layers = [
        nn.Sequential(nn.Conv2d(a, b, 3, 2, 1), nn.BatchNorm2d(b), nn.ReLU()) for a, b in pairwise(widths)
    ]
    network = nn.Sequential(*layers, nn.Flatten(), nn.Linear(32 * 9, 1), nn.Flatten(0))
    optimiser = torch.optim.AdamW(network.parameters(), 2e-3, weight_decay=0.3)
    for _ in range(STEPS):
        rows, flip = torch.randint(taught, (64,)), torch.rand(()) < 0.5
        guess = -network(views[rows].flip(3)) if flip else network(views[rows])
        optimiser.zero_grad()
        (guess - offsets[rows]).square().mean().backward()
        optimiser.step()
    # The square of the correlation, which gives a network that has overfitted the benefit of the doubt.
    return float(np.corrcoef(network.eval()(views[taught:]).detach(), offsets[taught:])[0, 1] ** 2)


def main() -> None:
    photos = sorted(Path(sys.argv[1]).glob("*.jpg"))
    rooms = [cv2.resize(cv2.imread(str(photo)), PICTURE, interpolation=cv2.INTER_AREA) for photo in photos]
    for name, decoys in ("a plain colour", False), ("decoys", True):
        print(f"Beyond the edge is {name}: R² {explained(*frames(rooms, decoys)):.2f}", flush=True)


if __name__ == "__main__":
    main()
