"""The `rig:` setting. Values that the user gives override those of a URDF file."""

import os
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from ocelot.robot.config.model import Model
from ocelot.robot.config.typed_values import DEFAULT_FILE, read_values, typed
from ocelot.robot.config.urdf import SHIPPED, read_urdf
from ocelot.robot.errors import RobotError
from ocelot.robot.rig import (
    CameraFigures,
    FieldOfView,
    Height,
    PanLimits,
    PictureSize,
    Rate,
    Rig,
    Servo,
    Speed,
    TiltLimits,
)


class CameraChoices(Model):
    fov_deg: FieldOfView | None = None
    size: PictureSize | None = None
    rate_hz: Rate | None = None
    height_m: Height | None = None


class RigChoices(Model):
    """What is left empty comes from the URDF."""

    urdf: str | None = Field(default=None, description="A URDF file; empty is the one that comes with Ocelot")
    camera: CameraChoices = CameraChoices()
    frame: PictureSize = (224, 224)
    pan_deg: PanLimits | None = None
    tilt_deg: TiltLimits | None = None
    speed_rad_s: Speed | None = None
    servo: Servo = None


def _resolved(value: Any) -> Any:
    """Fill in missing values from the URDF, so that datasets record them and workers need no file."""
    if isinstance(value, Rig):
        return value
    chosen = RigChoices.model_validate(value).model_dump(exclude_none=True)
    path = Path(chosen.pop("urdf", None) or SHIPPED).expanduser()
    stated = read_urdf(path)
    figures: dict[str, Any] = (
        {"servo": None} | stated | chosen | {"camera": stated["camera"] | chosen["camera"]}
    )
    missing = [name for name in Rig.model_fields if name not in figures]
    missing += [f"camera.{name}" for name in CameraFigures.model_fields if name not in figures["camera"]]
    if missing:
        raise RobotError(f"{path} does not give `rig.{missing[0]}`; add that setting")
    return figures


RigSetting = Annotated[
    Rig,
    BeforeValidator(_resolved, json_schema_input_type=RigChoices),
    Field(default=RigChoices(), validate_default=True, description="The robot's camera and joints"),
]
"""The type of a `rig` field."""


class _RigOnly(Model):
    rig: RigSetting


def make_rig(**choices: Any) -> Rig:
    """Build a rig from the keys of the `rig:` setting. With no arguments, return the default rig."""
    return typed(_RigOnly, {"rig": choices}).rig


def load_rig(config: Path | None = None) -> Rig:
    """The rig of a settings file: by default `$ROBOT_RIG`, else ./params.yaml if it is there."""
    if config is None and (named := os.environ.get("ROBOT_RIG")):
        config = Path(named)
    if config is None and not DEFAULT_FILE.exists():
        return make_rig()
    config = config or DEFAULT_FILE
    values = read_values(config)
    # Ignore the collection settings, but keep rig keys misplaced at the top level so that they are reported.
    ours = {
        name: value for name, value in values.items() if name.lower() in ("rig", *RigChoices.model_fields)
    }
    return typed(_RigOnly, ours, dict.fromkeys(ours, f"{config}: ")).rig
