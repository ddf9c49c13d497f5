"""Runs a LeRobot checkpoint on any robot. Needs the `lerobot` extra."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np

from ocelot.robot.checkpoint_folder import IMAGES, STATE, CheckpointFolder, require_lerobot
from ocelot.robot.errors import RobotError


@contextmanager
def _offline() -> Iterator[None]:
    """A tokenizer or backbone that the checkpoint names comes from Hugging Face's cache, or not at all."""
    from huggingface_hub import constants

    # The client reads its variable once, as it is imported.
    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Fixes the noise that a policy draws, and the threads, whose number changes the last bits of a sum."""
    import torch

    threads = torch.get_num_threads()
    with torch.random.fork_rng(range(torch.cuda.device_count())), torch.inference_mode():
        torch.manual_seed(seed)
        torch.set_num_threads(threads if "OMP_NUM_THREADS" in os.environ else 1)
        try:
            yield
        finally:
            torch.set_num_threads(threads)


def _one_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


class Checkpoint:
    """One action a call: the policy keeps the rest of its chunk, and plays `n_action_steps` of it.

    `folder.require_fit` says whether it suits a robot. `CheckpointFolder` can, without loading it.
    """

    def __init__(self, path: Path | str) -> None:
        self.folder = CheckpointFolder(path)
        require_lerobot()
        try:
            # What a model prints as it loads must not get into a command's JSON.
            with _offline(), redirect_stdout(sys.stderr):
                self._load()
        except Exception as error:  # each policy has errors of its own
            raise RobotError(
                f"cannot load {self.folder.path} ({_one_line(error)}); check that the folder is whole, and "
                "that lerobot-eval runs it on this machine, which also caches any model that it builds on"
            ) from error
        self.reset("")

    def _load(self) -> None:
        from lerobot.configs import PreTrainedConfig
        from lerobot.policies import get_policy_class, make_pre_post_processors
        from lerobot.processor import bind_relative_anchor
        from lerobot.utils.device_utils import auto_select_torch_device
        from lerobot.utils.import_utils import register_third_party_plugins

        register_third_party_plugins()
        path, device = self.folder.path, auto_select_torch_device().type
        config = PreTrainedConfig.from_pretrained(path, cli_overrides=[f"--device={device}"])
        # Or torchvision downloads weights that the checkpoint's then replace.
        if hasattr(config, "pretrained_backbone_weights"):
            config.pretrained_backbone_weights = None
        self._policy = get_policy_class(config.type).from_pretrained(path, config=config)
        self._before, self._after = make_pre_post_processors(
            config, path, preprocessor_overrides={"device_processor": {"device": device}}
        )
        bind_relative_anchor(self._policy, self._before)

    def reset(self, command: str) -> None:
        self._command = command
        self.drop_plan()

    def drop_plan(self) -> None:
        """Forget the queued actions and earlier frames, so that the next action comes from the next frame."""
        self._steps = 0
        for part in self._policy, self._before, self._after:
            part.reset()

    def act(self, frames: Mapping[str, np.ndarray], state: Sequence[float] | np.ndarray) -> np.ndarray:
        """`frames` are (height, width, 3) uint8 RGB, by the cameras' names in the dataset."""
        import torch
        from lerobot.policies.utils import prepare_observation_for_inference
        from lerobot.processor import policy_output_to_transition, transition_to_policy_action

        sizes = {name: (frame.shape[1], frame.shape[0]) for name, frame in frames.items()}
        self.folder.require_fit(sizes, len(state))
        # Copies, as PyTorch takes no array that is read-only or reversed.
        seen = {IMAGES + name: frames[name].copy() for name in self.folder.cameras}
        if self.folder.state_size:
            seen[STATE] = np.array(state, np.float32)
        self._steps += 1
        try:
            with _repeatable(self._steps):
                batch = prepare_observation_for_inference(seen, torch.device("cpu"), self._command)
                chosen = policy_output_to_transition(self._policy.select_action(self._before(batch)))
                return self._after(transition_to_policy_action(chosen))[0].float().cpu().numpy()
        except Exception as error:
            raise RobotError(
                f"cannot run {self.folder.path} ({_one_line(error)}); check that lerobot-eval runs it"
            ) from error
