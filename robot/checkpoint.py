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
    """Block downloads, so a tokenizer or backbone named by the checkpoint must already be cached."""
    from huggingface_hub import constants

    # Set the constant, because the client reads the environment variable only at import.
    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


@contextmanager
def _repeatable(seed: int) -> Iterator[None]:
    """Fix the random seed and the thread count, which affects floating-point rounding."""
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
    """A loaded checkpoint that returns one action per call, using `n_action_steps` of each action chunk.

    To check that it fits a robot without loading it, use `CheckpointFolder.require_fit`.
    """

    def __init__(self, path: Path | str) -> None:
        self.folder = CheckpointFolder(path)
        require_lerobot()
        try:
            # Keep what the model prints while loading out of stdout, which may carry JSON.
            with _offline(), redirect_stdout(sys.stderr):
                self._load()
        except Exception as error:  # Each policy raises its own exception types.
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
        # Otherwise torchvision downloads weights, only for the checkpoint's to replace them.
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
        # Copy, because PyTorch rejects read-only arrays and negative strides.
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
