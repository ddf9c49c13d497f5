"""Every setting and randomisation range. `params.yaml`, the flags and Prefect's run form all feed these."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ocelot_data.codec import Encoding
from ocelot_data.parallel import cores
from robot import rig
from simulation.engines import EngineName
from simulation.model import Model

MotionKind = Literal["static", "linear_drift", "sinusoidal", "random_walk"]
WALL_CLEARANCE_M = 0.8
"""Between the furthest face and the walls, where the distractors stand."""


def _between(lowest: float, highest: float) -> AfterValidator:
    def check(span: tuple[float, float]) -> tuple[float, float]:
        if not lowest <= span[0] <= span[1] <= highest:
            raise ValueError(f"give [low, high] with {lowest:g} <= low <= high <= {highest:g}")
        return span

    return AfterValidator(check)


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _comma_separated(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _built_in_driver(name: str) -> str:
    return name.lower() if name.lower() in ("oracle", "haar") else name


Span = tuple[float, float]
_ANY_CASE = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Faces(Model):
    count: Annotated[tuple[int, int], _between(1, 4)] = (1, 3)
    head_m: float = Field(default=0.2, ge=0.05, le=0.5, description="Height of the face box")
    x_m: Annotated[Span, _between(0.4, 10)] = (1.0, 3.0)
    y_m: Annotated[Span, _between(-10, 10)] = (-1.0, 1.0)
    z_m: Annotated[Span, _between(0.3, 5)] = (0.5, 1.5)


class Motions(Model):
    kinds: Annotated[
        tuple[Annotated[MotionKind, _ANY_CASE], ...], BeforeValidator(_comma_separated), Field(min_length=1)
    ] = (
        "static",
        "linear_drift",
        "sinusoidal",
        "random_walk",
    )
    speed_m_s: Annotated[Span, _between(0.001, 2)] = (0.05, 0.5)


class Lights(Model):
    azimuth_deg: Annotated[Span, _between(-360, 360)] = (0.0, 360.0)
    elevation_deg: Annotated[Span, _between(0, 90)] = (15.0, 75.0)
    sun: Annotated[Span, _between(0, 2)] = (0.4, 0.9)
    ambient: Annotated[Span, _between(0.05, 1)] = (0.2, 0.8)


class Rooms(Model):
    wall_distance_m: float = Field(
        default=4.0, ge=2, le=16, description="The room is square, about the camera"
    )
    height_m: float = Field(default=3.0, ge=2, le=8)
    tint: Annotated[Span, _between(0.05, 1)] = (0.3, 0.9)
    distractors: Annotated[tuple[int, int], _between(0, 8)] = (2, 6)


class Sensors(Model):
    noise: Annotated[Span, _between(0, 0.1)] = (0.0, 0.015)
    brightness: Annotated[Span, _between(-80, 80)] = (-20.0, 20.0)


class Gains(Model):
    kp: float = Field(gt=0, le=rig.RATE_HZ, description="1/s")
    cap: float = Field(gt=0, le=rig.PAN.max_velocity, description="rad/s")
    deadband: float = Field(default=0.001, ge=0, le=0.05, description="rad")


class Oracles(Model):
    normal: Gains = Gains(kp=4.0, cap=2.0)
    slow: Gains = Gains(kp=2.5, cap=0.8)

    @model_validator(mode="after")
    def _slow_is_gentler(self) -> Self:
        if self.slow.kp >= self.normal.kp or self.slow.cap >= self.normal.cap:
            raise ValueError("slow needs a lower kp and a lower cap than normal")
        return self


class Kicks(Model):
    enabled: bool = True
    gap_s: Annotated[Span, _between(0.2, 60)] = (0.8, 1.6)
    duration_s: Annotated[Span, _between(0.2, 5)] = (0.5, 1.0)


class Recipe(Model):
    """With the assets and an episode's number, all that decides its bytes."""

    seconds: float = Field(default=10.0, ge=0.2, le=600, description="Length of an episode")
    seed: int = Field(default=0, ge=0, lt=2**63)
    engine: Annotated[EngineName, _ANY_CASE] = "planar"
    frames: Annotated[Encoding, _ANY_CASE] = Field(
        default="raw", description="raw is lossless; jpeg is an eighth of the size"
    )
    twins: bool = Field(default=True, description="Repeat some scenes under another command and target")
    driver: Annotated[str, AfterValidator(_built_in_driver)] = Field(
        default="oracle", description="The policy that moves the camera while the oracle labels"
    )
    faces: Faces = Faces()
    motion: Motions = Motions()
    light: Lights = Lights()
    room: Rooms = Rooms()
    sensor: Sensors = Sensors()
    oracle: Oracles = Oracles()
    kicks: Kicks = Kicks()

    @property
    def length(self) -> int:
        """Frames in an episode."""
        return round(self.seconds * rig.RATE_HZ)

    @model_validator(mode="after")
    def _faces_fit_the_room(self) -> Self:
        needed = math.hypot(self.faces.x_m[1], max(map(abs, self.faces.y_m))) + WALL_CLEARANCE_M
        if needed > self.room.wall_distance_m:
            raise ValueError(f"faces would reach the walls: set room.wall_distance_m to {needed + 0.05:.1f}")
        return self


class Settings(Recipe):
    """A run: the recipe, how many episodes to make of it, how, and where to put them."""

    episodes: int = Field(default=100, ge=1, le=10_000_000)
    assets: Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)] = Field(
        default=("builtin",), description="Library folders to mix; `builtin` is the generated one"
    )
    output: str = Field(default="dataset", description="The dataset's folder")
    workers: int = Field(default=0, ge=0, le=4096, description="0 is one for each core")
    runner: Annotated[Literal["process", "docker"], _ANY_CASE] = "process"
    push: bool = Field(default=True, description="Version the dataset with DVC and push it")
    remote: str = Field(default="", description="A DVC remote's name; empty is the default one")
    dask: str = Field(default="", description="A Dask scheduler's address; empty runs on this machine")
    gpu: bool = Field(default=False, description="Pass the GPUs through to Docker workers")
    memory_gb: float = Field(default=3.0, ge=0.25, le=1024, description="A Docker worker's limit")
    timeout_s: float = Field(
        default=0, ge=0, description="An episode's time limit; 0 is 60 s plus 10 times its length"
    )

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})

    @property
    def worker_count(self) -> int:
        return self.workers or cores()

    @property
    def local_workers(self) -> int:
        return min(self.worker_count, cores())

    @property
    def episode_timeout_s(self) -> float:
        return self.timeout_s or 60 + 10 * self.seconds
