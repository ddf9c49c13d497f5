"""Reads a LeRobot checkpoint's inputs and outputs from its files, without LeRobot or PyTorch."""

import hashlib
import json
from collections.abc import Mapping
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ocelot.robot.errors import RobotError

IMAGES = "observation.images."
STATE = "observation.state"
Size = tuple[int, int]
"""Width and height."""
_CONFIG = "config.json"
_PREPROCESSOR = "policy_preprocessor.json"
_REMEDY = "give the --output_dir of lerobot-train, or a step's folder in its checkpoints/"


def require_lerobot() -> None:
    if not find_spec("lerobot"):
        raise RobotError(
            "a LeRobot checkpoint needs the `lerobot` extra, on Python 3.12 or later: "
            "pip install -e '.[lerobot]'"
        )


def _model_folder(path: Path) -> Path:
    """Find the `pretrained_model` folder, given it, a step's folder, `checkpoints` or the run's folder."""
    if not path.is_dir():
        raise RobotError(f"{path} is not a folder; {_REMEDY}")
    steps = path / "checkpoints" if (path / "checkpoints").is_dir() else path
    # `last` is a link, which a copy of the run may have lost.
    numbered = [step for step in steps.iterdir() if step.name.isdecimal()]
    newest_first = [steps / "last", *sorted(numbered, key=lambda step: -int(step.name))]
    for folder in path, *(step / "pretrained_model" for step in (path, *newest_first)):
        if (folder / _CONFIG).is_file():
            return folder
    raise RobotError(f"{path} holds no LeRobot checkpoint; {_REMEDY}")


def _tensor_shapes(file: Path) -> dict[str, list[int]]:
    """Read the tensor shapes from the JSON header of a safetensors file."""
    data = file.read_bytes()
    header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
    return {name: tensor["shape"] for name, tensor in header.items() if name != "__metadata__"}


class CheckpointFolder:
    cameras: dict[str, Size | None]
    """The cameras that it was trained on, by dataset name, with their sizes if recorded."""
    state_size: int
    """0 if it takes no state."""
    action_size: int

    def __init__(self, path: Path | str) -> None:
        try:
            self.path = _model_folder(Path(path).expanduser())
            self._read()
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            cause = f"{type(error).__name__}: {error}"
            raise RobotError(f"cannot read the checkpoint {path} ({cause}); {_REMEDY}") from error
        if not any(self.path.glob("model*.safetensors")):
            raise RobotError(
                f"{self.path} holds no model.safetensors; copy the whole folder, "
                "or merge a PEFT adapter into its base model"
            )

    def _read(self) -> None:
        config: dict[str, Any] = json.loads((self.path / _CONFIG).read_bytes())
        renamed: dict[str, str] = {}
        learnt: dict[str, list[int]] = {}
        for step in json.loads((self.path / _PREPROCESSOR).read_bytes())["steps"]:
            renamed |= {new: old for old, new in step.get("config", {}).get("rename_map", {}).items()}
            if "state_file" in step:
                learnt |= _tensor_shapes(self.path / step["state_file"])

        # A fine-tuned model's config keeps the cameras, sizes and state of its base model. The normaliser's
        # statistics are those of the data that it last learnt from.
        inputs = {name: feature["shape"] for name, feature in config["input_features"].items()}
        images = [name for name in inputs if name.startswith(IMAGES)]
        self.cameras = {
            renamed.get(name, name).removeprefix(IMAGES): (
                None if config.get("pretrained_path") else (inputs[name][2], inputs[name][1])
            )
            for name in [name for name in images if f"{name}.mean" in learnt] or images
        }
        self.state_size = learnt.get(f"{STATE}.mean", inputs[STATE])[-1] if STATE in inputs else 0
        self.action_size = learnt.get("action.mean", config["output_features"]["action"]["shape"])[-1]

    def require_fit(
        self, cameras: Mapping[str, Size], state_size: int, action_size: int | None = None
    ) -> None:
        """Raise unless a robot with these cameras, state and action can run it. Spare cameras do no harm."""
        retrain = "train it on an export of this task"
        if missing := [name for name in self.cameras if name not in cameras]:
            raise RobotError(
                f"{self.path} takes the camera `{missing[0]}`, and the robot has {', '.join(cameras)}; "
                f"{retrain}, with --rename_map if the model names its cameras otherwise"
            )
        for name, size in self.cameras.items():
            if size and size != cameras[name]:
                taken, given = ("{}×{}".format(*each) for each in (size, cameras[name]))
                raise RobotError(
                    f"{self.path} takes frames of {taken} from `{name}`, and the robot's are {given}; "
                    "use the settings of the model's data"
                )
        if self.state_size not in (0, state_size):
            raise RobotError(
                f"{self.path} takes a state of {self.state_size} values, and the robot's has {state_size}; "
                f"{retrain}"
            )
        if action_size not in (None, self.action_size):
            raise RobotError(
                f"{self.path} gives an action of {self.action_size} values, and the robot's has "
                f"{action_size}; {retrain}"
            )

    def digest(self) -> str:
        """Return a checksum of the weights, config and processors, which together determine the actions."""
        patterns = _CONFIG, "policy_p*.json", "*.safetensors"
        whole = hashlib.sha256()
        for file in sorted(file for pattern in patterns for file in self.path.glob(pattern)):
            with file.open("rb") as stream:
                whole.update(hashlib.file_digest(stream, "sha256").digest())
        return whole.hexdigest()
