"""The settings of `follow-face`, with every range of its domain randomisation."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from ocelot.robot.config.model import Model
from ocelot.robot.config.rig_settings import RigSetting
from ocelot.simulation.following.labels import mix
from ocelot.simulation.following.language.phrasebook import open_phrasebook
from ocelot.simulation.following.language.typed_wordings import parse_wordings
from ocelot.simulation.task import ANY_CASE, Recipe, Span
from ocelot.simulation.task import between as _between

EngineName = Literal["planar", "gazebo"]
MotionKind = Literal["static", "linear_drift", "sinusoidal", "random_walk"]
WALL_CLEARANCE_M = 0.8
"""The minimum distance between a face and the walls."""


def _comma_separated(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _built_in_driver(name: str) -> str:
    return name.lower() if name.lower() in ("oracle", "haar", "yunet") else name


def _wordings(value: Any) -> dict[str, Any]:
    """Replace a file's path with its content, so that datasets record it and workers need no file."""
    if wordings := parse_wordings(value):
        open_phrasebook(wordings)
    return wordings


def _by_folder_name(value: Any, start: str = "") -> Any:
    """Key the library weights by folder name.

    A key may be a path. The settings reader splits keys at dots into nested groups, so those are rejoined.
    """
    if not isinstance(value := value or {}, dict):
        raise ValueError("give `library: weight` lines, such as `{family: 2, builtin: 1}`")
    found: dict[str, Any] = {}
    for key, weight in value.items():
        nested = isinstance(weight, dict)
        more = _by_folder_name(weight, f"{start}{key}.") if nested else {Path(f"{start}{key}").name: weight}
        if twice := found.keys() & more.keys():
            raise ValueError(f"`{min(twice)}` is given twice; keep one")
        found |= more
    return found


class FaceRanges(Model):
    count: Annotated[tuple[int, int], _between(1, 4)] = (1, 3)
    head_m: float = Field(default=0.2, ge=0.05, le=0.5, description="Height of the face box")
    x_m: Annotated[Span, _between(0.4, 10)] = (0.5, 3.0)
    y_m: Annotated[Span, _between(-10, 10)] = (-1.0, 1.0)
    z_m: Annotated[Span, _between(0.3, 5)] = (0.5, 1.8)
    bodies: bool = Field(default=True, description="Whole people on the floor, in place of floating busts")
    roll_deg: Annotated[Span, _between(-45, 45)] = (-22.0, 22.0)
    nod_deg: Annotated[Span, _between(-30, 30)] = (-25.0, 25.0)
    side_light: Annotated[Span, _between(0, 1)] = (0.0, 1.0)
    back_light: Annotated[Span, _between(0, 1)] = (0.0, 1.0)


class MotionRanges(Model):
    kinds: Annotated[
        tuple[Annotated[MotionKind, ANY_CASE], ...], BeforeValidator(_comma_separated), Field(min_length=1)
    ] = (
        "static",
        "linear_drift",
        "sinusoidal",
        "random_walk",
    )
    speed_m_s: Annotated[Span, _between(0.001, 2)] = (0.05, 0.5)
    walk_m_s: Annotated[Span, _between(0.1, 2)] = Field(
        default=(0.5, 1.2), description="Of somebody who walks out, in or behind something"
    )


class LightRanges(Model):
    azimuth_deg: Annotated[Span, _between(-360, 360)] = (0.0, 360.0)
    elevation_deg: Annotated[Span, _between(0, 90)] = (15.0, 75.0)
    sun: Annotated[Span, _between(0, 2)] = (0.1, 0.6)
    ambient: Annotated[Span, _between(0.05, 1)] = (0.45, 0.9)


class RoomRanges(Model):
    wall_distance_m: Annotated[Span, _between(2, 16)] = Field(
        default=(2.4, 4.0), description="The room is square, about the camera"
    )
    height_m: Annotated[Span, _between(2, 8)] = (2.5, 3.0)
    tint: Annotated[Span, _between(0.05, 1)] = (0.85, 1.0)
    furniture: Annotated[tuple[int, int], _between(0, 8)] = (1, 4)
    distractors: Annotated[tuple[int, int], _between(0, 8)] = (1, 4)
    own: float = Field(default=1.0, ge=0, le=1, description="The share of scenes in your own rooms, if any")


class SensorRanges(Model):
    exposure_ev: Annotated[Span, _between(-4, 4)] = (-0.7, 1.3)
    white_balance_ev: Annotated[Span, _between(-2, 2)] = (-0.3, 0.3)
    saturation: Annotated[Span, _between(0, 2)] = (0.5, 1.2)
    gamma: Annotated[Span, _between(0.3, 3)] = (0.8, 1.3)
    defocus_deg: Annotated[Span, _between(0, 0.5)] = (0.0, 0.18)
    shutter_s: Annotated[Span, _between(0, 0.05)] = (0.0, 0.016)
    noise: Annotated[Span, _between(0, 0.1)] = (0.0, 0.015)
    brightness: Annotated[Span, _between(-80, 80)] = (-10.0, 15.0)
    compressed: float = Field(default=0.15, ge=0, le=1, description="The share of cameras that give JPEG")
    jpeg_quality: Annotated[Span, _between(30, 100)] = (60.0, 90.0)


class Gains(Model):
    kp: float = Field(gt=0, description="1/s")
    cap: float = Field(gt=0, description="rad/s")
    deadband: float = Field(default=0.001, ge=0, le=0.05, description="rad")


class OracleGains(Model):
    normal: Gains = Gains(kp=4.0, cap=2.0)
    slow: Gains = Gains(kp=2.5, cap=0.8)

    @field_validator("normal", "slow", mode="before")
    @classmethod
    def _fill_in_defaults(cls, gains: Any, info: ValidationInfo) -> Any:
        default = cls.model_fields[str(info.field_name)].default
        return default.model_dump() | gains if isinstance(gains, dict) else gains

    @model_validator(mode="after")
    def _slow_is_gentler(self) -> Self:
        if self.slow.kp >= self.normal.kp or self.slow.cap >= self.normal.cap:
            raise ValueError("slow needs a lower kp and a lower cap than normal")
        return self


class KickRanges(Model):
    enabled: bool = True
    gap_s: Annotated[Span, _between(0.2, 60)] = (0.7, 1.4)
    duration_s: Annotated[Span, _between(0.2, 5)] = (0.5, 1.0)


class FollowingRecipe(Recipe):
    engine: Annotated[EngineName, ANY_CASE] = "planar"
    twins: bool = Field(default=True, description="Repeat some scenes under another command and target")
    driver: Annotated[str, AfterValidator(_built_in_driver)] = Field(
        default="oracle", description="The policy that moves the camera while the oracle labels"
    )
    labels: Annotated[
        dict[str, float], BeforeValidator(mix.weights, json_schema_input_type=dict[str, float] | list[str])
    ] = Field(
        default={}, validate_default=True, description="The share of each label; empty is the usual mix"
    )
    wordings: Annotated[
        dict[str, Any], BeforeValidator(_wordings, json_schema_input_type=str | dict[str, Any])
    ] = Field(default={}, description="A YAML file of your own commands, or its content")
    weights: Annotated[
        dict[str, Annotated[float, Field(ge=0.001, le=1000)]], BeforeValidator(_by_folder_name)
    ] = Field(default={}, description="Each library's share of the faces and walls, by its folder's name")
    rig: RigSetting
    faces: FaceRanges = FaceRanges()
    motion: MotionRanges = MotionRanges()
    light: LightRanges = LightRanges()
    room: RoomRanges = RoomRanges()
    sensor: SensorRanges = SensorRanges()
    oracle: OracleGains = OracleGains()
    kicks: KickRanges = KickRanges()

    @property
    def length(self) -> int:
        """Frames in an episode."""
        return round(self.seconds * self.rig.rate_hz)

    @model_validator(mode="after")
    def _faces_fit_the_room(self) -> Self:
        needed = math.hypot(self.faces.x_m[1], max(map(abs, self.faces.y_m))) + WALL_CLEARANCE_M
        if needed > self.room.wall_distance_m[1]:
            raise ValueError(f"faces would reach the walls: set room.wall_distance_m to {needed + 0.05:.1f}")
        return self

    @model_validator(mode="after")
    def _fits_the_rig(self) -> Self:
        rig, gains = self.rig, self.oracle.normal
        if self.length < 2:
            raise ValueError(f"an episode needs two frames or more: raise `seconds` to {2 / rig.rate_hz:.2g}")
        if gains.kp > rig.rate_hz:
            raise ValueError(
                f"`oracle.normal.kp` is {gains.kp:g}: above the rig's {rig.rate_hz} Hz it overshoots"
            )
        if gains.cap > rig.speed_rad_s:
            raise ValueError(
                f"`oracle.normal.cap` is {gains.cap:g}: the rig turns at {rig.speed_rad_s:g} rad/s at most"
            )
        if rig.camera.height_m > self.room.height_m[0] - 0.1:
            raise ValueError("the camera would touch the ceiling: raise `room.height_m`")
        return self
