"""Shared by both training examples: argument parsing, command-conditioned modules and the ONNX export."""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ocelot.robot.commands import encode_command
from ocelot_data import Dataset
from ocelot_data.episode.signals import Signals
from ocelot_data.errors import InputError

MEANING = 32
_BUCKETS = 4093


class CommandEncoder(nn.Module):
    """(B, 128) bytes to (B, MEANING): the sum of an embedding for each hashed 4-gram."""

    def __init__(self) -> None:
        super().__init__()
        self.grams = nn.Embedding(_BUCKETS, MEANING, padding_idx=0, _weight=torch.zeros(_BUCKETS, MEANING))

    def forward(self, command: Tensor) -> Tensor:
        text = command.long()
        grams = (text[:, :-3] * 29791 + text[:, 1:-2] * 961 + text[:, 2:-1] * 31 + text[:, 3:]) % _BUCKETS
        kept = F.dropout(torch.ones_like(grams, dtype=torch.float32), 0.2, self.training)
        return (kept[:, None] @ self.grams(grams))[:, 0].tanh()


def choice_odds(eligible: Tensor, merit: Tensor) -> Tensor:
    """The log-probability that each of (B, K, 1) candidates is the target and, last, that none is.

    A candidate is the target if it is eligible and no other eligible candidate has a higher merit.
    """
    eligible = eligible.clamp(1e-6, 1 - 1e-4)
    beaten = eligible.mT * (merit.mT - merit).sigmoid() * (1 - torch.eye(merit.shape[1], device=merit.device))
    return torch.cat([eligible[..., 0].log() + (1 - beaten).log().sum(2), (1 - eligible).log().sum(1)], 1)


def _way() -> nn.Module:
    return nn.Sequential(nn.Linear(2, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 2))


class Search(nn.Module):
    """With no target in view, the command decides whether to search and the joint angles which way."""

    def __init__(self) -> None:
        super().__init__()
        self.asked = nn.Linear(MEANING, 1)
        self.way = _way()

    def forward(self, state: Tensor, meaning: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-odds of searching, (B, 1), and the search action."""
        return 3 * self.asked(meaning) - 2, self.action(state)

    def action(self, state: Tensor) -> Tensor:
        return self.way(state * state.new_tensor([2, 6]))

    def refine(self, episodes: list[Signals], steps: int) -> None:
        """Retrain the search action on all frames of these episodes. No images are read, so this is fast.

        The loss is robust to outliers, because frames after the person is found are not part of the search.
        """
        if not episodes:
            return
        states = torch.from_numpy(np.concatenate([e.column(e.features.columns["state"]) for e in episodes]))
        actions = torch.from_numpy(np.concatenate([episode.action for episode in episodes]))
        self.way = _way()
        optimiser = torch.optim.Adam(self.way.parameters())
        for step in range(steps):
            rows, left = torch.randint(len(states), (512,)), 1 - step / steps
            optimiser.param_groups[0]["lr"] = 1e-2 * left
            misfit = (self.action(states[rows]) - actions[rows]).square().sum(1) / (0.02 + left**2)
            optimiser.zero_grad()
            misfit.log1p().mean().backward()
            optimiser.step()


def parser(description: str, steps: int) -> argparse.ArgumentParser:
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("dataset", type=Path)
    flags.add_argument("output", type=Path, help="the ONNX file to write")
    flags.add_argument("--steps", type=int, default=steps, help="of training")
    flags.add_argument("--seed", type=int, default=0)
    return flags


def parse(flags: argparse.ArgumentParser) -> tuple[argparse.Namespace, Dataset]:
    """Return the arguments and the train split. Bad arguments are rejected now, before the long training."""
    args = flags.parse_args()
    if args.steps < 1 or args.seed < 0:
        flags.error("--steps must be 1 or more, and --seed 0 or more")
    if args.output.suffix != ".onnx" or not args.output.parent.is_dir():
        flags.error(f"cannot write {args.output}; name a .onnx file in a folder that exists")
    try:
        data = Dataset(args.dataset, "train")
    except InputError as error:
        flags.error(str(error))
    if not len(data) or data.features.task != "follow-face":
        flags.error(f"{args.dataset} needs train episodes of `follow-face`; run `ocelot collect`")
    return args, data


def example_inputs() -> dict[str, Tensor]:
    """Example values of a policy's inputs other than the frame."""
    return {"command": torch.from_numpy(encode_command("")[None]), "state": torch.zeros(1, 2)}


def export(model: nn.Module, inputs: dict[str, Tensor], output: str, path: Path) -> None:
    """Export `model` as ONNX. `inputs` maps each input's name to an example value."""
    names = {"input_names": list(inputs), "output_names": [output]}
    torch.onnx.export(model.eval(), tuple(inputs.values()), path, **names, external_data=False, verbose=False)
