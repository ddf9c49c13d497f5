"""The robot's ROS parameters: a validated model for each node, and the file that sets them."""

import os
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from ocelot.robot.config.yaml_file import THOUSANDS, read_yaml
from ocelot.robot.errors import RobotError
from ocelot.robot.policies.policy import names_checkpoint
from ocelot.robot.rig import Rig

PARAMS = Path(__file__).parents[1] / "robot.yaml"
TRACKERS = "haar", "yunet"
LABEL_CAP_RAD_S = 2.0
"""The oracle's cap, and so the fastest action in a dataset."""
_ROS_OWN = {"use_sim_time", "start_type_description_service"}  # rclpy gives every node these


def _flatten(tree: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _require_known(name: str, known: Mapping[str, object], what: str) -> None:
    if name not in known:
        choices = " or ".join(get_close_matches(name, known) or known)
        raise RobotError(f"{' '.join(name.split()):.100} is not a {what}; use {choices}")


class Parameters(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    @field_validator("*", mode="before")
    @classmethod
    def _unambiguous(cls, value: Any, info: ValidationInfo) -> Any:
        whole = cls.model_fields[str(info.field_name)].annotation is int
        if whole and isinstance(value, str) and THOUSANDS.fullmatch(value):
            raise ValueError("that is ambiguous; write a whole number with no separator")
        return value

    def flat(self) -> dict[str, Any]:
        """The values by ROS parameter name, such as `pan.centre_deg`."""
        return dict(_flatten(self.model_dump()))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A validated copy with some parameters changed."""
        tree, known = self.model_dump(), self.flat()
        for name, value in _flatten(changes):
            if name in _ROS_OWN:
                continue
            _require_known(name, known, "parameter")
            group, _, leaf = name.rpartition(".")
            (tree[group] if group else tree)[leaf] = value
        try:
            return self.model_validate(tree)
        except ValidationError as error:
            first = error.errors()[0]
            name, reason = ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")
            subject = name if isinstance(first["input"], dict) else f"{name} is {first['input']!r:.200}"
            raise RobotError(f"{subject}: {reason}" if subject else reason) from None


class CameraSettings(Parameters):
    source: str = "picamera"
    upside_down: bool = False

    @field_validator("source")
    @classmethod
    def _readable(cls, source: str) -> str:
        source = f"/dev/video{source}" if source.isdecimal() else source
        if source.lower() == "picamera":
            return "picamera"
        # Path.exists raises for a name that is too long.
        if not source.startswith("/dev/") and not os.path.exists(source):  # noqa: PTH110
            raise ValueError(
                "give picamera, a device such as /dev/video0, or a bag or a video file that exists"
            )
        return source


class TrackerSettings(Parameters):
    enabled: bool = True
    policy: str = "haar"
    detector: str = "yunet"
    command: str = "track the face"
    kp_pan: float = Field(default=3.0, ge=0)
    kp_tilt: float = Field(default=3.0, ge=0)
    deadband: float = Field(default=0.01, ge=0, le=0.4)
    max_velocity: float = Field(default=LABEL_CAP_RAD_S, gt=0)
    max_frame_age: float = Field(default=0.5, gt=0, le=5)
    min_neighbors: int = Field(default=4, ge=1, le=50)
    min_face_size: int = Field(default=30, ge=20)
    min_score: float = Field(default=0.8, ge=0.3, lt=1)

    @field_validator("policy")
    @classmethod
    def _not_code(cls, policy: str) -> str:
        policy = policy.lower() if policy.lower() in TRACKERS else policy
        # `load_policy` also imports and calls `module:name`, which no ROS parameter may ask for.
        is_folder = names_checkpoint(policy) and os.path.isdir(os.path.expanduser(policy))  # noqa: PTH111, PTH112
        if policy not in TRACKERS and not policy.lower().endswith(".onnx") and not is_folder:
            raise ValueError(
                "give haar or yunet, the path of an .onnx file, or a LeRobot checkpoint's folder that exists"
            )
        return policy

    @field_validator("detector")
    @classmethod
    def _a_model(cls, detector: str) -> str:
        if detector.lower() != "yunet" and not detector.lower().endswith(".onnx"):
            raise ValueError("give yunet for Hugging Face's model, or the path of an .onnx file")
        return detector

    @property
    def spec(self) -> str:
        """The policy with its detector, as `load_policy` takes it."""
        return f"yunet:{self.detector}" if self.policy == "yunet" else self.policy

    @property
    def finds_faces(self) -> bool:
        return self.policy == "haar" or self.spec.lower().startswith("yunet:")

    def require_fit(self, rig: Rig) -> None:
        # A gain above the frame rate would overshoot the face within one frame.
        limits = dict.fromkeys(("kp_pan", "kp_tilt"), float(rig.rate_hz))
        # Always allow the default, even on a slower rig: `Pilot` also clamps to the rig's speed.
        limits |= {
            "max_velocity": max(rig.speed_rad_s, LABEL_CAP_RAD_S),
            "min_face_size": min(rig.camera.size),
        }
        for name, most in limits.items():
            if (value := getattr(self, name)) > most:
                raise RobotError(f"{name} is {value!r}: this rig allows {most:g} at most")


class Calibration(Parameters):
    """One servo's calibration. Angles are in servo degrees: 0 at `min_pulse_us`, 180 at `max_pulse_us`."""

    channel: int = Field(ge=0, le=15)
    min_deg: float = Field(ge=0, le=180)
    centre_deg: float = Field(ge=0, le=180)
    max_deg: float = Field(default=180.0, ge=0, le=180)
    direction: int = 1
    min_pulse_us: int = Field(default=500, ge=400, le=1400)
    max_pulse_us: int = Field(default=2400, ge=1600, le=2700)

    @field_validator("direction")
    @classmethod
    def _a_sign(cls, direction: int) -> int:
        if abs(direction) != 1:
            raise ValueError("give 1 or -1")
        return direction

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not self.min_deg <= self.centre_deg <= self.max_deg:
            raise ValueError(
                f"centre_deg {self.centre_deg:g} must lie between "
                f"min_deg {self.min_deg:g} and max_deg {self.max_deg:g}"
            )
        return self


class ServoSettings(Parameters):
    i2c_bus: int = Field(default=1, ge=0)
    i2c_address: int = 0x40
    pan: Calibration = Calibration(channel=0, min_deg=0, centre_deg=90)
    tilt: Calibration = Calibration(channel=1, min_deg=90, centre_deg=135)

    @field_validator("i2c_address")
    @classmethod
    def _of_a_pca9685(cls, address: int) -> int:
        if not 0x40 <= address <= 0x7F:
            raise ValueError("give 0x40 to 0x7f, with the 0x")
        return address

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if self.pan.channel == self.tilt.channel:
            raise ValueError(f"pan.channel and tilt.channel are both {self.pan.channel}; give each its own")
        return self


class VisualizerSettings(Parameters):
    enabled: bool = True


class SimSettings(Parameters):
    engine: Literal["planar", "gazebo"] = "planar"
    seed: int = Field(default=0, ge=0)
    label: str = "track"
    assets: str = Field(default="builtin", min_length=1)


class OracleSettings(Parameters):
    enabled: bool = True
    slow: bool = False


NODES: dict[type[Parameters], str] = {
    CameraSettings: "camera_node",
    TrackerSettings: "tracker_node",
    ServoSettings: "servo_node",
    VisualizerSettings: "visualizer_node",
    SimSettings: "sim_node",
    OracleSettings: "oracle_node",
}
S = TypeVar("S", bound=Parameters)


def load(model: type[S], path: Path | None = None) -> S:
    """One node's settings from a ROS parameter file: by default `$ROBOT_PARAMS`, else the shipped one."""
    path = path or Path(os.environ.get("ROBOT_PARAMS", PARAMS))
    document = read_yaml(path)
    try:
        if not isinstance(document, dict):
            raise RobotError("it must map each node's name to its ros__parameters")
        sections: dict[str, dict[str, Any]] = {node: {} for node in NODES.values()}
        for name, value in _flatten(document):
            node, _, parameter = name.lstrip("/").replace(".ros__parameters", "").partition(".")
            _require_known(node, sections, "node")
            if parameter or value is not None:
                sections[node][parameter or node] = value
        return model().changed(sections[NODES[model]])
    except RobotError as error:
        raise RobotError(f"{path}: {error}") from None
